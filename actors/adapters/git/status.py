"""What `git status` says of a work tree, and which paths can change that. No I/O."""

import os
from collections.abc import Collection, Mapping, Set
from typing import NamedTuple

import attrs

from crook.actors.adapters.git.repo import OpenRepo

UNTRACKED = "??"
IGNORED = "!!"
UNMERGED = frozenset({"DD", "AU", "UD", "UA", "DU", "AA", "UU"})
# To look inside a submodule, git would run there under a config that crook has not neutralised.
SUBMODULES = "--ignore-submodules=dirty"


class Change(NamedTuple):
    """One changed or untracked path."""

    code: str  # The two letters of the porcelain format.
    path: str  # From the root. A nested repo's ends in a slash.
    old_path: str = ""


class Submodule(NamedTuple):
    """A submodule whose files count, read as a repo of its own."""

    repo: OpenRepo
    status: "TreeStatus"


@attrs.frozen(kw_only=True)
class Tracked:
    """The paths that count where untracked files are hidden."""

    directories: Set[str]
    files: Set[str] | None  # None if they are too many to keep.

    def may_include(self, path: str, *, is_directory: bool) -> bool:
        if path in self.directories:
            return True
        if self.files is None:
            return not is_directory and os.path.dirname(path) in self.directories
        return path in self.files


@attrs.frozen(kw_only=True)
class TreeStatus:
    """A work tree's changes, and what git passed over to find them."""

    changes: tuple[Change, ...] = ()
    ignored: frozenset[str] = frozenset()  # A directory's ends in a slash.
    nested: frozenset[str] = frozenset()  # Untracked repos, which git does not enter.
    own_trees: frozenset[str] = frozenset()  # Those of them that are this repo's work trees.
    gitlinks: frozenset[str] = frozenset()  # Submodules, whether or not their files count.
    submodules: Mapping[str, Submodule] = attrs.Factory(dict)
    tracked: Tracked | None = None  # Only where untracked files are hidden.

    @property
    def unmerged(self) -> int:
        """How many paths have conflicts in the index."""
        return sum(change.code in UNMERGED for change in self.changes)

    def enters_the_same(self, other: "TreeStatus") -> bool:
        """Whether it is sure that the same directories count for both."""
        mine, theirs = (
            (one.ignored, one.nested, one.own_trees, one.gitlinks, one.tracked)
            for one in (self, other)
        )
        return mine == theirs and not (self.submodules or other.submodules)

    def may_count(self, path: str, *, is_directory: bool) -> bool:
        """Whether a change at this path can change the status."""
        if owner := self._repo_around(path):
            inner = self.submodules.get(owner)
            inside = path[len(owner) + 1 :]
            return inner is not None and inner.status.may_count(inside, is_directory=is_directory)
        if self.tracked:
            return self.tracked.may_include(path, is_directory=is_directory)
        name = f"{path}/" if is_directory else path
        return name not in self.ignored and f"{os.path.dirname(path)}/" not in self.ignored

    def enters(self, directory: str) -> bool:
        """Whether git looks at the files in a directory."""
        if owner := self._repo_around(f"{directory}/"):
            inner = self.submodules.get(owner)
            return inner is not None and inner.status.enters(directory[len(owner) + 1 :])
        return self.may_count(directory, is_directory=True)

    def pathspec(self, paths: Collection[str]) -> set[str]:
        """What to ask git about after these paths have changed: it knows a submodule as a whole."""
        return {self._repo_around(path) or path for path in paths}

    def _repo_around(self, path: str) -> str:
        """The submodule or nested repo that a path is inside. Empty if there is none."""
        while (self.gitlinks or self.nested) and (path := path.rpartition("/")[0]):
            if path in self.gitlinks or path in self.nested:
                return path
        return ""

    def can_update(self, paths: Collection[str]) -> bool:
        """Whether a status of these paths alone is enough to bring this one up to date.

        Not if a rename may be involved: git pairs its two names only when it looks at both.
        """
        within = prefixes(paths)
        return not any(
            change.code == " A"  # Intent to add: any deletion may turn it into a rename.
            or change.code[1:] == "R"
            or f"{change.path}/".startswith(within)
            or f"{change.old_path}/".startswith(within)
            for change in self.changes
            if change.old_path or change.code == " A"
        )

    def updated(self, paths: Collection[str], fresh: "TreeStatus") -> "TreeStatus":
        """A copy with everything at or under `paths` replaced by what was just read for them."""
        within = prefixes(paths)

        def is_kept(path: str) -> bool:
            return not f"{path}/".startswith(within)

        kept = (change for change in self.changes if is_kept(change.path))
        submodules = {path: inner for path, inner in self.submodules.items() if is_kept(path)}
        return attrs.evolve(
            self,
            changes=tuple(dict.fromkeys((*kept, *fresh.changes))),
            ignored=fresh.ignored.union(filter(is_kept, self.ignored)),
            nested=fresh.nested.union(filter(is_kept, self.nested)),
            own_trees=fresh.own_trees.union(filter(is_kept, self.own_trees)),
            submodules={**submodules, **fresh.submodules},
        )


def prefixes(paths: Collection[str]) -> tuple[str, ...]:
    """What `f"{path}/"` starts with if `path` is at or under one of these."""
    return tuple(f"{path}/" for path in paths)


def parse_status(listing: str) -> TreeStatus:
    """Parse `git status --porcelain=v1 -z`."""
    changes, ignored = [], set()
    fields = iter(listing.split("\0"))
    for field in fields:
        code, path = field[:2], field[3:]
        if code == IGNORED:
            ignored.add(path)
        elif path:
            changes.append(Change(code, path, next(fields, "") if {"R", "C"} & set(code) else ""))
    nested = frozenset(change.path[:-1] for change in changes if change.path.endswith("/"))
    return TreeStatus(changes=tuple(changes), ignored=frozenset(ignored), nested=nested)
