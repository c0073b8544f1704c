"""/inbox: a summary of each pane, and how many things need the person."""

import contextlib
from collections.abc import Awaitable, Callable, Iterator
from typing import Literal, Never

from crook.actors.services.inbox.summary import PaneSummary, summarise
from crook.actors.support.shapes import shape
from crook.bus import Subscription
from crook.http.server.polling import Tagged, long_poll
from crook.http.server.queries import HeldQuery
from crook.http.server.routing import Resource, get, post, websocket_route
from crook.http.server.sockets import Socket
from crook.http.server.wire import Ok


@shape
class InboxPanes:
    """Each pane's summary. `count` is the panes that are blocked or unread, plus failed tasks."""

    panes: dict[str, PaneSummary]
    count: int


@shape
class InboxFrame:
    """The first frame: each pane's summary, as far as it is known yet."""

    type: Literal["snapshot"] = "snapshot"
    panes: dict[str, PaneSummary]
    count: int


@shape
class InboxPaneFrame:
    """A pane has appeared, or its summary has changed."""

    type: Literal["pane"] = "pane"
    pane: str
    summary: PaneSummary
    count: int


@shape
class InboxGoneFrame:
    """A pane has closed."""

    type: Literal["gone"] = "gone"
    pane: str
    count: int


@shape
class InboxCountFrame:
    """The count has changed, and no summary has."""

    type: Literal["count"] = "count"
    count: int


@shape
class ReadRequest:
    """The news that the person has opened."""

    pane: str
    unread_id: str


InboxSocket = Socket[InboxFrame | InboxPaneFrame | InboxGoneFrame | InboxCountFrame, Never]


class InboxRoutes(Resource):
    """The inbox."""

    def _panes(self) -> InboxPanes:
        bus = self.services.bus
        return InboxPanes(
            panes={pane.id: summarise(bus, pane) for pane in bus.panes.values()},
            count=sum(agent.status == "blocked" for agent in bus.agents.values()),
        )

    @contextlib.contextmanager
    def _following(self) -> Iterator[Callable[[], Awaitable[object]]]:
        bus = self.services.bus
        with Subscription(bus.panes, bus.agents, bus.shells, bus.repos) as changes:
            yield changes.next

    @get("/inbox")
    async def inbox(self, query: HeldQuery) -> Tagged[InboxPanes]:
        """Every pane's summary."""
        await self.services.freshness.ensure()

        async def read() -> InboxPanes:
            return self._panes()

        return await long_poll(read, self._following, query.wait)

    @websocket_route("/inbox/stream")
    async def stream(self, socket: InboxSocket) -> None:
        """Summaries as they change. A slow subscriber skips to the latest."""
        await self.services.freshness.ensure()
        async with socket.open():
            with self._following() as changed:
                sent = self._panes()
                await socket.send(InboxFrame(panes=sent.panes, count=sent.count))
                while True:
                    await changed()
                    now = self._panes()
                    for pane in sent.panes.keys() - now.panes.keys():
                        await socket.send(InboxGoneFrame(pane=pane, count=now.count))
                    for pane, one in now.panes.items():
                        if one != sent.panes.get(pane):
                            await socket.send(
                                InboxPaneFrame(pane=pane, summary=one, count=now.count)
                            )
                    if now.count != sent.count:
                        await socket.send(InboxCountFrame(count=now.count))
                    sent = now

    @post("/inbox/read")
    async def read(self, body: ReadRequest) -> Ok:
        """Mark a pane's news as opened, for all devices. An old id changes nothing."""
        await self.services.herdr.find_pane(body.pane)
        return Ok()
