"""/inbox: a summary of each pane, and how many things need the person."""

from typing import Literal, Never

from crook.actors.adapters.herdr import ids
from crook.actors.projectors.suggestions.inputs import AGENT, DIRECTORY, REPO
from crook.actors.services.inbox.service import Inbox
from crook.actors.services.inbox.summary import PaneSummary
from crook.actors.support.shapes import shape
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

    async def _catch_up(self) -> None:
        await self.services.freshness.ensure(needs=[AGENT, DIRECTORY, REPO])
        await self.services.inbox.catch_up()

    @get("/inbox")
    async def inbox(self, query: HeldQuery) -> Tagged[InboxPanes]:
        """Every pane's summary."""
        inbox = self.services.inbox
        await self._catch_up()

        async def read() -> InboxPanes:
            return InboxPanes(panes=dict(sorted(inbox.summaries.items())), count=inbox.count)

        return await long_poll(read, inbox.following, query.wait)

    @websocket_route("/inbox/stream")
    async def stream(self, socket: InboxSocket) -> None:
        """Summaries as they change. A slow subscriber skips to the latest."""
        await self._catch_up()
        async with socket.open():
            await _push_summaries(self.services.inbox, socket)

    @post("/inbox/read")
    async def read(self, body: ReadRequest) -> Ok:
        """Mark a pane's news as opened, for all devices. An old id changes nothing."""
        await self.services.opened.mark(ids.canonical(body.pane), body.unread_id)
        return Ok()


async def _push_summaries(inbox: Inbox, socket: InboxSocket) -> None:
    """Each summary is read just before it is sent, so a slow subscriber skips to the latest."""
    with inbox.following() as changed:
        sent, count = dict(inbox.summaries.items()), inbox.count
        await socket.send(InboxFrame(panes=sent, count=count))
        while True:
            for pane in await changed():
                if (summary := inbox.summaries.get(pane)) == sent.get(pane):
                    continue
                count = inbox.count
                if summary is None:
                    del sent[pane]
                    await socket.send(InboxGoneFrame(pane=pane, count=count))
                else:
                    sent[pane] = summary
                    await socket.send(InboxPaneFrame(pane=pane, summary=summary, count=count))
            if count != inbox.count:
                count = inbox.count
                await socket.send(InboxCountFrame(count=count))
