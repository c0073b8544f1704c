"""Owned by ReviewTracker: the reviews that were sent in the last seven days."""

from typing import Literal

import attrs

ReviewStatus = Literal["queued", "working", "blocked", "done", "lost"]


@attrs.frozen(kw_only=True)
class SentReview:
    id: str
    pane: str
    url: str
    status: ReviewStatus
    seq: int  # Moves with each change.
    follow_ups: int
    held: bool  # Its prompt waits for the end of the agent's turn.
    note_path: str
    scope: str = ""  # Its work tree, or outside git its directory.
    agent: str = ""  # The kind that got it.
    sent_at: int = 0  # In Unix milliseconds.
    summary: str = ""  # The start of its words.
    resent_as: str = ""  # The review that took its place, with another agent.
    repo: str = ""
    branch: str = ""
    returned: bool = False  # It was lost, and its comments are unsent again.
    delivery_note: str = ""  # What is known, while the agent has not acknowledged the prompt.
