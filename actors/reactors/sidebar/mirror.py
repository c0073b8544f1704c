"""SidebarMirror: keeps each pane's `chip` token equal to its top chip.

Herdr answers each report with an event, which its observer passes over.
"""

import math
from collections.abc import Callable
from typing import NoReturn

import trio

from crook.actors.adapters.herdr.client import HerdrClient, HerdrError, Refused, Unsupported
from crook.actors.adapters.herdr.snapshot import OWN_TOKEN
from crook.actors.support.backoff import backoff
from crook.bus import Bus, Subscription
from crook.bus.facts.herdr import Pane
from crook.bus.facts.rows import ALL_ACTIONS, Row

GAP = 0.25  # Herdr passes on ten events a second, and the user's own should not queue behind ours.
PHONES_FIRST = 0.01
FIRST_RETRY = 0.5
LAST_RETRY = 30.0
CLEARING_DEADLINE = 0.3


def token_for(row: Row | None) -> str | None:
    """The text that stands for a row in the sidebar. None clears it."""
    if not row or not (shown := row.shown(ALL_ACTIONS)):
        return None
    chip = shown[0].chip
    if port := chip.params.get("port"):  # At the desk, no server is out of reach.
        return f"serving :{port}"
    return f"{chip.label}: {chip.detail}"


class SidebarMirror:
    """Reports each changed token to Herdr, tries a failed one again, and clears all at the end."""

    def __init__(self, bus: Bus, connect: Callable[[str], HerdrClient] = HerdrClient) -> None:
        self._bus = bus
        self._connect = connect
        self._shown: dict[str, tuple[str, str | None]] = {}  # By pane: its terminal, and the token.

    async def run(self) -> NoReturn:
        bus, retries = self._bus, backoff(FIRST_RETRY, LAST_RETRY)
        try:
            with Subscription(bus.rows, bus.panes) as changes:
                due = {*bus.panes, *self._shown}
                while True:
                    changed = changes.take()
                    due |= {*changed[bus.panes], *(key.pane for key in changed[bus.rows])}
                    due = await self._show_all(due, lambda id_: token_for(bus.row_of(id_, None)))
                    if due:
                        retry_in = next(retries)
                    else:
                        retry_in, retries = math.inf, backoff(FIRST_RETRY, LAST_RETRY)
                    await trio.sleep(GAP)
                    with trio.move_on_after(retry_in):
                        await changes.wait()
                    await trio.sleep(PHONES_FIRST)
        finally:
            with trio.move_on_after(CLEARING_DEADLINE, shield=True):
                await self._show_all(set(bus.panes), lambda id_: None)

    async def _show_all(self, ids: set[str], token_of: Callable[[str], str | None]) -> set[str]:
        """Report these panes' tokens, where they have changed. Returns those to try again."""
        failed, silent = set(), set()
        for pane_id in sorted(ids):
            if pane_id not in self._bus.panes:
                self._shown.pop(pane_id, None)
            if (pane := self._bus.panes.get(pane_id)) is None:
                continue
            if pane.session in silent:  # Each of its panes would cost a whole deadline.
                failed.add(pane_id)
                continue
            try:
                await self._show(pane, token_of(pane_id))
            except HerdrError as error:
                failed.add(pane_id)
                if not isinstance(error, Refused):
                    silent.add(pane.session)
        return failed

    async def _show(self, pane: Pane, token: str | None) -> None:
        session = self._bus.sessions.get(pane.session)
        if session is None or self._shown.get(pane.id) == (pane.terminal_id, token):
            return
        self._shown.pop(pane.id, None)  # A report that fails may still have been taken.
        params = {"pane_id": pane.local_id, "source": "crook", "tokens": {OWN_TOKEN: token}}
        try:
            await self._connect(session.socket_path).call("pane.report_metadata", params)
        except (Unsupported, Refused) as error:
            # An older Herdr has no tokens, and would refuse again.
            if isinstance(error, Refused) and not error.code.startswith("invalid_"):
                raise
        self._shown[pane.id] = pane.terminal_id, token
