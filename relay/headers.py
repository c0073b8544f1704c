"""The few things that the relay changes in the heads that pass through it. No I/O."""

import re
from collections.abc import Callable

from crook.relay import cookies, grants
from crook.relay.endpoints import Endpoints
from crook.relay.messages import Field, Request, Response, field, serialise

SAFE_METHODS = (b"GET", b"HEAD", b"OPTIONS")
# Dropped from requests, because servers trust them and anyone can send them.
PROXY_HEADERS = (b"forwarded", b"x-forwarded-", b"tailscale-", b"x-original-host", b"x-real-ip")
ALLOW_ORIGIN = b"access-control-allow-origin"
ALLOW_CREDENTIALS = b"access-control-allow-credentials"
_NO_REFERRER = re.compile(rb"no-referrer(?!-)", re.IGNORECASE)
_REFRESH_URL = re.compile(rb"(?<=[=\s'\";,])(?:https?:)?//[^\s'\"]+", re.IGNORECASE)


def is_navigation(request: Request) -> bool:
    """Whether a browser is loading this as a page or a frame, and not for a script to read."""
    if b"text/html" not in request.value(b"accept") or request.is_upgrade:
        return False
    if request.method == b"GET" and request.values(b"origin"):
        return False
    if request.values(b"upgrade-insecure-requests"):  # Browsers send it on navigations only.
        return True
    if destination := request.value(b"sec-fetch-dest"):  # Sent to secure origins only.
        return destination in (b"document", b"iframe", b"frame")
    return not request.values(b"referer")


def has_pass(request: Request) -> bool:
    return any(token.endswith(grants.PASS) for token in grants.take_from_query(request.target)[1])


def is_foreign_write(request: Request, endpoints: Endpoints) -> bool:
    """Whether this is a write or an upgrade from a page that is not of the relay's work tree.

    Those are refused: cookies ignore ports, so any page on this host could use the grant.
    """
    origin = request.value(b"origin")
    if not origin or (request.method in SAFE_METHODS and not request.is_upgrade):
        return False
    if origin == b"null":  # What a page's own forms send under "Referrer-Policy: no-referrer".
        return request.value(b"sec-fetch-site") != b"same-origin"
    return endpoints.relay_named_by(origin) is None


def request_head(
    request: Request, target: bytes, endpoints: Endpoints, is_crook_token: Callable[[bytes], bool]
) -> bytes:
    """Build the head that the server gets: as if from localhost, and with no secret of crook's."""
    fields = []
    for key, name, value in request.fields:
        if key == b"host":
            value = b"%s:%d" % (
                b"127.0.0.1" if endpoints.forwarded_headers else b"localhost",
                endpoints.own.target.port,
            )
        elif key in (b"origin", b"referer"):
            value = endpoints.to_server_url(grants.take_from_query(value)[0])
        elif key == b"cookie":
            if not (value := cookies.to_server(value)):
                continue
        elif key.replace(b"_", b"-").startswith(PROXY_HEADERS) or (
            key == b"authorization" and is_crook_token(value.rpartition(b" ")[2])
        ):
            continue
        fields.append(Field(key, name, value))
    if endpoints.forwarded_headers:
        fields += [
            field(b"X-Forwarded-Host", endpoints.authority),
            field(b"X-Forwarded-Proto", endpoints.scheme),
            field(b"X-Forwarded-For", endpoints.client_address.encode()),
        ]
    else:
        fields.append(field(b"X-Original-Host", endpoints.authority))
    return serialise(b"%s %s %s" % (request.method, target, request.version), fields)


def response_head(response: Response, request: Request, endpoints: Endpoints) -> bytes:
    """Build the browser's head, with redirects, cookies and CORS fitted to the relay."""
    fields = [
        Field(key, name, fitted)
        for key, name, value in response.fields
        if (fitted := _fitted(key, value, response, request, endpoints)) is not None
    ]
    is_html = response.value(b"content-type").startswith(b"text/html")
    if is_html and endpoints.siblings and not is_navigation(request):
        # It lacks crook's script, so the browser must not show it later as the page itself.
        fields = [f for f in fields if f.key != b"cache-control"]
        fields.append(field(b"Cache-Control", b"no-store"))
    if response.values(ALLOW_ORIGIN):
        fields = _with_cors_translated(fields, response.value(ALLOW_ORIGIN), request, endpoints)
    return serialise(response.first_line, fields)


def _fitted(
    key: bytes, value: bytes, response: Response, request: Request, endpoints: Endpoints
) -> bytes | None:
    """Return one header's value as the browser should get it, or None to drop the header."""
    match key:
        case b"location":
            return _location(value, response, request, endpoints)
        case b"content-location":
            return endpoints.to_relay_url(value)
        case b"refresh":
            return refresh(value, endpoints)
        case b"set-cookie":
            is_grant = grants.is_grant_cookie(value)
            return None if is_grant else cookies.to_browser(value, secure=endpoints.secure)
        case b"strict-transport-security":
            return None  # It would bind every port of the host name, for longer than the app lives.
        case b"referrer-policy":
            return referrer_policy(value, endpoints)
    return value


def refresh(value: bytes, endpoints: Endpoints) -> bytes:
    """Translate the URL in a Refresh header."""
    return _REFRESH_URL.sub(lambda url: endpoints.to_relay_url(url[0], explain=True), value, 1)


def referrer_policy(value: bytes, endpoints: Endpoints) -> bytes:
    """Keep a page from sending "Origin: null" where no Sec-Fetch-Site would say that it is ours."""
    return value if endpoints.secure else _NO_REFERRER.sub(b"same-origin", value)


def _location(url: bytes, response: Response, request: Request, endpoints: Endpoints) -> bytes:
    """Translate a Location. A redirect that may be followed without cookies gets a pass."""
    if is_navigation(request) or not 300 <= response.status < 400:
        return endpoints.to_relay_url(url, explain=is_navigation(request))
    relayed = endpoints.to_relay_url(url)
    is_relative = not re.match(rb"[a-z][a-z0-9+.-]*:|[/\\]{2}", relayed, re.IGNORECASE)
    relay = endpoints.own if is_relative else endpoints.relay_named_by(relayed)
    if relay is None or (relay is endpoints.own and not has_pass(request)):
        return relayed
    return grants.add_to_query(relayed, endpoints.pass_for(relay))


def _with_cors_translated(
    fields: list[Field], allowed: bytes, request: Request, endpoints: Endpoints
) -> list[Field]:
    """Allow the browser's origin just where the server allowed the one that it was shown."""
    origin = request.value(b"origin")
    page = endpoints.relay_named_by(origin)
    if page is None or allowed not in (b"*", endpoints.to_server_url(origin)):
        return fields
    # The page's own requests have a pass. One without is an element's, which crook made the
    # browser send with cookies, so the server's rule on credentials was not meant for it.
    if page is not endpoints.own and request.method == b"GET" and not has_pass(request):
        return [
            *(f for f in fields if f.key not in (ALLOW_ORIGIN, ALLOW_CREDENTIALS)),
            *allowing(origin),
        ]
    if allowed == b"*":
        return fields
    return [f._replace(value=origin) if f.key == ALLOW_ORIGIN else f for f in fields]


def allowing(origin: bytes) -> list[Field]:
    """The headers that let a page of this origin read a response, with or without cookies."""
    return [
        field(b"Access-Control-Allow-Origin", origin),
        field(b"Access-Control-Allow-Credentials", b"true"),
        field(b"Vary", b"Origin"),
    ]
