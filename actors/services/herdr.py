"""Finding a pane or a session's client, with one fresh look at Herdr before saying no."""

import attrs
import trio

from crook.actors.adapters.herdr import ids
from crook.actors.adapters.herdr.client import REPLY_DEADLINE, HerdrClient, HerdrDown
from crook.actors.support.errors import UnknownPane
from crook.bus import Bus
from crook.bus.facts.herdr import Pane, Session


@attrs.frozen
class HerdrSessions:
    """Finds things in Herdr. Raises UnknownPane if they do not exist, or else HerdrDown."""

    _bus: Bus

    async def find_pane(self, pane_id: str) -> Pane:
        """Find a pane, even one that is so new that its event has not arrived."""
        session, key = ids.split(pane_id)[0], ids.canonical(pane_id)
        if (pane := self._bus.panes.get(key)) is None:
            await self.refresh(session)
            pane = self._bus.panes.get(key)
        if pane is None:
            raise UnknownPane(f"There is no pane {pane_id!r}.")
        return pane

    async def client(self, session: str) -> HerdrClient:
        """A client for a session that is live."""
        live = self._bus.sessions.get(session) or await self.refresh(session)
        return HerdrClient(live.socket_path)

    async def any_client(self) -> HerdrClient:
        """A client for the default session, or else for any live one."""
        live = [session.name for session in self._bus.sessions.values()]
        use_default = not live or ids.DEFAULT_SESSION in live
        return await self.client(ids.DEFAULT_SESSION if use_default else live[0])

    async def refresh(self, session: str) -> Session:
        """Wait for a snapshot of the session that begins after this call."""
        with trio.move_on_after(REPLY_DEADLINE):
            await self._bus.look_again_at_herdr.at([session])
            if live := self._bus.sessions.get(session):
                return live
            if session not in self._bus.sessions.scopes():
                raise UnknownPane(f"There is no Herdr session {session!r}.")
        raise HerdrDown(f"Herdr's session {session!r} is not answering.")
