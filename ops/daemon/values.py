"""Reading one setting as people type it. Each raises ValueError with what the value should be."""

import contextlib
import os
import re
import urllib.parse
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import attrs

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8787
_ADDRESS = re.compile(r"(?:\[([0-9A-Fa-f:.]+)\]|([A-Za-z0-9._-]*))(?::([0-9]{1,5}))?")
_HOST = re.compile(r"[\w.-]+|[0-9a-f:.]+(%\w+)?")
_INVISIBLE = "\u200b\u200e\u200f\u2060\ufeff"  # Pasting brings these along.
_SEPARATORS = ",;|\uff0c\u3001\n\t"  # With the commas of Chinese and Japanese keyboards.
_RUNNER = re.compile(r"(node|bun|deno|python|ruby|php|java|dotnet|npm|npx|pnpm|yarn)[0-9.]* ")


class Address(NamedTuple):
    """A host and a port to listen on."""

    host: str  # An IP literal, a name, or "tailscale".
    port: int


class BadPart(ValueError):
    """One item of a list or a table is not what it should be."""

    def __init__(self, expected: str, part: object) -> None:
        super().__init__(expected)
        self.part = part


class MatchesNothing(ValueError):
    """It has the right form, but no host or program can have that name.

    In a list or a table it harms nothing else, so crook can start without it.
    """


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
    expected = 'a URL such as "https://box.example.ts.net"'
    try:
        parts = urllib.parse.urlsplit(written)
        plain = not (parts.query or parts.fragment or parts.username) and parts.port != 0
    except ValueError:
        raise ValueError(expected) from None
    if parts.scheme not in ("http", "https") or not parts.hostname or not plain or " " in written:
        raise ValueError(expected)
    if not _HOST.fullmatch(parts.hostname) or re.search(r"\s|[,;]https?://", written):
        raise MatchesNothing(
            'a URL with one host written in full, such as "https://box.example.ts.net"'
        )
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"


def origin(value: object) -> str:
    """Parse an origin into the form that a browser sends: no path, and no default port."""
    if "*" in text(value):
        error = MatchesNothing if "://" in text(value) else ValueError
        raise error("each origin in full, with no wildcard")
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


def process_name(value: object) -> str:
    """Parse a program's name, which may hold spaces. Of its full path, the last part counts."""
    if "*" in (written := text(value)):
        raise MatchesNothing("each name in full, with no wildcard")
    return os.path.basename(written) if written.startswith(("/", "~/", "$")) else written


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


def split_list(value: object, separators: str = f"{_SEPARATORS} \xa0") -> list[object]:
    """Return a list's items. Its brackets may be left out, and one string may hold several."""
    if isinstance(value, list):
        return [item for part in value for item in split_list(part, separators)]
    if not isinstance(value, str):
        return [value]
    if (written := text(value)).startswith("[") and written.endswith("]"):
        written = written[1:-1]
    pieces = re.split(f"[{separators}]", written)
    return [*filter(None, (piece.strip().strip("'\"") for piece in pieces))]


def split_process_names(value: object) -> list[object]:
    """Return a list's names. What may be one name or several counts as both.

    Spaces separate only in a lone string in lower case: "postgres redis", but not "Google Chrome".
    Nor in "node worker", which must not hide every server that Node runs.
    """
    names = split_list(value, _SEPARATORS)
    if isinstance(value, list):  # A process's title may hold a comma, or stand in brackets.
        return [*names, *(item for item in value if item and "*" not in str(item))]
    if re.fullmatch(r"[a-z0-9._ -]+", written := text(value)) and not _RUNNER.match(written):
        return [*names, *written.split()]
    return names


@attrs.frozen
class SetOf:
    """The parser for a list. With `left_out`, an item that matches nothing is added to that."""

    read_one: Callable[[object], object]
    split: Callable[[object], list[object]] = split_list

    def __call__(self, value: object, left_out: list[BadPart] | None = None) -> frozenset[Any]:
        items = set()
        for item in self.split(value):
            with _reading(item, left_out):
                items.add(self.read_one(item))
        return frozenset(items)


@attrs.frozen
class Table:
    """The parser for a section whose keys the user chooses. `left_out` is as for a list."""

    read_key: Callable[[object], str]
    read_value: Callable[[object], str]

    def __call__(self, value: object, left_out: list[BadPart] | None = None) -> dict[str, str]:
        if not isinstance(value, dict):
            raise ValueError("a [section] of names and values")
        entries = {}
        for key, item in value.items():
            if isinstance(item, dict):
                raise BadPart("names and values, with quotes around a name that has a dot", key)
            with _reading(key, None):
                name = self.read_key(key)
            with _reading(item, left_out, f" for {key!r}"):
                entries[name] = self.read_value(item)
        return entries


@contextlib.contextmanager
def _reading(part: object, left_out: list[BadPart] | None, whose: str = "") -> Iterator[None]:
    """Name the part in the error of the block that reads it."""
    try:
        yield
    except ValueError as expected:
        if left_out is None or not isinstance(expected, MatchesNothing):
            raise BadPart(f"{expected}{whose}", part) from None
        left_out.append(BadPart(f"{expected}{whose}", part))
