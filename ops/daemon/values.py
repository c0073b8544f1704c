"""Reading one setting as people type it. Each raises ValueError with what the value should be."""

import os
import re
import urllib.parse
from collections.abc import Callable
from typing import NamedTuple, TypeVar

T = TypeVar("T")

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8787
_ADDRESS = re.compile(r"(?:\[([0-9A-Fa-f:.]+)\]|([A-Za-z0-9._-]*))(?::([0-9]{1,5}))?")


class Address(NamedTuple):
    """A host and a port to listen on."""

    host: str  # An IP literal, a name, or "tailscale".
    port: int


def text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("text in quotes")
    return value.strip()


def words(value: object) -> str:
    """Parse text that is not blank."""
    if not (written := text(value)):
        raise ValueError("text that is not empty")
    return written


def switch(value: object) -> bool:
    """Parse a boolean."""
    if not isinstance(value, bool):
        raise ValueError("true or false, without quotes")
    return value


def seconds(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0.1 <= value <= 3600:
        raise ValueError("a number of seconds from 0.1 to 3600, without quotes")
    return float(value)


def port(value: object) -> int:
    digits = str(value).strip().removeprefix(":")
    if not re.fullmatch("[0-9]{1,5}", digits) or int(digits) > 65535:
        raise ValueError("a port number")
    return int(digits)


def address(value: object) -> Address:
    """Parse HOST:PORT, where either part may be left out."""
    written = str(value).strip().removeprefix("http://").removesuffix("/")
    match = _ADDRESS.fullmatch(f":{written}" if written.isdigit() else written)
    if type(value) not in (str, int) or not written or not match or int(match[3] or 0) > 65535:
        raise ValueError('HOST:PORT, such as "127.0.0.1:8787", or a port, or "tailscale"')
    return Address(match[1] or match[2] or DEFAULT_HOST, int(match[3] or DEFAULT_PORT))


def url(value: object) -> str:
    """Parse an http or https URL with no query, and drop its trailing slash. It may be empty."""
    if not (written := text(value)):
        return ""
    try:
        parts = urllib.parse.urlsplit(written)
        plain = not (parts.query or parts.fragment or parts.username) and parts.port != 0
        if parts.scheme in ("http", "https") and parts.hostname and plain and " " not in written:
            return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"
    except ValueError:
        pass
    raise ValueError('a URL such as "https://box.example.ts.net"')


def origin(value: object) -> str:
    """Parse an origin into the form that a browser sends: no path, and no default port."""
    parts = urllib.parse.urlsplit(url(value))
    if not parts.netloc:
        raise ValueError('an origin such as "https://app.example.com"')
    default_port = ":443" if parts.scheme == "https" else ":80"
    return f"{parts.scheme}://{parts.netloc.removesuffix(default_port)}"


def path(value: object) -> str:
    """Parse a path, and expand `~`. A relative one is later taken from the config file's folder."""
    if "\0" in (written := text(value)):
        raise ValueError("a path")
    return os.path.expanduser(written)


def contact(value: object) -> str:
    """Parse the contact for Web Push. Apple's push service refuses one on localhost."""
    written = text(value)
    written = f"mailto:{written}" if ":" not in written else written
    if not re.fullmatch(
        r"(mailto:[^@\s]+@|https://)[\w-]+(\.[\w-]+)+(?<!\.localhost)([:/]\S*)?", written
    ):
        raise ValueError("an email address or an https URL, and not on localhost")
    return written


def token(value: object) -> str:
    """Parse a token, which must be fit for an HTTP header."""
    if (written := text(value)) and not re.fullmatch("[!-~]+", written):
        raise ValueError("ASCII letters, digits and punctuation, with no spaces")
    return written


def one_of(*choices: str) -> Callable[[object], str]:
    """Make a parser for one of these words, in any case."""

    def read(value: object) -> str:
        if (written := str(value).strip().lower()) not in choices:
            raise ValueError(f"one of {', '.join(choices)}")
        return written

    return read


def set_of(read_one: Callable[[object], T]) -> Callable[[object], frozenset[T]]:
    """Make a parser for a list. One value may stand without its brackets."""
    return lambda value: frozenset(map(read_one, value if isinstance(value, list) else [value]))


def table_of(
    read_key: Callable[[object], str], read_value: Callable[[object], str]
) -> Callable[[object], dict[str, str]]:
    """Make a parser for a section whose keys the user chooses."""

    def read(value: object) -> dict[str, str]:
        if not isinstance(value, dict):
            raise ValueError("a [section] of names and values")
        return {read_key(key): read_value(item) for key, item in value.items()}

    return read
