"""Owned by ReviewTracker: the reviews that were sent in the last seven days."""

import attrs


@attrs.frozen(kw_only=True)
class SentReview:
    id: str  # It starts with the time, so ids sort oldest first.
    pane: str
    url: str
    status: str  # queued, working, blocked, done or lost.
    seq: int  # Moves with each change.
    follow_ups: int
    held: bool  # Its prompt waits for the end of the agent's turn.
    note_path: str
