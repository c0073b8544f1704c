"""Asking a server for what a browser would, under a host name of our choosing."""

import contextlib
from urllib.parse import quote, urlsplit

import attrs
import h11
import trio

from crook.actors.observers.routes.replies import Reply
from crook.bus.facts.servers import Server
from crook.relay import hosts
from crook.relay.dial import DIAL_ERRORS, dial

MAX_REDIRECTS = 4
MAX_BODY = 4 * 1024 * 1024
BODY_DEADLINE = 2.0  # Some bodies never end. What has come by then is judged.
PAGE_TYPES = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
_URL_PUNCTUATION = "%/:?=&@!$'()*+,;[]"


@attrs.frozen
class Visitor:
    """A browser that knows the server by this name. It connects to that server and no other."""

    server: Server
    name: str

    @property
    def origin(self) -> str:
        return hosts.origin(self.name, self.server.port, tls=self.server.tls)

    def path_of(self, url: str) -> str | None:
        """The path and query of an absolute URL, or None if it leads to another origin."""
        try:
            parts = urlsplit(url)
            port = parts.port or (443 if self.server.tls else 80)
        except ValueError:
            return None
        if f"{parts.scheme}://{hosts.authority(parts.hostname or '', port)}" != self.origin:
            return None
        return (parts.path or "/") + (f"?{parts.query}" if parts.query else "")

    async def get(self, path: str, *, by_page: bool = False) -> Reply:
        """Navigate to a path, or load it as a page would, and follow the server's own redirects.

        The caller sets the deadline.
        """
        reply = await self._get_once(path, by_page)
        for _ in range(MAX_REDIRECTS):
            if not reply.redirect or not (onward := self.path_of(reply.redirect)):
                break
            reply = await self._get_once(onward, by_page)
        return reply

    async def _get_once(self, path: str, by_page: bool) -> Reply:
        server, url = self.server, self.origin + path
        headers = {
            "Host": hosts.authority(self.name, server.port),
            "User-Agent": "Mozilla/5.0 (compatible; crook)",
            "Accept": "*/*" if by_page else PAGE_TYPES,
            "Accept-Encoding": "identity",
            "Connection": "close",
        }
        if by_page:  # Modules and sockets come with an Origin, and some servers check only that.
            headers |= {"Origin": self.origin, "Referer": f"{self.origin}/"}
        with contextlib.suppress(h11.ProtocolError, *DIAL_ERRORS):
            target = quote(path, _URL_PUNCTUATION)
            request = h11.Request(method="GET", target=target, headers=[*headers.items()])
            stream = await dial(server.dial, server.port, tls=server.tls)
            try:
                return await _exchange(stream, request, url)
            finally:
                await trio.aclose_forcefully(stream)
        return Reply(url=url)


async def _exchange(stream: trio.abc.Stream, request: h11.Request, url: str) -> Reply:
    connection = h11.Connection(h11.CLIENT)

    async def next_event() -> object:
        while (event := connection.next_event()) is h11.NEED_DATA:
            connection.receive_data(bytes(await stream.receive_some()))
        return event

    await stream.send_all(connection.send(request))
    while isinstance(head := await next_event(), h11.InformationalResponse):
        pass
    if not isinstance(head, h11.Response):
        return Reply(url=url)
    headers = {name.decode(): value.decode("latin-1") for name, value in head.headers}
    reply, body = Reply(url=url, status=head.status_code, headers=headers), bytearray()
    with trio.move_on_after(BODY_DEADLINE), contextlib.suppress(h11.ProtocolError, *DIAL_ERRORS):
        while reply.is_text and len(body) < MAX_BODY:
            if not isinstance(event := await next_event(), h11.Data):
                break
            body += event.data
    return reply.with_body(bytes(body), MAX_BODY)
