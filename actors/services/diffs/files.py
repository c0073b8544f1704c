"""Reading a work tree's files, and nothing else. Run these in a thread."""

import codecs
import contextlib
import os
import stat
from collections.abc import Iterator

from crook.actors.adapters.git.location import Location
from crook.actors.adapters.git.reader import printable
from crook.actors.services.diffs.patches import BINARY, TRUNCATED
from crook.actors.support.paths import relative

MAX_UNTRACKED = 64 * 1024
MAX_EXPANDED = 4 * 1024 * 1024


class OutsideTree(Exception):
    """The path leads out of the work tree, or into git's own directory."""


class NotText(Exception):
    """The file is not UTF-8 text, or is too large to show."""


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


def _read_regular(parent: int, name: str, limit: int) -> bytes:
    """Read up to one byte over `limit`. Raises OSError for anything but a regular file."""
    descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent)
    try:
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            raise FileNotFoundError(name)
        with open(descriptor, "rb", closefd=False) as file:
            return file.read(limit + 1)
    finally:
        os.close(descriptor)


def _lines(text: str) -> list[str]:
    """Split text as git does: only a line feed ends a line."""
    return text.removesuffix("\n").split("\n") if text else []


def untracked_diff(root: str, path: str, limit: int) -> tuple[str, int, bool]:
    """Make a new file's diff. Returns it, its added lines, and whether it was cut.

    A link shows its target's name.
    """
    limit = min(limit, MAX_UNTRACKED)
    try:
        with _parent_of(root, path) as (parent, name):
            if stat.S_ISLNK(os.lstat(name, dir_fd=parent).st_mode):
                content = os.fsencode(os.readlink(name, dir_fd=parent))
            else:
                content = _read_regular(parent, name, limit)
    except OSError:  # Gone since the status, or a nested repo.
        return "", 0, False
    cut = len(content) > limit
    try:  # The cut may fall inside a character.
        text = codecs.getincrementaldecoder("utf-8")().decode(content[:limit], final=not cut)
    except UnicodeDecodeError:
        return BINARY, 0, False
    if "\0" in text:
        return BINARY, 0, False
    added = [f"+{line}" for line in _lines(text)]
    head = ["--- /dev/null", f"+++ b/{printable(path)}".replace("\n", "\\n")]
    return "\n".join([*head, *added, *([TRUNCATED] if cut else [])]), len(added), cut


def read_lines(location: Location, path: str) -> list[str]:
    """Read a file of the work tree.

    Raises OutsideTree, NotText, or OSError if it is missing or not a file.
    """
    if not path or "\0" in path or os.path.isabs(path):
        raise OutsideTree
    real = os.path.realpath(os.path.join(location.root, path))
    inside = relative(real, location.root)
    private = (os.path.realpath(location.git_dir), os.path.realpath(location.common_dir))
    if (
        inside is None
        or ".git" in inside.lower().split("/")
        or any(relative(real, directory) is not None for directory in private)
    ):
        raise OutsideTree
    with _parent_of(location.root, inside or ".") as (parent, name):
        content = _read_regular(parent, name, MAX_EXPANDED)
    if len(content) > MAX_EXPANDED or b"\0" in content:
        raise NotText
    try:
        return _lines(content.decode())
    except UnicodeDecodeError:
        raise NotText from None
