"""git's configuration for one repo, as git itself lists it."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import attrs

from crook.actors.adapters.git.runner import Git

FALSE = ("false", "no", "off", "0", "")
_INCLUDE = re.compile(r"include(if\..*)?\.path", re.DOTALL)


class Entry(NamedTuple):
    """One setting, with the scope and the file that it came from."""

    scope: str
    origin: str
    key: str  # In lower case, but for its middle part.
    value: str


@attrs.frozen
class Config:
    """Every setting that applies in a repo."""

    entries: Sequence[Entry]  # A later one overrides an earlier one.
    _values: Mapping[str, list[str]] = attrs.field(init=False, eq=False, repr=False)

    @_values.default
    def _by_key(self) -> Mapping[str, list[str]]:
        values: dict[str, list[str]] = {}
        for entry in self.entries:
            values.setdefault(entry.key, []).append(entry.value)
        return values

    def all(self, key: str) -> Sequence[str]:
        """Each value of a setting that may be given several times."""
        return self._values.get(key, ())

    def get(self, key: str, default: str = "") -> str:
        return values[-1] if (values := self.all(key)) else default

    def is_on(self, key: str, *, default: bool = False) -> bool:
        return self.get(key, str(default)).lower() not in FALSE

    def names(self, section: str, *variables: str) -> list[str]:
        """Each NAME for which `section.NAME.variable` is set, in the order of their first lines."""
        parts = (key.removeprefix(f"{section}.").rpartition(".") for key in self._keys(section))
        return list(dict.fromkeys(name for name, _, last in parts if name and last in variables))

    def _keys(self, section: str) -> list[str]:
        return [key for key in self._values if key.startswith(f"{section}.")]

    def affecting(self, branch: str) -> list[Entry]:
        """The entries, less those of other branches, which each `git push -u` adds."""
        return [
            entry
            for entry in self.entries
            if not entry.key.startswith("branch.") or entry.key.startswith(f"branch.{branch}.")
        ]

    @property
    def reftable(self) -> bool:
        return self.get("extensions.refstorage") == "reftable"

    @property
    def shows_untracked(self) -> bool:
        return self.is_on("status.showuntrackedfiles", default=True)

    @property
    def follows_branch(self) -> bool:
        """Whether a file is included only on some branches."""
        return any(key.startswith("includeif.onbranch:") for key in self._values)

    @property
    def sources(self) -> set[str]:
        """The files that were read or would be. Relative to the root."""
        files = {
            *(entry.origin[5:] for entry in self.entries if entry.origin.startswith("file:")),
            *(_included_file(entry) for entry in self.entries if _INCLUDE.fullmatch(entry.key)),
            *("~/.gitconfig", f"{user_config_folder()}/git/config"),
            os.environ.get("GIT_CONFIG_GLOBAL", ""),
        }
        return set(map(os.path.expanduser, filter(None, files)))

    @property
    def files(self) -> set[str]:
        """The sources, and the user's rules."""
        user = os.path.join(user_config_folder(), "git")
        rules = {
            self.get("core.excludesfile", f"{user}/ignore"),
            self.get("core.attributesfile", f"{user}/attributes"),
        }
        return self.sources.union(map(os.path.expanduser, filter(None, rules)))


def _included_file(entry: Entry) -> str:
    folder = os.path.dirname(entry.origin.removeprefix("file:"))
    return os.path.join(folder, os.path.expanduser(entry.value)) if entry.value else ""


def user_config_folder() -> str:
    return os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")


def parse_config(listing: str) -> Config:
    """Parse `git config --list --null --show-scope --show-origin`."""
    fields, entries = listing.split("\0"), []
    for scope, origin, setting in zip(fields[::3], fields[1::3], fields[2::3], strict=False):
        key, has_value, value = setting.partition("\n")
        entries.append(Entry(scope, origin, key, value if has_value else "true"))
    return Config(entries)


async def read_config(git: Git, *source: str) -> Config:
    """Read the repo's configuration, or the file that the options in `source` name."""
    layout = ("--list", "--null", "--show-scope", "--show-origin")
    return parse_config(await git.read("config", *source, *layout))
