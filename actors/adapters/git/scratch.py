"""Temporary files for git to read. The temporary directory too may be on a mount that hangs."""

import contextlib
import fcntl
import glob
import os
import shutil
import tempfile
import threading
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from typing import TypeVar

import trio

from crook.actors.adapters.git.runner import GitError
from crook.actors.support.threads import DiskTimeout, in_thread

T = TypeVar("T")

WRITE_DEADLINE = 5.0
REMOVE_DEADLINE = 0.25  # It delays a cancellation. A thread that has begun finishes anyway.
KEY = "the temporary directory"
PREFIX = "crook-scratch-"


class _Scratch:
    """A temporary directory. Its methods run in threads, which may end in either order.

    It is locked before anything is put in it, to tell it from one that a killed daemon has left.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._directory: str | None = None
        self._descriptor: int | None = None
        self._removed = False

    @property
    def is_made(self) -> bool:
        return self._directory is not None

    def make(self) -> str:
        with self._lock:
            if self._removed:
                raise FileNotFoundError
            self._directory = tempfile.mkdtemp(prefix=PREFIX)
            self._descriptor = os.open(self._directory, os.O_RDONLY)
            with contextlib.suppress(OSError):  # Where nobody can lock, nobody sweeps.
                fcntl.flock(self._descriptor, fcntl.LOCK_EX)
            return self._directory

    def change(self, write: Callable[[], T]) -> T:
        with self._lock:
            if self._removed:
                raise FileNotFoundError
            return write()

    def remove(self) -> None:
        with self._lock:
            self._removed = True
            if self._directory:
                shutil.rmtree(self._directory, ignore_errors=True)
            if self._descriptor is not None:
                os.close(self._descriptor)


class ScratchDirectory:
    """A temporary directory to put files in."""

    def __init__(self, scratch: _Scratch, path: str) -> None:
        self._scratch = scratch
        self.path = path

    async def write(self, files: Mapping[str, bytes]) -> None:
        """Write these files, by their paths from here, with their folders. Raises GitError."""

        def write_all() -> None:
            for name, content in files.items():
                path = os.path.join(self.path, name)
                os.makedirs(os.path.dirname(path), exist_ok=True)
                with open(path, "wb") as file:
                    file.write(content)

        await _on_disk(lambda: self._scratch.change(write_all))

    async def size(self) -> int:
        """The bytes in all its files. Raises GitError."""

        def add_up() -> int:
            found = (f"{top}/{name}" for top, _, names in os.walk(self.path) for name in names)
            return sum(map(os.path.getsize, found))

        return await _on_disk(add_up)


async def remove_abandoned() -> None:
    """Remove the directories that a killed daemon has left, with their copies of users' files."""
    with contextlib.suppress(OSError):
        await in_thread(_remove_abandoned, key=KEY, within=WRITE_DEADLINE)


def _remove_abandoned() -> None:
    for path in glob.glob(os.path.join(glob.escape(tempfile.gettempdir()), f"{PREFIX}*")):
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            stack.callback(os.close, descriptor)
            if os.fstat(descriptor).st_uid == os.getuid() and os.listdir(descriptor):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(path)


async def _on_disk(write: Callable[[], T]) -> T:
    try:
        return await in_thread(write, key=KEY, within=WRITE_DEADLINE)
    except OSError as error:
        raise GitError(f"crook cannot write a temporary file: {error.strerror}.") from None


@contextlib.asynccontextmanager
async def scratch_directory() -> AsyncIterator[ScratchDirectory]:
    """An empty directory, which lasts for the block. Raises GitError."""
    scratch = _Scratch()
    try:
        yield ScratchDirectory(scratch, await _on_disk(scratch.make))
    finally:
        # With a key of its own it has a thread at once. In a queue it could miss its deadline.
        key = scratch if scratch.is_made else KEY
        with trio.CancelScope(shield=True), contextlib.suppress(DiskTimeout):
            await in_thread(scratch.remove, key=key, within=REMOVE_DEADLINE)


@contextlib.asynccontextmanager
async def scratch_files(contents: Sequence[bytes]) -> AsyncIterator[list[str]]:
    """The paths of files with these contents, which last for the block. Raises GitError."""
    async with scratch_directory() as directory:
        files = {str(number): content for number, content in enumerate(contents)}
        await directory.write(files)
        yield [os.path.join(directory.path, name) for name in files]
