"""Copying files between two work trees. Everything here blocks.

Paths are opened one folder at a time with no link followed, because either tree may hold a link
that leads anywhere.
"""

import contextlib
import os
import stat
import threading
from collections.abc import Iterable, Iterator, Sequence

import attrs

from crook.actors.services.tasks.task import StepFailed
from crook.actors.support.paths import relative

MAX_FILES = 20_000
MAX_BYTES = 1024**3
CHUNK = 1024 * 1024
UNFINISHED = ".crook-copying"  # So that half a file never has the real name.
LEADS_OUT = "a link that leads out of the tree"
_FOLDER = os.O_RDONLY | os.O_DIRECTORY


class _Skipped(Exception):
    """A path is left out on purpose. Its text says what the path is."""


@attrs.define
class Copied:
    """What became of each path. One that the target had already is in none of these."""

    made: list[str] = attrs.Factory(list)
    skipped: dict[str, str] = attrs.Factory(dict)  # With what it is.
    failed: dict[str, str] = attrs.Factory(dict)  # With the system's reason.


def copy_files(source: str, target: str, paths: Sequence[str], stop: threading.Event) -> Copied:
    """Copy with modes, and overwrite nothing. Raises StepFailed, before any copy, if too much."""
    if len(paths) > MAX_FILES or sum(_size(source, path) for path in paths) > MAX_BYTES:
        raise StepFailed(
            f".worktreeinclude names over {MAX_FILES:,} files or {MAX_BYTES // 1024**3} GB, "
            "so nothing was copied. Install such things with a set-up command."
        )
    copied = Copied()
    for path in paths:
        if stop.is_set():
            break
        try:
            _copy(source, target, path, stop)
            copied.made.append(path)
        except (FileExistsError, FileNotFoundError):  # The latter has been deleted meanwhile.
            pass
        except _Skipped as what:
            copied.skipped[path] = str(what)
        except OSError as error:
            copied.failed[path] = error.strerror or str(error)
    # Where a link leads can depend on the others, so these are checked once all are there.
    astray = [path for path in copied.made if _leads_out(target, path)]
    take_back(target, copied, astray, LEADS_OUT)
    return copied


def take_back(target: str, copied: Copied, paths: Iterable[str], what: str) -> None:
    """Delete those of these paths that were copied, and count them as skipped."""
    unwanted = set(paths).intersection(copied.made)
    for path in sorted(unwanted):
        os.unlink(os.path.join(target, path))
        copied.skipped[path] = what
    copied.made = [path for path in copied.made if path not in unwanted]


def _size(root: str, path: str) -> int:
    try:
        return os.lstat(os.path.join(root, path)).st_size
    except OSError:
        return 0


def _leads_out(root: str, path: str) -> bool:
    link = os.path.join(root, path)
    return os.path.islink(link) and relative(os.path.realpath(link), os.path.realpath(root)) is None


def _copy(source: str, target: str, path: str, stop: threading.Event) -> None:
    *folders, name = path.split("/")
    if not name:
        raise _Skipped("a repo of its own")
    with _both_folders(source, target, folders) as (here, there):
        with contextlib.suppress(FileNotFoundError):
            os.lstat(name, dir_fd=there)
            raise FileExistsError
        mode = os.lstat(name, dir_fd=here).st_mode
        if stat.S_ISLNK(mode):
            if _leads_out(source, path):
                raise _Skipped(LEADS_OUT)
            os.symlink(os.readlink(name, dir_fd=here), name, dir_fd=there)
        elif stat.S_ISREG(mode):
            _copy_contents(here, there, name, stop)
        else:
            raise _Skipped("not a plain file")


@contextlib.contextmanager
def _both_folders(source: str, target: str, folders: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Open the same folder in both trees. In the target it is made, with the source's modes."""
    with contextlib.ExitStack() as stack:

        def enter(name: str, parent: int | None) -> int:
            if parent is not None and not stat.S_ISDIR(os.lstat(name, dir_fd=parent).st_mode):
                raise _Skipped("its folder is a link or a file")
            opened = os.open(
                name, _FOLDER | (0 if parent is None else os.O_NOFOLLOW), dir_fd=parent
            )
            stack.callback(os.close, opened)
            return opened

        here, there = enter(source, None), enter(target, None)
        for name in folders:
            here = enter(name, here)
            with contextlib.suppress(FileExistsError):
                os.mkdir(name, os.fstat(here).st_mode & 0o777 | 0o700, dir_fd=there)
            there = enter(name, there)
        yield here, there


def _copy_contents(here: int, there: int, name: str, stop: threading.Event) -> None:
    scratch = f"{UNFINISHED}-{threading.get_ident()}"
    with open(os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=here), "rb") as old:
        facts = os.fstat(old.fileno())
        created = os.open(scratch, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=there)
        try:
            with open(created, "wb") as new:
                while new.tell() < facts.st_size and (chunk := old.read(CHUNK)):
                    if stop.is_set():
                        raise _Skipped("cancelled")
                    new.write(chunk)
                os.fchmod(created, facts.st_mode & 0o777)
            os.rename(scratch, name, src_dir_fd=there, dst_dir_fd=there)
        except BaseException:
            os.unlink(scratch, dir_fd=there)
            raise
