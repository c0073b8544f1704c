"""Reading a work tree's files, and nothing else. Run these in a thread."""

import contextlib
import os
import stat
from collections.abc import Iterator

from crook.actors.adapters.git.location import Location
from crook.actors.services.diffs.patches import real_path
from crook.actors.support.errors import Invalid
from crook.actors.support.paths import relative


class OutsideTree(Invalid):
    """The path leads out of the work tree, or into git's own directory."""

    def __init__(self) -> None:
        super().__init__("The path must lead to a file of the work tree.")


def check_form(path: str) -> None:
    """Raise OutsideTree unless this could be a path from a work tree's root."""
    if not path or "\0" in path or os.path.isabs(path):
        raise OutsideTree


def check_place(location: Location, path: str) -> None:
    """Raise OutsideTree if a normalised path is outside the work tree, or in a git directory."""
    parts = path.lower().split("/")
    full = os.path.join(location.root, path)
    own = (os.path.realpath(location.git_dir), os.path.realpath(location.common_dir))
    if ".." in parts or ".git" in parts or any(relative(full, one) is not None for one in own):
        raise OutsideTree


def follow_links(root: str, shown: str) -> str:
    """Where a path that a client sent leads, from the root. Raises OutsideTree."""
    path = shown if os.path.lexists(os.path.join(root, shown)) else real_path(shown)
    inside = relative(os.path.realpath(os.path.join(root, path)), root)
    if inside is None:
        raise OutsideTree
    return inside


def first_nested_repo(root: str, path: str) -> str:
    """The outermost directory that has a `.git`, of a path and those above it. Empty if none."""
    parts = path.split("/") if path else []
    for depth in range(1, len(parts) + 1):
        directory = "/".join(parts[:depth])
        full = os.path.join(root, directory)
        if os.path.islink(full) or not os.path.isdir(full):
            break
        if os.path.lexists(os.path.join(full, ".git")):
            return directory
    return ""


@contextlib.contextmanager
def _parent_of(root: str, path: str) -> Iterator[tuple[int, str]]:
    """Open a path's directory, and give its descriptor and the file's name.

    Each directory on the way is opened without following links, so none can be swapped for one.
    """
    *directories, name = path.split("/")
    descriptor = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for directory in directories:
            inner = os.open(
                directory, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=descriptor
            )
            os.close(descriptor)
            descriptor = inner
        yield descriptor, name
    finally:
        os.close(descriptor)


def read_regular(root: str, path: str, limit: int) -> bytes | None:
    """Read up to `limit` bytes of a regular file, through no link. None if there is none."""
    with contextlib.suppress(OSError), _parent_of(root, path) as (parent, name):
        descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent)
        try:
            if stat.S_ISREG(os.fstat(descriptor).st_mode):
                with open(descriptor, "rb", closefd=False) as file:
                    return file.read(limit)
        finally:
            os.close(descriptor)
    return None
