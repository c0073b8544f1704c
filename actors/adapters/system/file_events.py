"""Hints of where whole trees have changed, from watchfiles: FSEvents on macOS, inotify on Linux.

A hint may never come. FSEvents says nothing of a write until the file is closed, nor of a root's
parent that is renamed, and watchfiles discards the system's notice that events were dropped.

watchfiles runs in a child process, because it holds the GIL while it looks up a root and while it
stops, so a hung mount would freeze the daemon. It cannot add a root to a running stream. A new set
of roots therefore gets a new child, and the old one goes on until the two have overlapped.
"""

import contextlib
import math
import os
import resource
import subprocess
import sys
import unicodedata
from collections.abc import Sequence, Set

import attrs
import structlog
import trio

from crook.actors.support.backoff import backoff

log = structlog.get_logger()

COMMAND = (sys.executable, "-P", "-m", f"{__name__}_child")
START_DEADLINE = 20.0
OVERLAP = 1.0  # For events that were on their way to the old child as the new one began.
FIRST_RETRY, LAST_RETRY = 1.0, 300.0
MAX_ROOTS = 256
# With more roots than a tenth of the descriptor limit, FSEvents closes descriptors at random.
DESCRIPTORS_PER_ROOT = 16
READ_SIZE = 65536


@attrs.frozen
class Root:
    """The top of a tree. A directory that replaces it under the same name is another root."""

    real_path: str
    identity: tuple[int, int]


def folded(real_path: str) -> str:
    """One spelling for all that a Mac takes as the same path. Events use the disk's own."""
    return unicodedata.normalize("NFD", real_path).casefold()


def max_roots() -> int:
    return min(MAX_ROOTS, resource.getrlimit(resource.RLIMIT_NOFILE)[0] // DESCRIPTORS_PER_ROOT)


@attrs.define(eq=False)
class _Child:
    """One process, and the end of the pipe that it writes to."""

    roots: Set[Root]
    process: trio.Process
    pipe: int
    deadline: float  # By which it must be listening, or at which it is ended once replaced.
    is_listening: bool = False
    has_ended: bool = False
    failure: str = ""
    _partial: bytes = b""

    def read(self) -> set[str]:
        """The directories that it has named since the last call."""
        try:
            data = os.read(self.pipe, READ_SIZE)
        except BlockingIOError:
            return set()
        self.has_ended = not data
        *records, self._partial = (self._partial + data).split(b"\0")
        directories = set()
        for record in map(os.fsdecode, records):
            if record.startswith("/"):
                directories.add(folded(record))
            elif record:
                self.failure = record
            else:
                self.is_listening = True
        return directories


class FileEvents:
    """Keeps a child listening under a set of roots. One task calls all of its methods, in turn."""

    def __init__(self, command: Sequence[str] = COMMAND) -> None:
        self._command = command
        self._starting: _Child | None = None
        self._current: _Child | None = None
        self._replaced: _Child | None = None
        self._wanted: Set[Root] = frozenset()
        self._killed: list[trio.Process] = []
        self._retries = backoff(FIRST_RETRY, LAST_RETRY)
        self._next_start = -math.inf

    @property
    def roots(self) -> Set[Root]:
        """The roots that are being listened to. It changes only in `take` and `follow`."""
        return self._current.roots if self._current else frozenset()

    async def follow(self, roots: Set[Root]) -> None:
        """Take a step towards listening to these roots and no others. Call it regularly."""
        self._killed = [process for process in self._killed if process.poll() is None]
        now = trio.current_time()
        if roots != self._wanted or now > self._next_start + LAST_RETRY:  # Old failures are past.
            self._wanted, self._next_start = roots, now
            self._retries = backoff(FIRST_RETRY, LAST_RETRY)
        is_changing = self._starting or self._replaced
        if not roots:
            self.close()
        elif roots != self.roots and not is_changing and now >= self._next_start:
            await self._start(roots)

    async def wait(self) -> None:
        """Wait until there may be something to take."""
        if self._current is None:
            await trio.sleep_forever()
        else:
            await trio.lowlevel.wait_readable(self._current.pipe)

    def take(self) -> set[str]:
        """The directories in which something has happened, as `folded` spells them."""
        directories = set().union(*(child.read() for child in self._children()))
        now = trio.current_time()
        if (old := self._replaced) and (old.has_ended or now >= old.deadline):
            self._end(old)
        if (current := self._current) and current.has_ended:
            self._give_up(current)
            return directories  # A successor may have begun too late, so let `roots` show a gap.
        if (new := self._starting) and new.has_ended:
            self._give_up(new)
        elif new and new.is_listening:
            self._starting, self._current, self._replaced = None, new, self._current
            if self._replaced:
                self._replaced.deadline = now + OVERLAP
        elif new and now >= new.deadline:
            new.failure = "the system did not begin to report them in time"
            self._give_up(new)
        return directories

    def close(self) -> None:
        for child in self._children():
            self._end(child)

    def _children(self) -> list[_Child]:
        return [child for child in (self._replaced, self._current, self._starting) if child]

    async def _start(self, roots: Set[Root]) -> None:
        command = [*self._command, *sorted({root.real_path for root in roots})]
        try:
            with contextlib.ExitStack() as always, contextlib.ExitStack() as on_failure:
                ours, theirs = os.pipe()
                always.callback(os.close, theirs)
                on_failure.callback(os.close, ours)
                os.set_blocking(ours, False)
                process = await trio.lowlevel.open_process(
                    command, stdin=subprocess.DEVNULL, stdout=theirs, start_new_session=True
                )
                on_failure.pop_all()
        except OSError as error:
            self._retry_later(str(error))
        else:
            self._starting = _Child(roots, process, ours, trio.current_time() + START_DEADLINE)

    def _give_up(self, child: _Child) -> None:
        self._end(child)
        self._retry_later(child.failure)

    def _retry_later(self, reason: str) -> None:
        self._next_start = trio.current_time() + next(self._retries)
        if reason:
            log.warning("no file events, so directories are read in turn", reason=reason)

    def _end(self, child: _Child) -> None:
        child.process.kill()
        self._killed.append(child.process)
        os.close(child.pipe)
        self._starting, self._current, self._replaced = (
            None if other is child else other
            for other in (self._starting, self._current, self._replaced)
        )
