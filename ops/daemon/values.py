"""Reading one setting as people type it. Each raises ValueError with what the value should be."""

import os
import re
import urllib.parse
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import attrs

T = TypeVar("T")

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8787
_ADDRESS = re.compile(r"(?:\[([0-9A-Fa-f:.]+)\]|([A-Za-z0-9._-]*))(?::([0-9]{1,5}))?")
_HOST = re.compile(r"[\w.-]+|[0-9a-f:.]+(%\w+)?")
_INVISIBLE = "\u200b\u200e\u200f\u2060\ufeff"  # Pasting brings these along.


class Address(NamedTuple):
    """A host and a port to listen on."""

    host: str  # An IP literal, a name, or "tailscale".
    port: int


class BadPart(ValueError):
    """One item of a list or a table is not what it should be."""

    def __init__(self, expected: str, part: object) -> None:
        super().__init__(expected)
        self.part = part


def text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("text in quotes")
    return value.strip().strip(_INVISIBLE).strip()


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
    return Address((match[1] or match[2] or DEFAULT_HOST).lower(), int(match[3] or DEFAULT_PORT))


def url(value: object) -> str:
    """Parse an http or https URL with no query, and drop its trailing slash. It may be empty."""
    if not (written := text(value)):
        return ""
    try:
        parts = urllib.parse.urlsplit(written)
        plain = not (parts.query or parts.fragment or parts.username) and parts.port != 0
        is_one = _HOST.fullmatch(parts.hostname or "") and not re.search(r"\s|://.*://", written)
        if parts.scheme in ("http", "https") and plain and is_one:
            return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"
    except ValueError:
        pass
    raise ValueError('a URL such as "https://box.example.ts.net"')


def origin(value: object) -> str:
    """Parse an origin into the form that a browser sends: no path, and no default port."""
    if "*" in text(value):
        raise ValueError("each origin in full, with no wildcard")
    parts = urllib.parse.urlsplit(url(value))
    if not parts.netloc:
        raise ValueError('an origin such as "https://app.example.com"')
    default_port = ":443" if parts.scheme == "https" else ":80"
    return f"{parts.scheme}://{parts.netloc.removesuffix(default_port)}"


def path(value: object) -> str:
    """Parse a path. It is expanded later, when the config file's folder is known."""
    if "\0" in (written := text(value)):
        raise ValueError("a path")
    return written


def process_names(value: object) -> frozenset[str]:
    """Parse a list of programs.

    With no brackets or commas, "postgres redis" may be two names or one, so it counts as both.
    Names that hold a space mostly have capitals too, as "Google Chrome" has, and stay whole.
    """
    names = set_of(_process_name, spaces_separate=False)(value)
    if isinstance(value, str) and re.fullmatch(r"[a-z0-9._ -]+", value):
        return names.union(value.split())
    return names


def _process_name(value: object) -> str:
    """Parse a program's name, which may hold spaces. Of its full path, the last part counts."""
    written = text(value)
    return os.path.basename(written) if written.startswith(("/", "~/")) else written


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


def set_of(
    read_one: Callable[[object], T], *, spaces_separate: bool = True
) -> Callable[[object], frozenset[T]]:
    """Make a parser for a list. Its brackets may be left out, and one string may hold several."""
    separator = re.compile(r"[,;\s]" if spaces_separate else r"[,;\n\t]")

    def items_in(item: object) -> list[object]:
        if not isinstance(item, str):
            return [item]
        if (written := text(item)).startswith("[") and written.endswith("]"):
            written = written[1:-1]
        return [*filter(None, (word.strip().strip("'\"") for word in separator.split(written)))]

    def read(value: object) -> frozenset[T]:
        given = value if isinstance(value, list) else [value]
        return frozenset(_read_part(read_one, part) for item in given for part in items_in(item))

    return read


@attrs.frozen
class Table:
    """The parser for a section whose keys the user chooses."""

    read_key: Callable[[object], str]
    read_value: Callable[[object], str]

    def __call__(self, value: object) -> dict[str, str]:
        if not isinstance(value, dict):
            raise ValueError("a [section] of names and values")
        entries = {}
        for key, item in value.items():
            if isinstance(item, dict):
                raise BadPart("names and values, with quotes around a name that has a dot", key)
            entries[_read_part(self.read_key, key)] = _read_part(self.read_value, item, key)
        return entries


def _read_part(read: Callable[[object], T], part: object, name: str = "") -> T:
    try:
        return read(part)
    except ValueError as expected:
        raise BadPart(f"{expected} for {name!r}" if name else str(expected), part) from None
