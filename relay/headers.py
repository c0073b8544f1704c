"""The few things that the relay changes in what passes through it. No I/O."""

import re
from collections.abc import Callable

import attrs

from crook.relay import grants, hosts
from crook.relay.messages import Field, Request, Response, field, serialise

SAFE_METHODS = (b"GET", b"HEAD", b"OPTIONS")
# Dropped from requests, because servers trust them and anyone can send them.
PROXY_HEADERS = (b"forwarded", b"x-forwarded-", b"tailscale-", b"x-original-host", b"x-real-ip")
_ABSOLUTE_URL = re.compile(rb"(?:(https?):)?//([^/?#\\]*)(.*)", re.IGNORECASE | re.DOTALL)
_NO_REFERRER = re.compile(rb"no-referrer(?!-)", re.IGNORECASE)
_COOKIE_DOMAIN = re.compile(rb";\s*domain\s*=\s*\.?([^;]*)", re.IGNORECASE)


@attrs.frozen(kw_only=True)
class Endpoints:
    """The addresses of the two sides of one exchange, which headers are translated between."""

    authority: bytes  # The relay's, as the browser wrote it.
    secure: bool
    client_address: str
    port: int  # The server's.
    server_tls: bool
    # Send what gothalo's relay sends, and not what the most dev servers accept.
    forwarded_headers: bool = False

    @property
    def origin(self) -> bytes:
        return (b"https://" if self.secure else b"http://") + self.authority

    @property
    def server_origin(self) -> bytes:
        return hosts.origin("localhost", self.port, tls=self.server_tls).encode()


def is_cross_origin_write(request: Request, endpoints: Endpoints) -> bool:
    """Whether this is a write or an upgrade from a page of another origin.

    Those are refused: cookies ignore ports, so any page on this host could use the grant.
    """
    origin = request.value(b"origin").lower()
    if not origin or (request.method in SAFE_METHODS and not request.is_upgrade):
        return False
    if origin == b"null":  # What a page's own forms send under "Referrer-Policy: no-referrer".
        return request.value(b"sec-fetch-site") != b"same-origin"
    return origin != endpoints.origin.lower()


def request_head(
    request: Request, target: bytes, endpoints: Endpoints, is_crook_token: Callable[[bytes], bool]
) -> bytes:
    """Build the head that the server gets: as if from localhost, and with no secret of crook's."""
    fields = []
    for key, name, value in request.fields:
        if key == b"host":
            value = b"%s:%d" % (
                b"127.0.0.1" if endpoints.forwarded_headers else b"localhost",
                endpoints.port,
            )
        elif key in (b"origin", b"referer"):
            value = _to_server_url(grants.take_from_query(value)[0], endpoints)
        elif key == b"cookie":
            if not (value := grants.without_grant_cookies(value)):
                continue
        elif key.replace(b"_", b"-").startswith(PROXY_HEADERS) or (
            key == b"authorization" and is_crook_token(value.rpartition(b" ")[2])
        ):
            continue
        fields.append(Field(key, name, value))
    if endpoints.forwarded_headers:
        fields += [
            field(b"X-Forwarded-Host", endpoints.authority),
            field(b"X-Forwarded-Proto", b"https" if endpoints.secure else b"http"),
            field(b"X-Forwarded-For", endpoints.client_address.encode()),
        ]
    else:
        fields.append(field(b"X-Original-Host", endpoints.authority))
    return serialise(b"%s %s %s" % (request.method, target, request.version), fields)


def _to_server_url(url: bytes, endpoints: Endpoints) -> bytes:
    """Replace the relay's origin in a URL with the server's. Other URLs pass unchanged."""
    own, rest = url[: len(endpoints.origin)], url[len(endpoints.origin) :]
    if (
        endpoints.forwarded_headers
        or own.lower() != endpoints.origin.lower()
        or rest[:1] not in b"/?"
    ):
        return url
    return endpoints.server_origin + rest


def response_head(response: Response, endpoints: Endpoints) -> bytes:
    """Build the head that the browser gets, with redirects and cookies fitted to the relay."""
    fields = []
    for key, name, value in response.fields:
        if key in (b"location", b"content-location"):
            value = _to_relay_url(value, endpoints)
        elif key == b"set-cookie":
            if grants.is_grant_cookie(value):
                continue
            value = _COOKIE_DOMAIN.sub(_drop_loopback_domain, value)
        elif key == b"referrer-policy" and not endpoints.secure:
            # Over plain HTTP no Sec-Fetch-Site tells the page's own "Origin: null" from another's.
            value = _NO_REFERRER.sub(b"same-origin", value)
        fields.append(Field(key, name, value))
    return serialise(response.first_line, fields)


def _to_relay_url(url: bytes, endpoints: Endpoints) -> bytes:
    """Replace the server's loopback origin in a URL with the relay's."""
    if not (match := _ABSOLUTE_URL.fullmatch(url)):
        return url
    authority = match[2].decode("latin-1")
    host = hosts.host_of(authority)
    secure = match[1].lower() == b"https" if match[1] else endpoints.server_tls
    port = authority.rpartition("]")[2].partition(":")[2] or ("443" if secure else "80")
    if host and hosts.is_loopback(host) and port == str(endpoints.port):
        return endpoints.origin + match[3]
    return url


def _drop_loopback_domain(domain: re.Match[bytes]) -> bytes:
    """Drop a cookie's Domain if it is loopback, which a browser refuses from any other host."""
    return b"" if hosts.is_loopback(domain[1].decode("latin-1").strip()) else domain[0]
