"""Translating URLs between what the browser uses and what the servers expect."""

import functools
import re

import attrs

from crook.relay import grants, hosts
from crook.relay.config import RelayState, Siblings
from crook.relay.overlay import PREFIX

# Followed by a port and a path, this explains why that port cannot be reached, until it can.
BY_PORT = PREFIX + b"preview/port/"
_ABSOLUTE_URL = re.compile(rb"(?:(https?):)?//([^/?#\\]*)(.*)", re.IGNORECASE | re.DOTALL)
_PORT = re.compile(rb":([0-9]{1,5})\Z")


@attrs.frozen(kw_only=True)
class Endpoints:
    """The addresses on the two sides of one exchange."""

    authority: bytes  # The relay's, as the browser wrote it.
    secure: bool
    client_address: str
    credential: str
    own: RelayState
    siblings: Siblings | None  # None if pages are kept to their own server.
    # Send what gothalo's relay sends, and not what the most dev servers accept.
    forwarded_headers: bool = False

    @property
    def scheme(self) -> bytes:
        return b"https" if self.secure else b"http"

    @property
    def origin(self) -> bytes:
        return b"%s://%s" % (self.scheme, self.authority)

    @functools.cached_property
    def host(self) -> bytes:
        """The authority without its port."""
        return _PORT.sub(b"", self.authority).lower()

    def origin_of(self, relay: RelayState) -> bytes:
        if relay is self.own:
            return self.origin
        return b"%s://%s:%d" % (self.scheme, self.host, relay.port)

    def relay_to(self, port: int) -> RelayState | None:
        """The relay of the server on this port, if this page may reach it."""
        if port == self.own.target.port:
            return self.own
        return self.siblings.relay_to(port) if self.siblings else None

    def open_relays(self) -> list[RelayState]:
        """This relay, and then its siblings that are open."""
        others = self.siblings.known() if self.siblings else ()
        return [self.own, *(relay for relay in others if relay.is_open and relay is not self.own)]

    def pass_for(self, relay: RelayState) -> bytes:
        return relay.grants.issue(self.credential).pass_token

    def relay_named_by(self, url: bytes) -> RelayState | None:
        """The relay, this one or a sibling, that a browser's URL or origin lies on."""
        lowered = url.lower()
        if _lies_on(lowered, self.origin.lower()):
            return self.own
        return next((r for r in self.open_relays() if _lies_on(lowered, self.origin_of(r))), None)

    def to_server_url(self, url: bytes) -> bytes:
        """Replace a relay's origin in a URL with its server's. Other URLs pass unchanged."""
        relay = self.relay_named_by(url)
        if relay is None or (relay is self.own and self.forwarded_headers):
            return url
        return server_origin(relay).encode() + url[len(self.origin_of(relay)) :]

    def to_relay_url(self, url: bytes, *, with_pass: bool = False, explain: bool = False) -> bytes:
        """Replace the origin of one of the tree's servers in a URL with its relay's.

        `with_pass` is for a request that may be sent without cookies. With `explain`, any other
        loopback port leads to a page that says why it is out of reach.
        """
        if not (match := _ABSOLUTE_URL.fullmatch(url)):
            return url
        scheme, authority, rest = match.groups()
        host = hosts.host_of(authority.decode("latin-1"))
        is_loopback = host is not None and hosts.is_loopback(host)
        if not is_loopback and _PORT.sub(b"", authority).lower() != self.host:
            return url
        secure = scheme.lower() == b"https" if scheme else self.own.target.tls
        port = int(given[1]) if (given := _PORT.search(authority)) else 443 if secure else 80
        if relay := self.relay_to(port):
            relayed = self.origin_of(relay) + rest
            return grants.add_to_query(relayed, self.pass_for(relay)) if with_pass else relayed
        if explain and is_loopback and self.siblings:
            return b"%s%s%d%s" % (self.origin, BY_PORT, port, rest)
        return url


def server_origin(relay: RelayState) -> str:
    """The origin that a browser at the desk would have for the relay's server."""
    return hosts.origin("localhost", relay.target.port, tls=relay.target.tls)


def _lies_on(url: bytes, origin: bytes) -> bool:
    return url.startswith(origin) and url[len(origin) : len(origin) + 1] in b"/?"
