"""Owned by WaitingPrompts: first prompts that their agents have not taken yet."""

from typing import Literal

import attrs

PromptState = Literal["waiting", "failed"]


@attrs.frozen(kw_only=True)
class WaitingPrompt:
    """A first prompt that waits for its agent, or that will not be sent."""

    text: str
    state: PromptState
    detail: str  # A sentence for the person: what it waits for, or why it failed.
