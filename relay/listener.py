"""One relay: a listener on one outside address, in front of one server."""

import secrets
import ssl
from collections.abc import Callable

import attrs
import trio

from crook.relay import hosts
from crook.relay.accepting import accept_forever, listen
from crook.relay.connection import ClientConnection, RelayConfig, Target
from crook.relay.grants import COMMENTING, COOKIE_PREFIX, PARAMETER, Grants
from crook.relay.overlay import OverlayHandler

MAX_CONNECTIONS = 512


@attrs.frozen(kw_only=True)
class RelayOptions:
    """What the daemon sets alike for every relay."""

    forwarded_headers: bool = False
    tls: Callable[[], ssl.SSLContext] | None = None
    is_crook_token: Callable[[bytes], bool] = lambda _: False
    overlay_handler: OverlayHandler | None = None


class Relay:
    """A listener that lets the holders of its grants reach one server."""

    def __init__(self, address: str, target: Target, options: RelayOptions) -> None:
        """Start listening on a free port. Nothing is answered until `run`. Raises OSError."""
        self.id = secrets.token_hex(8)
        self._listener = listen(address, 0)
        self.port: int = self._listener.socket.getsockname()[1]
        self._tls = options.tls
        self._config = RelayConfig(
            relay_id=self.id,
            overlay_handler=options.overlay_handler,
            target=target,
            grants=Grants(),
            cookie_name=b"%s%d" % (COOKIE_PREFIX, self.port),
            forwarded_headers=options.forwarded_headers,
            is_crook_token=options.is_crook_token,
        )
        self._clients: set[ClientConnection] = set()
        self._used_at = trio.current_time()
        self._scope = trio.CancelScope()

    def origin(self, host: str) -> str:
        return hosts.origin(host, self.port, tls=self._tls is not None)

    def grant_path(self, credential: str, *, page_url: str = "") -> str:
        """Return the path and query of this credential's link. `page_url` asks for the overlay."""
        if page_url:
            self._config.page_urls[credential] = page_url
        token = self._config.grants.issue(credential) + (COMMENTING.decode() if page_url else "")
        return f"/?{PARAMETER.decode()}={token}"

    def revoke(self, credential: str) -> None:
        """Withdraw a credential's grant, and close the connections that used it."""
        self._config.grants.revoke(credential)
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
        self._scope.cancel()

    async def run(self) -> None:
        """Serve until `close` is called."""
        with self._listener.socket, self._scope:
            async with trio.open_nursery() as nursery:
                await accept_forever(self._listener, self._serve, nursery, MAX_CONNECTIONS)

    async def _serve(self, connection: trio.SocketStream) -> None:
        stream: trio.abc.Stream = connection
        if self._tls:
            stream = trio.SSLStream(
                connection, self._tls(), server_side=True, https_compatible=True
            )
        client = ClientConnection(self._config, stream, connection.socket.getpeername()[0])
        self._clients.add(client)
        try:
            await client.run()
        finally:
            self._clients.remove(client)
            if client.credentials:
                self.touch()
