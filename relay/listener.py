"""One relay: a listener on one outside address, in front of one server."""

import contextlib

import trio

from crook.relay import hosts
from crook.relay.accepting import accept_forever, listen
from crook.relay.config import RelayOptions, RelayState, Siblings
from crook.relay.connection import ClientConnection
from crook.relay.grants import COMMENTING, PARAMETER

MAX_CONNECTIONS = 512


class Relay:
    """A listener that lets the holders of its grants reach one server."""

    def __init__(
        self,
        address: str,
        state: RelayState,
        options: RelayOptions,
        siblings: Siblings | None = None,
    ) -> None:
        """Listen on the state's port, or on a free one if it has none. Raises OSError.

        Nothing is answered until `run`. Without `siblings`, pages pass as they were sent.
        """
        self._listener = listen(address, state.port)
        state.port, state.is_open = self._listener.socket.getsockname()[1], True
        self.state = state
        self._options = options
        self._siblings = siblings
        self._clients: set[ClientConnection] = set()
        self._used_at = trio.current_time()
        self._scope = trio.CancelScope()

    def origin(self, host: str) -> str:
        return hosts.origin(host, self.state.port, tls=self._options.tls is not None)

    def grant_path(self, credential: str, *, page_url: str = "") -> str:
        """Return the path and query of this credential's link. `page_url` asks for the overlay."""
        token = self.state.grants.issue(credential, page_url=page_url).token
        return f"/?{PARAMETER.decode()}={token}{COMMENTING.decode() if page_url else ''}"

    def revoke(self, credential: str) -> None:
        """Withdraw a credential's grant, and close the connections that used it."""
        self.state.grants.revoke(credential)
        for client in self._clients:
            if credential in client.credentials:
                client.scope.cancel()

    def touch(self) -> None:
        """Count this moment as a use of the relay."""
        self._used_at = trio.current_time()

    def is_busy(self) -> bool:
        """Whether a connection that has shown a grant is open. Strangers' do not count."""
        return any(client.credentials for client in self._clients)

    def idle_since(self) -> float:
        """Return when the relay was last in use, on trio's clock."""
        return trio.current_time() if self.is_busy() else self._used_at

    def close(self) -> None:
        """Stop serving. The port is free at once, so that the relay can open on it again."""
        self.state.is_open = False
        self._scope.cancel()
        self._listener.socket.close()

    async def run(self) -> None:
        """Serve until `close` is called."""
        with self._listener.socket, self._scope:
            await trio.lowlevel.checkpoint_if_cancelled()
            async with trio.open_nursery() as nursery:
                # An accept that a connection has just woken misses the cancellation, and finds
                # the socket closed.
                with contextlib.suppress(trio.ClosedResourceError):
                    await accept_forever(self._listener, self._serve, nursery, MAX_CONNECTIONS)

    async def _serve(self, connection: trio.SocketStream) -> None:
        stream: trio.abc.Stream = connection
        if tls := self._options.tls:
            stream = trio.SSLStream(connection, tls(), server_side=True, https_compatible=True)
        client = ClientConnection(
            stream,
            connection.socket.getpeername()[0],
            relay=self.state,
            siblings=self._siblings,
            options=self._options,
        )
        self._clients.add(client)
        try:
            await client.run()
        finally:
            self._clients.remove(client)
            if client.credentials:
                self.touch()
