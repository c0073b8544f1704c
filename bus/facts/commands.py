"""Owned by CommandObserver: what each shell runs in the foreground."""

import attrs


@attrs.frozen(kw_only=True)
class RunningCommand:
    """A shell's foreground job."""

    terminal_id: str
    group: int
    words: str  # One line, without what looks secret. Empty for a nested shell, or if unreadable.
    since: int | None = None  # When it began, in Unix ms.
