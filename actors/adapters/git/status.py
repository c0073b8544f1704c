"""`git status`, whole or for a few paths."""

from collections.abc import Collection
from typing import NamedTuple

import attrs
import trio

from crook.actors.adapters.git.runner import Git

UNTRACKED = "??"
IGNORED = "!!"
UNMERGED = frozenset({"DD", "AU", "UD", "UA", "DU", "AA", "UU"})
# To look inside a submodule, git would run there under a config that crook has not neutralised.
SUBMODULES = "--ignore-submodules=dirty"
# An install before its .gitignore makes 100,000 changes, which would hold up the event loop.
MANY_CHANGES = 2000


class Change(NamedTuple):
    """One changed or untracked path."""

    code: str  # The two letters of the porcelain format.
    path: str  # From the root. A nested repo's ends in a slash.
    old_path: str = ""


@attrs.frozen(kw_only=True)
class TreeStatus:
    """A work tree's changes, and the paths that git ignores."""

    changes: tuple[Change, ...] = ()
    ignored: frozenset[str] = frozenset()  # A directory's ends in a slash.

    def can_update(self, paths: Collection[str]) -> bool:
        """Whether a status of these paths alone is enough to bring this one up to date.

        Not if a rename may be involved: git pairs its two names only when it looks at both.
        """
        within = _prefixes(paths)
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
        within = _prefixes(paths)
        kept = (change for change in self.changes if not f"{change.path}/".startswith(within))
        return TreeStatus(
            changes=tuple(dict.fromkeys((*kept, *fresh.changes))),
            ignored=self.ignored | fresh.ignored if fresh.ignored else self.ignored,
        )


def _prefixes(paths: Collection[str]) -> tuple[str, ...]:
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
    return TreeStatus(changes=tuple(changes), ignored=frozenset(ignored))


async def read_status(git: Git, paths: Collection[str] = ()) -> TreeStatus:
    """Read the status of these paths, or of the whole tree."""
    # "matching" names an ignored directory without entering it.
    options = ("--porcelain=v1", "-z", "--untracked-files=all", "--ignored=matching", SUBMODULES)
    listing = await git.read("status", *options, "--", *paths)
    if listing.count("\0") < MANY_CHANGES:
        return parse_status(listing)
    return await trio.to_thread.run_sync(parse_status, listing, abandon_on_cancel=True)


async def merge_status(before: TreeStatus, paths: Collection[str], fresh: TreeStatus) -> TreeStatus:
    """Bring a status up to date for these paths, in a thread if it is large."""
    if len(before.changes) + len(fresh.changes) < MANY_CHANGES:
        return before.updated(paths, fresh)
    return await trio.to_thread.run_sync(before.updated, paths, fresh, abandon_on_cancel=True)
