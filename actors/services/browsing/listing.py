"""The directories inside one. No file is named or opened."""

import contextlib
import itertools
import os
from functools import partial
from typing import NamedTuple

import trio

from crook.actors.services.browsing.roots import (
    Boundary,
    BrowseRoot,
    CannotBrowse,
    NoDirectory,
    is_utf8,
)
from crook.actors.support.shapes import OMITTED, Omittable, omit_empty, shape
from crook.actors.support.threads import DiskTimeout, in_thread

MAX_ENTRIES = 500
MAX_SCANNED = 200_000  # Names of any kind.
MAX_INSPECTED = 2000  # Directories, and links that may lead to one.
INSPECTED_AT_ONCE = 8
# With the look-up of the roots, these stay inside the 8 s that gothalo's app waits.
SCAN_DEADLINE, INSPECTION_DEADLINE = 2.5, 2.0


@shape
class BrowseEntry:
    """A directory, or a link to one inside the roots. With `is_repo`, it holds a `.git`."""

    name: str
    path: str
    is_repo: bool
    is_symlink: bool
    open_workspace_id: Omittable[str] = OMITTED


@shape
class BrowseListing:
    """The directories in `path`, by name. `parent` is empty at a root.

    With `truncated` there are more than `limit`, or some could not be looked at.
    """

    path: str
    parent: str
    is_repo: bool
    open_workspace_id: Omittable[str] = OMITTED
    roots: list[BrowseRoot]
    entries: list[BrowseEntry]
    truncated: bool
    limit: int = MAX_ENTRIES


class _Child(NamedTuple):
    name: str
    is_link: bool


class _Scan(NamedTuple):
    directory: str
    is_repo: bool
    children: list[_Child]
    is_cut: bool


class _Target(NamedTuple):
    directory: str
    is_repo: bool


async def list_directory(boundary: Boundary, path: str, *, hidden: bool) -> BrowseListing:
    """List `path`, or else the first root.

    Raises Invalid, CannotBrowse, NoDirectory or DiskTimeout.
    """
    path = path or boundary.roots[0].path
    read = partial(_scan, boundary, path, hidden=hidden)
    scan = await in_thread(read, key=path, within=SCAN_DEADLINE)
    targets = await _inspect_all(boundary, scan)
    entries = []
    for child in scan.children:
        own = os.path.join(scan.directory, child.name)
        # The scan alone shows that a hung mount is a directory. Of a link it shows nothing.
        if target := targets.get(child, None if child.is_link else _Target(own, is_repo=False)):
            entries.append(
                BrowseEntry(
                    name=child.name,
                    path=own,
                    is_repo=target.is_repo,
                    is_symlink=child.is_link,
                    open_workspace_id=omit_empty(boundary.workspace_at.get(target.directory, "")),
                )
            )
    lacks_links = any(child.is_link and child not in targets for child in scan.children)
    parent = os.path.dirname(scan.directory)
    return BrowseListing(
        path=scan.directory,
        parent=parent if boundary.contains(parent) else "",
        is_repo=scan.is_repo,
        open_workspace_id=omit_empty(boundary.workspace_at.get(scan.directory, "")),
        roots=boundary.roots,
        entries=entries[:MAX_ENTRIES],
        truncated=scan.is_cut or lacks_links or len(entries) > MAX_ENTRIES,
    )


def _scan(boundary: Boundary, path: str, *, hidden: bool) -> _Scan:
    """Read the directory alone, and touch nothing in it but `.git`. Reads the disk."""
    directory = boundary.resolve(path)
    try:
        with os.scandir(directory) as found:
            children = sorted(
                _Child(entry.name, entry.is_symlink())
                for entry in itertools.islice(found, MAX_SCANNED)
                if (entry.is_symlink() or entry.is_dir(follow_symlinks=False))
                and (hidden or not entry.name.startswith("."))
                and is_utf8(entry.name)
            )
            has_more = next(found, None) is not None
    except PermissionError:
        raise CannotBrowse("That directory may not be read.") from None
    except OSError as error:
        raise NoDirectory(f"That cannot be listed: {error.strerror}.") from None
    # Nothing past the directory that fills the listing can be in it.
    places = [at for at, child in enumerate(children[:MAX_INSPECTED]) if not child.is_link]
    wanted = places[MAX_ENTRIES] if len(places) > MAX_ENTRIES else MAX_INSPECTED
    is_cut = has_more or len(children) > wanted
    return _Scan(directory, _is_repo(directory), children[:wanted], is_cut)


async def _inspect_all(boundary: Boundary, scan: _Scan) -> dict[_Child, _Target | None]:
    """Where each child leads, for those that answer in time. Any one may be a hung mount."""
    targets: dict[_Child, _Target | None] = {}
    waiting = iter(scan.children)

    async def work() -> None:
        for child in waiting:
            path = os.path.join(scan.directory, child.name)
            with contextlib.suppress(DiskTimeout):
                read = partial(_inspect, boundary, path)
                targets[child] = await in_thread(read, key=path, within=INSPECTION_DEADLINE / 2)

    with trio.move_on_after(INSPECTION_DEADLINE):
        async with trio.open_nursery() as nursery:
            for _ in range(INSPECTED_AT_ONCE):
                nursery.start_soon(work)
    return targets


def _inspect(boundary: Boundary, path: str) -> _Target | None:
    """None unless it leads to a directory inside the roots. Reads the disk."""
    with contextlib.suppress(CannotBrowse, OSError):
        if os.path.isdir(path) and is_utf8(directory := boundary.resolve(path)):
            return _Target(directory, _is_repo(directory))
    return None


def _is_repo(directory: str) -> bool:
    return os.path.exists(os.path.join(directory, ".git"))
