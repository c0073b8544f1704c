"""Owned by Presses: what crook last did to an agent, which the agent may not show yet."""

import attrs


@attrs.frozen(kw_only=True)
class Press:
    """An answer or an interrupt, given while the agent was at `seq`."""

    seq: int
    question: str = ""  # The id of the one that was answered.
    ends_turn: bool = False  # The person stopped the turn, so its end is no news to them.
