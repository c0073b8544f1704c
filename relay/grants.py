"""Grants: each lets one credential's holder use one relay."""

import hmac
import secrets
from collections.abc import Iterable

from crook.relay.messages import Field, Request, field

PARAMETER = b"crook_preview"
# Cookies ignore ports, so each relay's has its own name, and they pile up in a browser.
COOKIE_PREFIX = PARAMETER + b"_"
MAX_COOKIES = 24
COMMENTING = b"_comment"  # After a grant, it asks for the overlay. The cookie then keeps it.


class Grants:
    """One relay's grants: a random token for each credential."""

    def __init__(self) -> None:
        self._tokens: dict[str, str] = {}

    def issue(self, credential: str) -> str:
        """Return the credential's token, which is made on first use."""
        if credential not in self._tokens:
            self._tokens[credential] = secrets.token_hex(32)
        return self._tokens[credential]

    def revoke(self, credential: str) -> None:
        self._tokens.pop(credential, None)

    def find_credential(self, offered: Iterable[bytes]) -> tuple[str, bytes] | None:
        """Return a credential and the first offered token that is its grant, or None."""
        for candidate in offered:
            for credential, token in self._tokens.items():
                if hmac.compare_digest(candidate.removesuffix(COMMENTING), token.encode()):
                    return credential, candidate
        return None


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
        *(field(b"Set-Cookie", b"%s=; Path=/; Max-Age=0" % other) for other in stale),
    ]
