"""A pane's row as one caller gets it."""

from collections.abc import Sequence

from crook.actors.support.shapes import OMITTED
from crook.bus import Bus
from crook.bus.facts.rows import ALL_ACTIONS, CONTRACT_ACTIONS, Action, Suggestion
from crook.http.server.row_shapes import Chip
from crook.http.server.services import Services
from crook.http.server.wire import credential

Actions = frozenset[Action]


def chips_of(services: Services, suggestions: Sequence[Suggestion], pane: str) -> list[Chip]:
    """The chips as this caller gets them: with its grants, and `pane` as it spelled that."""
    chips = []
    for suggestion in suggestions:
        chip = suggestion.chip
        params = {"pane": pane, **chip.params}
        if chip.relay_id:
            params["url"] += services.relays.grant_path(chip.relay_id, credential())
        chips.append(
            Chip(
                kind=suggestion.kind,
                performer="agent" if chip.action is Action.PROMPT_AGENT else "app",
                label=chip.label,
                detail=chip.detail or OMITTED,
                action=chip.action,
                params=params,
                rank=suggestion.rank,
            )
        )
    return chips


def known_actions(named: str) -> Actions:
    """The actions that a client names. It may be newer than crook, so other names are ignored."""
    names = {name.strip() for name in named.split(",")}
    if "all" in names:
        return ALL_ACTIONS
    return frozenset(one for one in ALL_ACTIONS if one in names) if named else CONTRACT_ACTIONS


def suggestions_of(
    bus: Bus, pane_id: str, host: str | None, actions: Actions
) -> tuple[Suggestion, ...] | None:
    """What is in the pane's row, or None if there is no such pane."""
    row = bus.row_of(pane_id, host)
    return None if row is None else row.shown(actions)
