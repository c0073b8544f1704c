"""Owned by JobTracker: the last job of each pane's shell, if it is one to run again."""

import attrs


@attrs.frozen(kw_only=True)
class EndedJob:
    """A server or a test run that has ended."""

    terminal_id: str
    command: str  # One line, to be typed in `directory`. It holds nothing that looks secret.
    directory: str
    port: int | None = None  # The one that it served. None for a test run.


@attrs.frozen
class NoJob:
    """The last job is not one to run again."""

    reason: str


@attrs.frozen
class Unread:
    """Something has just ended, and the screen that says what is being read."""


JobFact = EndedJob | NoJob | Unread
NOTHING_YET = NoJob("crook has not seen a job end in this shell.")
