"""Temporary files for git to read. The temporary directory too may be on a mount that hangs."""

import contextlib
import os
import shutil
import tempfile
import threading
from collections.abc import AsyncIterator, Sequence

import trio

from crook.actors.adapters.git.runner import GitError
from crook.actors.support.threads import DiskTimeout, in_thread

WRITE_DEADLINE = 5.0
REMOVE_DEADLINE = 0.25  # It delays a cancellation. A thread that has begun finishes anyway.
KEY = "the temporary directory"


class _Scratch:
    """A temporary directory. Its methods run in threads, which may end in either order."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._directory: str | None = None
        self._removed = False

    def write(self, contents: Sequence[bytes]) -> list[str]:
        with self._lock:
            if self._removed:
                return []
            self._directory = tempfile.mkdtemp(prefix="crook-merge-")
            paths = [os.path.join(self._directory, str(n)) for n in range(len(contents))]
            for path, content in zip(paths, contents, strict=True):
                with open(path, "wb") as file:
                    file.write(content)
            return paths

    def remove(self) -> None:
        with self._lock:
            self._removed = True
            if self._directory:
                shutil.rmtree(self._directory, ignore_errors=True)


@contextlib.asynccontextmanager
async def scratch_files(contents: Sequence[bytes]) -> AsyncIterator[list[str]]:
    """The paths of files with these contents, which last for the block. Raises GitError."""
    scratch = _Scratch()
    try:
        try:
            paths = await in_thread(lambda: scratch.write(contents), key=KEY, within=WRITE_DEADLINE)
        except OSError as error:
            raise GitError(f"crook cannot write a temporary file: {error.strerror}.") from None
        yield paths
    finally:
        with trio.CancelScope(shield=True), contextlib.suppress(DiskTimeout):
            await in_thread(scratch.remove, key=KEY, within=REMOVE_DEADLINE)
