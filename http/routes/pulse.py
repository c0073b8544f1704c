"""/pulse: a quick heartbeat, by which a client that is in view notices a dead link."""

from typing import Never

import trio

from crook.http.server.routing import Resource, websocket_route
from crook.http.server.sockets import Heartbeat, Socket

PULSE_EVERY = 2.0


class PulseRoutes(Resource):
    """The pulse has its own socket, so that it never waits behind a large frame."""

    @websocket_route("/pulse")
    async def pulse(self, socket: Socket[Never, Never]) -> None:
        """A heartbeat at once, and then every 2 s. Close it while nobody is looking."""
        async with socket.open(heartbeat=None):
            while True:
                await socket.send(Heartbeat())
                await trio.sleep(PULSE_EVERY)
