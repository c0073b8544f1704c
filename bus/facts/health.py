"""Published by the supervisor."""

import attrs


@attrs.frozen(kw_only=True)
class ActorHealth:
    running: bool
    restarts: int
    last_error: str | None
