"""Grants: each lets one credential's holder use one relay."""

import functools
import hashlib
import hmac
import secrets
from collections.abc import Callable

import attrs

from crook.relay.messages import Field, Request, field

PARAMETER = b"crook_preview"
# Cookies ignore ports, so each relay's has its own name, and they pile up in a browser.
COOKIE_PREFIX = PARAMETER + b"_"
MAX_COOKIES = 24
COMMENTING = b"_comment"  # After a grant, it asks for the overlay. The cookie then keeps it.
PASS = b"_pass"  # It ends every pass.


@attrs.frozen
class Grant:
    """One credential's secret for one relay."""

    token: str
    page_url: str = ""  # Where its holder has crook's own page, once they have asked to comment.

    @functools.cached_property
    def pass_token(self) -> bytes:
        """What a page puts in the URL of a request that a browser sends without cookies.

        The page's scripts can read it, so it cannot be traded for the cookie or the overlay.
        """
        return hashlib.sha256(self.token.encode()).hexdigest()[:32].encode() + PASS


@attrs.define
class Grants:
    """One relay's grants."""

    by_credential: dict[str, Grant] = attrs.Factory(dict)
    on_change: Callable[[], None] = lambda: None

    def issue(self, credential: str, *, page_url: str = "") -> Grant:
        """Return the credential's grant, which is made on first use."""
        grant = held = self.by_credential.get(credential)
        if grant is None:
            grant = Grant(secrets.token_hex(32))
        if page_url:
            grant = attrs.evolve(grant, page_url=page_url)
        if grant != held:
            self.by_credential[credential] = grant
            self.on_change()
        return grant

    def revoke(self, credential: str) -> None:
        if self.by_credential.pop(credential, None):
            self.on_change()

    def holder_of(self, token: bytes) -> str | None:
        """Return the credential whose grant or pass this is, or None."""
        is_pass, offered = token.endswith(PASS), token.removesuffix(COMMENTING)
        for credential, grant in self.by_credential.items():
            if hmac.compare_digest(offered, grant.pass_token if is_pass else grant.token.encode()):
                return credential
        return None


def add_to_query(url: bytes, token: bytes) -> bytes:
    """Return the URL with this token as its only one."""
    address, mark, fragment = url.partition(b"#")
    address = take_from_query(address)[0]
    joiner = b"&" if b"?" in address else b"?"
    return b"%s%s%s=%s%s%s" % (address, joiner, PARAMETER, token, mark, fragment)


def take_from_query(target: bytes) -> tuple[bytes, list[bytes]]:
    """Return the URL without its grants, otherwise byte for byte, and the grants."""
    if PARAMETER not in target:
        return target, []
    path, _, query = target.partition(b"?")
    kept, offered = [], []
    for pair in query.split(b"&"):
        name, _, value = pair.partition(b"=")
        if name == PARAMETER:
            offered.append(value)
        else:
            kept.append(pair)
    if not offered:
        return target, []
    return (path + b"?" + b"&".join(kept) if kept else path), offered


def cookie_name(relay_port: int) -> bytes:
    return b"%s%d" % (COOKIE_PREFIX, relay_port)


def grant_cookies(request: Request) -> list[tuple[bytes, bytes]]:
    """Return the name and value of every relay's cookie, oldest first as browsers send them."""
    pairs = (pair.strip() for header in request.values(b"cookie") for pair in header.split(b";"))
    return [pair.partition(b"=")[::2] for pair in pairs if is_grant_cookie(pair)]


def is_grant_cookie(cookie: bytes) -> bool:
    """Whether a `name=value` pair is a grant cookie, of any relay."""
    return cookie.lstrip().startswith((COOKIE_PREFIX, PARAMETER + b"="))


def without_grant_cookies(header: bytes) -> bytes:
    """Remove the grants from a Cookie header, so that the server never sees them."""
    if PARAMETER not in header:
        return header
    return b";".join(pair for pair in header.split(b";") if not is_grant_cookie(pair)).strip()


def set_cookies(request: Request, name: bytes, token: bytes, *, secure: bool) -> list[Field]:
    """Return the headers that set this relay's cookie, and delete the oldest past MAX_COOKIES."""
    attributes = b"Path=/; HttpOnly; SameSite=Lax" + (b"; Secure" if secure else b"")
    others = [other for other, _ in grant_cookies(request) if other != name]
    stale = (
        other for other in others[:-MAX_COOKIES] if other.removeprefix(COOKIE_PREFIX).isdigit()
    )
    return [
        field(b"Set-Cookie", b"%s=%s; %s" % (name, token, attributes)),
        *map(delete_cookie, stale),
    ]


def delete_cookie(name: bytes) -> Field:
    return field(b"Set-Cookie", b"%s=; Path=/; Max-Age=0" % name)
