"""The few things that the relay changes in what passes through it. No I/O."""

import re
from collections.abc import Callable

import attrs

from crook.relay import grants, hosts
from crook.relay.messages import Field, Request, Response, field, serialise

READS = (b"GET", b"HEAD", b"OPTIONS")
# Servers trust these, and anyone can send them.
PROXY_CLAIMS = (b"forwarded", b"x-forwarded-", b"tailscale-", b"x-original-host", b"x-real-ip")
_ABSOLUTE_URL = re.compile(rb"(?:(https?):)?//([^/?#\\]*)(.*)", re.IGNORECASE | re.DOTALL)
_NO_REFERRER = re.compile(rb"no-referrer(?!-)", re.IGNORECASE)
_COOKIE_DOMAIN = re.compile(rb";\s*domain\s*=\s*\.?([^;]*)", re.IGNORECASE)


@attrs.frozen(kw_only=True)
class Ends:
    """The two sides of one exchange."""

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


def is_cross_origin_write(request: Request, ends: Ends) -> bool:
    """Cookies ignore ports, so any page on this host could ride on the grant."""
    origin = request.value(b"origin").lower()
    if not origin or (request.method in READS and not request.is_upgrade):
        return False
    if origin == b"null":  # What a page's own forms send under "Referrer-Policy: no-referrer".
        return request.value(b"sec-fetch-site") != b"same-origin"
    return origin != ends.origin.lower()


def request_head(
    request: Request, target: bytes, ends: Ends, is_crook_token: Callable[[bytes], bool]
) -> bytes:
    fields = []
    for key, name, value in request.fields:
        if key == b"host":
            value = b"%s:%d" % (b"127.0.0.1" if ends.forwarded_headers else b"localhost", ends.port)
        elif key in (b"origin", b"referer"):
            value = _as_seen_locally(grants.take_from_query(value)[0], ends)
        elif key == b"cookie":
            if not (value := grants.without_our_cookies(value)):
                continue
        elif key.replace(b"_", b"-").startswith(PROXY_CLAIMS) or (
            key == b"authorization" and is_crook_token(value.rpartition(b" ")[2])
        ):
            continue
        fields.append(Field(key, name, value))
    if ends.forwarded_headers:
        fields += [
            field(b"X-Forwarded-Host", ends.authority),
            field(b"X-Forwarded-Proto", b"https" if ends.secure else b"http"),
            field(b"X-Forwarded-For", ends.client_address.encode()),
        ]
    else:
        fields.append(field(b"X-Original-Host", ends.authority))
    return serialise(b"%s %s %s" % (request.method, target, request.version), fields)


def _as_seen_locally(url: bytes, ends: Ends) -> bytes:
    own, rest = url[: len(ends.origin)], url[len(ends.origin) :]
    if ends.forwarded_headers or own.lower() != ends.origin.lower() or rest[:1] not in b"/?":
        return url
    return ends.server_origin + rest


def response_head(response: Response, ends: Ends) -> bytes:
    fields = []
    for key, name, value in response.fields:
        if key in (b"location", b"content-location"):
            value = _through_the_relay(value, ends)
        elif key == b"set-cookie":
            if grants.is_ours(value):
                continue
            value = _COOKIE_DOMAIN.sub(_unless_loopback, value)
        elif key == b"referrer-policy" and not ends.secure:
            # Over plain HTTP no Sec-Fetch-Site tells the page's own "Origin: null" from another's.
            value = _NO_REFERRER.sub(b"same-origin", value)
        fields.append(Field(key, name, value))
    return serialise(response.first_line, fields)


def _through_the_relay(url: bytes, ends: Ends) -> bytes:
    if not (match := _ABSOLUTE_URL.fullmatch(url)):
        return url
    authority = match[2].decode("latin-1")
    host = hosts.host_of(authority)
    secure = match[1].lower() == b"https" if match[1] else ends.server_tls
    port = authority.rpartition("]")[2].partition(":")[2] or ("443" if secure else "80")
    if host and hosts.is_loopback(host) and port == str(ends.port):
        return ends.origin + match[3]
    return url


def _unless_loopback(domain: re.Match[bytes]) -> bytes:
    """A browser would refuse a cookie for localhost from any other host."""
    return b"" if hosts.is_loopback(domain[1].decode("latin-1").strip()) else domain[0]
