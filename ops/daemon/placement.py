"""Which setting each line of config.toml means, wherever in the file it was put.

TOML gives a line to the last [section] above it, so a setting that is added at the end of the file
lands in a section that it has nothing to do with. Under its full key, it counts all the same.
Under part of its key or a misspelt one, it is refused.

In a table, whose names the user chooses, a name may be a setting's by chance: a prompt called
"nudge", or a machine called "backend". There the value decides. A line that has the form of an
entry never keeps crook from starting: if it is no good as the setting, it is ignored, and named.
"""

import difflib
import os
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from crook.ops.daemon import values
from crook.ops.errors import UserError

Reader = Callable[[object], object]

TAKES_ANY_TEXT = (values.text, values.path, values.token)
# The settings whose value can look like a machine's.
URL_SETTINGS = ("addr", "public_url", "allowed_origins")
# These are nearer in spelling to another key than to the one that is meant.
MEANT = {"port": "addr", "host": "addr"}
# Any word would pass for a host, and crook would then fail to listen there.
_SURELY_AN_ADDRESS = re.compile(r"[.:]|^(tailscale|localhost|[0-9]+)$", re.IGNORECASE)
_SENTENCE = re.compile(r"[\w']+ \w")


class Placed(NamedTuple):
    """What one file holds."""

    settings: dict[str, Any]  # Each raw value, by its full key.
    ignored: list[str]  # A sentence for each line that is left out.


class _Line(NamedTuple):
    key: str
    value: object
    under: str
    could_be_entry: bool = False


def place_settings(
    document: Mapping[str, object], config_file: Path, readers: Mapping[str, Reader]
) -> Placed:
    """Sort a file's lines into settings. `readers` has each key's parser. Raises UserError."""
    return _Placement(config_file, readers).place(document)


class _Placement:
    def __init__(self, config_file: Path, readers: Mapping[str, Reader]) -> None:
        self._file, self._readers = config_file, readers
        self._sections = {key.partition(".")[0] for key in readers if "." in key}
        self._tables = {k: read for k, read in readers.items() if isinstance(read, values.Table)}
        self._ignored: list[str] = []

    def place(self, document: Mapping[str, object]) -> Placed:
        lines = [line for name, value in document.items() for line in self._lines(name, value, "")]
        found: dict[str, Any] = {}
        for key, value, under, could_be_entry in sorted(lines, key=lambda one: one.could_be_entry):
            if key in self._tables and isinstance(value, dict):
                found[key] = found.get(key, {}) | value
            elif found.setdefault(key, value) != value:
                twice = f"{self._file} sets {key} twice, once under [{under}]"
                if not could_be_entry:
                    raise UserError(f"{twice}: remove one of them.")
                self._ignored.append(f"{twice}. That line is ignored.")
        return Placed(found, self._ignored)

    def _lines(self, name: str, value: object, under: str) -> Iterator[_Line]:
        """Yield the settings in one line or section, which stands under the section `under`."""
        if f"{under}.{name}" in self._readers:
            yield _Line(f"{under}.{name}", value, under)
        elif name in self._sections or name in self._tables:
            if not isinstance(value, dict):
                raise UserError(f"{name} in {self._file} must be a section: [{name}].")
            for inner, item in value.items():
                if name in self._tables:
                    yield from self._lines_in_table(inner, item, table=name)
                else:
                    yield from self._lines(inner, item, under=name)
        elif name in self._readers:
            yield _Line(name, value, under)
        else:
            raise UserError(self._complaint(name, under))

    def _lines_in_table(self, name: str, value: object, table: str) -> Iterator[_Line]:
        if not self._is_setting(name, value, table):
            yield _Line(table, {name: value}, table)
        elif not _fits(self._tables[table], value):
            yield from self._lines(name, value, under=table)
        elif name not in self._readers:
            self._ignore(self._complaint(name, table), table)
        elif expected := self._expected(name, value):
            self._ignore(f"{name} under [{table}] in {self._file} must be {expected}.", table)
        else:
            yield _Line(name, value, table, could_be_entry=True)

    def _ignore(self, complaint: str, table: str) -> None:
        is_by_path = self._tables[table].read_key is values.path
        advice = " If it means a repo, give that repo's full path." if is_by_path else ""
        self._ignored.append(f"{complaint} That line is ignored.{advice}")

    def _is_setting(self, name: str, value: object, table: str) -> bool:
        """Whether a line in a table was meant as a setting, and not as one of its entries."""
        if isinstance(value, dict):
            # A machine called relay.local, without its quotes, is not a key of [relay].
            is_dotted_entry = all(
                f"{name}.{inner}" not in self._readers and _fits(self._tables[table], item)
                for inner, item in value.items()
            )
            return name in self._tables or (name in self._sections and not is_dotted_entry)
        if not (key := self._key_like(name)):
            return False
        read, entries = self._readers[key], self._tables[table]
        if entries.read_key is values.path:
            return not os.path.isdir(self._file.parent / name)
        fits_setting, fits_table = not self._expected(key, value), _fits(entries, value)
        if fits_table and entries.read_value is values.url:
            return fits_setting and (key in URL_SETTINGS or name == "push.contact")
        if fits_table and _SENTENCE.match(str(value)):  # A prompt called "log_format", say.
            return fits_setting and (name == key or read not in TAKES_ANY_TEXT)
        is_ordinary_word = "." not in name and "_" not in key
        if not is_ordinary_word or (read is values.switch and value in ("true", "false")):
            return True
        return fits_setting and not (fits_table and read in TAKES_ANY_TEXT)

    def _expected(self, key: str, value: object) -> str:
        """Say what a stray line's value should be to pass for this setting. Empty if it passes."""
        try:
            self._readers[key](value)
        except ValueError as expected:
            return str(expected)
        return "HOST:PORT" if key == "addr" and not _SURELY_AN_ADDRESS.search(str(value)) else ""

    def _key_like(self, name: str) -> str | None:
        """Return the key that `name` is, is the last part of, or is a slip of the keys for."""
        keys = [key for key in self._readers if key not in self._tables]
        exact = {spelling: key for key in keys for spelling in (key, key.rpartition(".")[2])}
        if name in exact or not re.fullmatch(r"[\w.-]+", name):
            return exact.get(name)
        # Only keys of several words, as one word is too easily near another.
        loose = {_letters(spelling): key for spelling, key in exact.items() if "_" in spelling}
        nearest = difflib.get_close_matches(_letters(name), loose, 1, 0.9)
        return loose[nearest[0]] if nearest else None

    def _complaint(self, name: str, under: str) -> str:
        """Describe an unknown key, with the nearest known one if there is any.

        A key under the wrong section is the commonest slip, so only the last parts are compared.
        """
        known = {key.rpartition(".")[2]: key for key in (*self._readers, *self._sections)}
        known |= {} if under == "tailscale" else MEANT
        nearest = difflib.get_close_matches(name.rpartition(".")[2].lower(), known, 1, 0.5)
        place = f" under [{under}]" if under else ""
        ending = f": did you mean {known[nearest[0]]!r}?" if nearest else "."
        return f"{self._file} has an unknown key {name!r}{place}{ending}"


def _letters(name: str) -> str:
    """Reduce `public-url`, `publicUrl` and `CROOK_PUBLIC_URL` to the same letters."""
    return re.sub("[^a-z]", "", name.lower()).removeprefix("crook")


def _fits(table: values.Table, value: object) -> bool:
    """Whether the value has the form of one of the table's."""
    try:
        table({"name": value}, left_out=[])
    except ValueError:
        return False
    return True
