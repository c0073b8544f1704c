"""Which directories may be listed: those under home, and those beside an open workspace."""

import contextlib
import os
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Literal, NamedTuple

import attrs
import trio

from crook.actors.adapters.git.reader import printable
from crook.actors.adapters.herdr.groups import checkout_of
from crook.actors.adapters.herdr.snapshot import text
from crook.actors.support.errors import Invalid
from crook.actors.support.json_objects import Json
from crook.actors.support.paths import lineage, relative
from crook.actors.support.shapes import shape
from crook.actors.support.threads import in_thread

LOOKUP_DEADLINE = 1.5


class CannotBrowse(Exception):
    """The directory is outside the roots, or may not be read."""


class NoDirectory(LookupError):
    """Inside the roots, there is no directory at that path."""


class NoRoots(Exception):
    """There is no home directory, and no open workspace gives a root."""


@shape
class BrowseRoot:
    """A directory that may be listed, with all below it."""

    path: str
    label: str
    kind: Literal["home", "project"]


class Workspace(NamedTuple):
    """Where an open workspace is."""

    id: str
    directory: str
    repo_root: str  # Empty unless Herdr knows it as a work tree.


@attrs.frozen(kw_only=True)
class Boundary:
    """The roots and the open workspaces at one moment. All its paths have their links resolved."""

    roots: list[BrowseRoot]
    workspace_at: Mapping[str, str]

    def contains(self, resolved: str) -> bool:
        return any(_is_under(resolved, root.path) for root in self.roots)

    def resolve(self, path: str) -> str:
        """Where a path leads. Raises Invalid or CannotBrowse. Reads the disk.

        Whether it exists is not asked, so that the answer tells nothing of what is outside.
        """
        if not os.path.isabs(path) or "\0" in path:
            raise Invalid("path must be absolute.")
        resolved = os.path.realpath(path)
        # At a loop of links, realpath gives up and leaves the rest of the path as it was.
        if not self.contains(resolved) or os.path.realpath(resolved) != resolved:
            raise CannotBrowse("That path is outside the directories that may be listed.")
        return resolved


def _is_under(path: str, directory: str) -> bool:
    return relative(path, directory) is not None


def is_utf8(path: str) -> bool:
    """Whether a client could send this path back, and Herdr open it."""
    return printable(path) == path


def open_workspaces(snapshots: Iterable[Json]) -> list[Workspace]:
    """Each workspace with its work tree, or else with its first pane's directory."""
    found = []
    for snapshot in snapshots:
        cwds = {text(pane, "workspace_id"): text(pane, "cwd") for pane in snapshot["panes"][::-1]}
        for record in snapshot["workspaces"]:
            tree, id_ = checkout_of(record), text(record, "workspace_id")
            directory = text(tree, "checkout_path") or cwds.get(id_, "")
            found.append(Workspace(id_, directory, text(tree, "repo_root")))
    return found


def choose_roots(home: str, projects: Iterable[str], *, has_home: bool) -> list[BrowseRoot]:
    """Home, then each project's parent that no other root covers.

    No directory above home is a root, since it would hold every user's. Nor is `/`.
    """
    roots = [BrowseRoot(path=home, label="Home", kind="home")] if has_home and home != "/" else []
    above = {*lineage(home)[1:], "/"}
    for parent in sorted(set(map(os.path.dirname, projects)) - above):
        if not any(_is_under(parent, root.path) for root in roots):
            roots.append(BrowseRoot(path=parent, label=os.path.basename(parent), kind="project"))
    return roots


async def find_boundary(home: str, workspaces: list[Workspace]) -> Boundary:
    """A directory that is gone or on a hung mount counts for nothing. Raises NoRoots."""
    projects = {path for one in workspaces for path in (one.directory, one.repo_root)}
    real: dict[str, str] = {}

    async def look_up(path: str) -> None:
        with contextlib.suppress(OSError, ValueError):
            resolve = partial(os.path.realpath, path, strict=True)
            if is_utf8(found := await in_thread(resolve, key=path, within=LOOKUP_DEADLINE)):
                real[path] = found

    async with trio.open_nursery() as nursery:
        for path in filter(os.path.isabs, {home, *projects}):
            nursery.start_soon(look_up, path)
    found = [real[path] for path in projects if path in real]
    if not (roots := choose_roots(real.get(home, home), found, has_home=home in real)):
        raise NoRoots("There is no home directory or open workspace to start from.")
    opened = {real[one.directory]: one.id for one in workspaces[::-1] if one.directory in real}
    return Boundary(roots=roots, workspace_at=opened)
