"""The stored record of a review that was sent. Nudge calls one a pick."""

import contextlib
import datetime
from typing import Literal, Self

import attrs

from crook.bus.facts.reviews import ReviewStatus


@attrs.define(kw_only=True)
class Pick:
    """What a review's pick.json holds. These fields are a released format."""

    id: str
    pane: str
    url: str
    scope: str
    # Which agent it was. Herdr reuses pane ids.
    terminal_id: str
    shell: str = ""  # Its pid and start time. Unlike the terminal id, they outlive a handoff.
    kind: str
    session: str  # Its conversation, if that is known.
    process: str | None = (
        None  # As `shell`. None in older records, whose `session` is Herdr's word.
    )
    prompt: str  # Empty once it is typed. Until then the review is held.
    agent_seq: int = 0  # The agent's, when it was typed.
    acknowledged: bool = False  # The agent said that it took the prompt.
    delivery_note: str = ""  # Otherwise, what is known of that.
    status: ReviewStatus = "queued"
    seq: int = 0
    follow_ups: int = 0
    repo: str = ""  # With `branch`, where its agent worked. Empty in older records.
    branch: str = ""
    holds_comments: bool = False  # Its prompt is for comments that the daemon's store keeps for it.
    returned: bool = False  # It was lost, and its comments are unsent again.
    summary: str = ""  # The start of its words. Empty in older records.
    resent_as: str = ""  # The review that took its place. That counts only if it has a record.
    format: Literal[1] = 1

    @classmethod
    def lost(cls, pick_id: str) -> Self:
        """Stands in for a record that cannot be read, so that the person still finds its note."""
        return cls(
            id=pick_id,
            pane="",
            url="",
            scope="",
            terminal_id="",
            kind="",
            session="",
            prompt="",
            status="lost",
        )

    @property
    def sent_at(self) -> int:
        """In Unix milliseconds, from its id. 0 if that holds no time."""
        with contextlib.suppress(ValueError):
            then = datetime.datetime.strptime(f"{self.id[:15]}Z", "%Y%m%d-%H%M%S%z")
            return int(then.timestamp() * 1000)
        return 0

    @property
    def is_held(self) -> bool:
        """Whether its prompt waits for the end of the agent's turn."""
        return bool(self.prompt) and self.status == "queued"

    @property
    def is_unconfirmed(self) -> bool:
        """Whether its prompt was typed, and nothing shows yet that the agent took it."""
        return not self.prompt and self.status == "queued" and not self.acknowledged
