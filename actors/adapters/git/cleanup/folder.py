"""One walk over all of a work tree, for what git does not look at. It reads the disk."""

import os
import re
import time
from collections import Counter
from collections.abc import Set
from typing import NamedTuple

import attrs

from crook.actors.adapters.git.cleanup import ignored
from crook.actors.adapters.git.cleanup.ignored import Kind, Line

MAX_FILES = 2_000_000
WALK_DEADLINE = 60.0


class Obstacle(Exception):
    """Why the tree cannot be removed. Its text is one sentence for the user."""

    def __init__(self, reason: str, folder: str = "") -> None:
        super().__init__(reason)
        self.folder = folder  # Where a change may lift it, if that is not among the tree's files.


@attrs.frozen(kw_only=True)
class Contents:
    """A tree's ignored files. The numbers are hashes, which hold only within this process."""

    lines: list[Line]
    unlisted: int  # The files that no line had room for.
    # One for each that no tool would make again. A secret's follows its edits, and the logs or the
    # cache of one folder share one, since a server may be adding to them.
    marks: Set[int]
    stamp: int  # Of those, and of the folders that have generated files.


class _Place(NamedTuple):
    """A folder that is still to be walked."""

    path: str  # From the root, ending in a slash. Empty for the root.
    top: str = ""  # The ignored folder that it is, or is in.
    server_folder: str = ""  # The ignored folder of logs, or the cache, that it is or is in.
    is_generated: bool = False
    is_third_party: bool = False


class Walk:
    """`run` raises Obstacle if removing the tree would fail, or would take more than its files."""

    def __init__(self, root: str, ignored_paths: Set[str], submodules: Set[str]) -> None:
        """`ignored_paths` is as `git status --ignored=matching` gives them."""
        self._root = root
        self._ignored = ignored_paths
        self._submodules = submodules
        self._mounts: Set[str] = set()
        self._files = Counter[tuple[str, Kind]]()
        self._marks: set[int] = set()
        self._output_folders: set[str] = set()

    def run(self) -> Contents:
        deadline, seen, places = time.monotonic() + WALK_DEADLINE, 0, [_Place("")]
        self._mounts = _mount_points()
        try:
            device = os.stat(self._root).st_dev
            if not os.access(parent := os.path.dirname(self._root), os.W_OK):
                raise Obstacle(f"crook may not delete from {parent}.", parent)
        except OSError as error:
            raise Obstacle(f"the folder cannot be read: {error.strerror}.") from None
        while places:
            entries = self._list(place := places.pop(), device)
            seen += len(entries)
            if seen > MAX_FILES or time.monotonic() > deadline:
                raise Obstacle("the folder is too large for crook to check.")
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    places.append(self._enter(place, entry.name))
                else:
                    self._count(place, entry)
        lines, unlisted = ignored.summarise(Line(*key, n) for key, n in self._files.items())
        stamp = sum(self._marks) + sum(map(hash, self._output_folders))
        return Contents(lines=lines, unlisted=unlisted, marks=self._marks, stamp=stamp)

    def _list(self, place: _Place, device: int) -> list[os.DirEntry[str]]:
        name = place.path.rstrip("/")
        folder, shown = os.path.normpath(os.path.join(self._root, name)), name or "the folder"
        try:
            if os.stat(folder).st_dev != device or folder in self._mounts:
                raise Obstacle(f"{shown} is a mount.", folder)
            with os.scandir(folder) as listing:
                entries = list(listing)
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            raise Obstacle(f"{shown} cannot be read: {error.strerror}.", folder) from None
        if entries and name in self._submodules:
            raise Obstacle(f"git removes no work tree that has a submodule, like {name}.", folder)
        if name and _is_repo(folder, {entry.name for entry in entries}):
            raise Obstacle(f"{name} is a repo or a work tree of its own.", folder)
        if entries and not os.access(folder, os.W_OK):
            raise Obstacle(f"crook may not delete the files in {shown}.", folder)
        return entries

    def _enter(self, parent: _Place, name: str) -> _Place:
        path = f"{parent.path}{name}/"
        if not parent.top and path not in self._ignored:
            return _Place(path)
        names = [name] if parent.top else path.split("/")
        is_below_package = parent.top and parent.path.split("/")[-2] in ignored.DEPENDENCIES
        return _Place(
            path,
            top=parent.top or path,
            server_folder=parent.server_folder or (path if name in ignored.SERVER_FOLDERS else ""),
            is_generated=parent.is_generated or _any_generated(names),
            is_third_party=parent.is_third_party or bool(is_below_package),
        )

    def _count(self, place: _Place, entry: os.DirEntry[str]) -> None:
        path, name = place.path + entry.name, entry.name
        if not place.top and path not in self._ignored:
            return
        is_precious = not place.is_third_party and ignored.is_precious(name)
        is_generated = place.is_generated or ignored.is_generated(name, is_folder=False)
        if is_precious:
            self._marks.add(hash((path, _edit_stamp(entry) if ignored.is_secret(name) else None)))
        elif is_generated:
            self._output_folders.add(f"/{place.top or place.path}")
        else:
            own = f"{place.path}*.log" if ignored.is_log(name) else path
            self._marks.add(hash(place.server_folder or own))
        if is_precious:
            self._files[path, "precious"] += 1
        elif place.top:
            is_output = place.is_generated and _any_generated(place.top.split("/"))
            self._files[place.top, "generated" if is_output else "other"] += 1
        else:
            self._files[path, "generated" if is_generated else "other"] += 1


def _mount_points() -> set[str]:
    """Linux's list of them. It can mount a folder of the same disk, which `stat` does not show."""
    try:
        with open("/proc/self/mountinfo", "rb") as table:
            escaped = [line.split(b" ")[4] for line in table]
    except OSError:
        return set()
    octal = re.compile(rb"\\([0-7]{3})")
    return {os.fsdecode(octal.sub(lambda code: bytes([int(code[1], 8)]), one)) for one in escaped}


def _any_generated(folder_names: list[str]) -> bool:
    return any(ignored.is_generated(name, is_folder=True) for name in folder_names)


def _edit_stamp(entry: os.DirEntry[str]) -> tuple[int, int] | None:
    try:
        status = entry.stat(follow_symlinks=False)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def _is_repo(folder: str, names: Set[str]) -> bool:
    """Whether it is a work tree or a git directory. An empty `.git`, as uv leaves, is neither."""
    if {"HEAD", "objects", "refs"} <= names:
        return True
    if ".git" not in names:
        return False
    marker = os.path.join(folder, ".git")
    try:
        return bool(os.listdir(marker) if os.path.isdir(marker) else os.path.getsize(marker))
    except OSError:
        return True
