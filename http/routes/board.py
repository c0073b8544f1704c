"""/board: all that a list of panes shows, on one connection, and then only what changes.

A browser opens its sockets to one host in turn, so each further one would cost a phone two or
three round trips.
"""

from collections.abc import Awaitable, Callable
from typing import Never, NoReturn

import trio
from quart import request, websocket

from crook.actors.support.shapes import shape
from crook.bus import Flag
from crook.http.server.board_view import Board, BoardChanges, BoardView
from crook.http.server.polling import Tagged, long_poll
from crook.http.server.routing import Resource, get, websocket_route
from crook.http.server.row_shapes import AllRowsQuery
from crook.http.server.rows import known_actions
from crook.http.server.sockets import Socket
from crook.http.server.wire import caller_host

LABEL_READS_APART = 1.0


@shape
class BoardQuery:
    """`actions` is as for a row."""

    actions: str = ""


BoardSocket = Socket[Board | BoardChanges, Never]


class BoardRoutes(Resource):
    """The panes with their summaries, chips and questions, and the tasks."""

    @get("/board")
    async def board(self, query: AllRowsQuery) -> Tagged[Board]:
        """The whole board."""
        host = caller_host(self.services, request)
        view = BoardView(self.services, host, known_actions(query.actions))
        await self._catch_up(host)

        async def read() -> Board:
            await self.services.bus.projected()
            return view.whole()

        return await long_poll(read, view.following, query.wait)

    @websocket_route("/board/stream")
    async def stream(self, query: BoardQuery, socket: BoardSocket) -> None:
        """The whole board, and then what changes. A slow subscriber skips to the latest."""
        host = caller_host(self.services, websocket)
        view = BoardView(self.services, host, known_actions(query.actions))
        await self._catch_up(host, will_follow=True)
        async with socket.open(), trio.open_nursery() as nursery:
            with view.following() as changed:
                await self.services.bus.projected()
                await socket.send(view.whole())
                nursery.start_soon(self._read_labels, view.labels_in_doubt)
                await self._push(view, changed, socket)

    async def _catch_up(self, host: str | None, *, will_follow: bool = False) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self.services.inbox.catch_up)
            await self.services.freshness.ensure(None, host, will_follow=will_follow)

    async def _push(
        self, view: BoardView, changed: Callable[[], Awaitable[None]], socket: BoardSocket
    ) -> NoReturn:
        while True:
            await changed()
            if (changes := view.changes()) != BoardChanges():
                await socket.send(changes)
                for pane_id in changes.rows or ():
                    self.services.metrics.note_push(pane_id)

    async def _read_labels(self, in_doubt: Flag) -> NoReturn:
        """Read Herdr for the labels that it does not announce. No frame waits for that."""
        while True:
            in_doubt.clear()
            await self.services.freshness.ensure((), new_snapshot=True)
            await trio.sleep(LABEL_READS_APART)
            await in_doubt.wait()
