"""SidebarMirror: keeps each pane's `chip` token equal to its top chip.

Herdr answers each report with an event. That changes no row, and only rows are listened to here.
"""

import contextlib
from typing import NoReturn

import trio

from crook.actors.adapters.herdr.client import HerdrClient, HerdrError
from crook.actors.projectors.suggestions.chips import Row
from crook.actors.projectors.suggestions.projector import SuggestionProjector
from crook.bus import Bus, Subscription
from crook.bus.facts.herdr import Pane

GAP = 0.25  # Herdr passes on ten events a second, and the user's own should not queue behind ours.
CLEARING_DEADLINE = 0.3


def token_for(row: Row | None) -> str | None:
    if not row or not row.chips:
        return None
    chip = row.chips[0]
    if port := chip.params.get("port"):  # At the desk, no server is out of reach.
        return f"serving :{port}"
    return f"{chip.label}: {chip.detail}"


class SidebarMirror:
    def __init__(self, bus: Bus, projector: SuggestionProjector) -> None:
        self._bus = bus
        self._projector = projector
        self._shown: dict[str, tuple[str, str | None]] = {}  # By pane: its terminal, and the token.

    async def run(self) -> NoReturn:
        bus = self._bus
        try:
            with self._projector.pinned(None) as rows, Subscription(rows, bus.panes) as changes:
                while True:
                    changes.take()
                    self._shown = {id_: s for id_, s in self._shown.items() if id_ in bus.panes}
                    for pane in list(bus.panes.values()):
                        await self._show(pane, token_for(rows.get(pane.id)))
                    await trio.sleep(GAP)
                    await changes.wait()
        finally:
            with trio.move_on_after(CLEARING_DEADLINE, shield=True):
                for pane in list(bus.panes.values()):
                    await self._show(pane, None)

    async def _show(self, pane: Pane, token: str | None) -> None:
        session = self._bus.sessions.get(pane.session)
        if session is None or self._shown.get(pane.id) == (pane.terminal_id, token):
            return
        params = {"pane_id": pane.local_id, "source": "crook", "tokens": {"chip": token}}
        self._shown[pane.id] = pane.terminal_id, token
        with contextlib.suppress(HerdrError):  # An older Herdr has no tokens.
            await HerdrClient(session.socket_path).call("pane.report_metadata", params)
