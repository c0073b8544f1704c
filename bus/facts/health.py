"""Owned by Supervisor: how each actor is doing."""

import attrs


@attrs.frozen(kw_only=True)
class ActorHealth:
    running: bool
    restarts: int
    last_error: str | None
    # It has crashed again and again of late. That stays true while it runs between two crashes.
    crash_loop: bool = False
