"""Making the cookies that a server sets for localhost work under another name. No I/O."""

import re

from crook.relay import grants, hosts

# Browsers take a cookie with one of these prefixes from secure origins only, as localhost is.
_SECURE_NAME = re.compile(rb"\s*__(?:secure|host|http)-", re.IGNORECASE)
_RENAMED = b"crook."
_RENAMED_PAIR = re.compile(rb"(^|;\s*)crook\.(?=__)")


def to_browser(cookie: bytes, *, secure: bool) -> bytes:
    """Fit the value of a Set-Cookie header to the relay's origin."""
    pair, *attributes = cookie.split(b";")
    if not secure and _SECURE_NAME.match(pair):
        pair = _RENAMED + pair.lstrip()
    return b";".join([pair, *(one for one in attributes if not _is_refused(one, secure=secure))])


def to_server(header: bytes) -> bytes:
    """Return a Cookie header as the server set it, and with no grant."""
    header = grants.without_grant_cookies(header)
    return _RENAMED_PAIR.sub(rb"\1", header) if _RENAMED in header else header


def _is_refused(attribute: bytes, *, secure: bool) -> bool:
    """Whether a browser would drop the cookie, at the relay's origin, for this attribute."""
    name, _, value = (part.strip().lower() for part in attribute.partition(b"="))
    if name == b"domain":
        return hosts.is_loopback(value.decode("latin-1").removeprefix("."))
    needs_https = name in (b"secure", b"partitioned") or (name, value) == (b"samesite", b"none")
    return needs_https and not secure
