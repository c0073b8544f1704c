"""Which setting each line of config.toml means, wherever in the file it was put.

TOML gives a line to the last [section] above it, so a setting that is added at the end of the file
lands in a section that it has nothing to do with. Under its full key, it counts all the same.
Under part of its key or a misspelt one, it is refused.

In a table, whose names the user chooses, a name may be a setting's by chance: a prompt called
"nudge", or a machine called "backend". There the value decides.
"""

import difflib
import os
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from crook.ops.daemon import values
from crook.ops.errors import UserError

Reader = Callable[[object], object]

TAKES_ANY_TEXT = (values.text, values.path, values.token)
# The settings whose value can look like a machine's.
URL_SETTINGS = ("addr", "public_url", "allowed_origins")
# These are nearer in spelling to another key than to the one that is meant.
MEANT = {"port": "addr", "host": "addr"}


class Placement:
    """Sorts one file's lines into settings. `readers` has the parser of each known key."""

    def __init__(self, config_file: Path, readers: Mapping[str, Reader]) -> None:
        self._file, self._readers = config_file, readers
        self._sections = {key.partition(".")[0] for key in readers if "." in key}
        self._tables = {k: read for k, read in readers.items() if isinstance(read, values.Table)}

    def settings_in(self, document: Mapping[str, object]) -> dict[str, Any]:
        """Return each raw value by its full key. Raises UserError."""
        found: dict[str, Any] = {}
        for name, written in document.items():
            for key, value in self._place(name, written, under=""):
                if key in self._tables and isinstance(value, dict):
                    found[key] = found.get(key, {}) | value
                elif found.setdefault(key, value) != value:
                    raise UserError(
                        f"{self._file} sets {key} twice, once under [{name}]: remove one of them."
                    )
        return found

    def _place(self, name: str, value: object, under: str) -> Iterator[tuple[str, object]]:
        """Yield the settings in one line or section, which stands under the section `under`."""
        if f"{under}.{name}" in self._readers:
            yield f"{under}.{name}", value
        elif name in self._sections or name in self._tables:
            if not isinstance(value, dict):
                raise UserError(f"{name} in {self._file} must be a section: [{name}].")
            for inner, item in value.items():
                if name in self._tables and not self._is_setting(inner, item, table=name):
                    yield name, {inner: item}
                else:
                    yield from self._place(inner, item, under=name)
        elif name in self._readers:
            yield name, value
        else:
            raise UserError(self._complaint(name, under))

    def _is_setting(self, name: str, value: object, table: str) -> bool:
        """Whether a line in a table was meant as a setting, and not as one of its entries."""
        if isinstance(value, dict):
            return name in self._sections or name in self._tables
        if not (key := self._key_like(name)):
            return False
        read, entries = self._readers[key], self._tables[table]
        if entries.read_key is values.path:
            return not os.path.isdir(self._file.parent / name)
        fits_setting, fits_table = _accepts(read, value), _accepts(entries.read_value, value)
        if fits_table and entries.read_value is values.url:
            return fits_setting and (key in URL_SETTINGS or name == "push.contact")
        if fits_table and not key.endswith(name) and " " in str(value):
            return False  # A prompt called "whole-app", say.
        is_ordinary_word = "." not in name and "_" not in key
        if not is_ordinary_word or (read is values.switch and value in ("true", "false")):
            return True
        return fits_setting and not (fits_table and read in TAKES_ANY_TEXT)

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


def _accepts(read: Reader, value: object) -> bool:
    try:
        read(value)
    except ValueError:
        return False
    return True
