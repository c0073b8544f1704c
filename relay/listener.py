"""One relay: a listener on one outside address, in front of one server."""

import secrets
import ssl
from collections.abc import Callable

import attrs
import trio

from crook.relay import hosts
from crook.relay.accepting import accept_forever, listen
from crook.relay.annex import Annex
from crook.relay.grants import COMMENTING, COOKIE_PREFIX, PARAMETER, Grants
from crook.relay.visit import Door, Target, Visit

MAX_CONNECTIONS = 512


@attrs.frozen(kw_only=True)
class RelayOptions:
    forwarded_headers: bool = False
    tls: Callable[[], ssl.SSLContext] | None = None
    is_crook_token: Callable[[bytes], bool] = lambda _: False
    annex: Annex | None = None


class Relay:
    def __init__(self, address: str, target: Target, options: RelayOptions) -> None:
        """It listens from now on, and answers once `run` is called. Raises OSError."""
        self.id = secrets.token_hex(8)
        self._listener = listen(address, 0)
        self.port: int = self._listener.socket.getsockname()[1]
        self._tls = options.tls
        self._door = Door(
            relay_id=self.id,
            annex=options.annex,
            target=target,
            grants=Grants(),
            cookie_name=b"%s%d" % (COOKIE_PREFIX, self.port),
            forwarded_headers=options.forwarded_headers,
            is_crook_token=options.is_crook_token,
        )
        self._visits: set[Visit] = set()
        self._used_at = trio.current_time()
        self._scope = trio.CancelScope()

    def origin(self, host: str) -> str:
        return hosts.origin(host, self.port, tls=self._tls is not None)

    def entrance(self, credential: str, *, page_url: str = "") -> str:
        """What follows the origin in this credential's URL. `page_url` asks for the overlay."""
        if page_url:
            self._door.page_urls[credential] = page_url
        token = self._door.grants.issue(credential) + (COMMENTING.decode() if page_url else "")
        return f"/?{PARAMETER.decode()}={token}"

    def revoke(self, credential: str) -> None:
        self._door.grants.revoke(credential)
        for visit in self._visits:
            if credential in visit.credentials:
                visit.scope.cancel()

    def touch(self) -> None:
        self._used_at = trio.current_time()

    def is_busy(self) -> bool:
        """Strangers' connections do not count."""
        return any(visit.credentials for visit in self._visits)

    def idle_since(self) -> float:
        return trio.current_time() if self.is_busy() else self._used_at

    def close(self) -> None:
        self._scope.cancel()

    async def run(self) -> None:
        with self._listener.socket, self._scope:
            async with trio.open_nursery() as nursery:
                await accept_forever(self._listener, self._serve, nursery, MAX_CONNECTIONS)

    async def _serve(self, connection: trio.SocketStream) -> None:
        stream: trio.abc.Stream = connection
        if self._tls:
            stream = trio.SSLStream(
                connection, self._tls(), server_side=True, https_compatible=True
            )
        visit = Visit(self._door, stream, connection.socket.getpeername()[0])
        self._visits.add(visit)
        try:
            await visit.run()
        finally:
            self._visits.remove(visit)
            if visit.credentials:
                self.touch()
