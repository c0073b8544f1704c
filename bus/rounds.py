"""Asking a loop for one more pass, and waiting for it."""

import contextlib
from collections.abc import Iterator

import trio

from crook.bus.flag import Flag


class Rounds:
    """Any number of requests earn one round. A request made during a round earns the next."""

    def __init__(self) -> None:
        self.due = Flag()
        self._next = trio.Event()

    def request(self) -> trio.Event:
        """Ask for a round. The event is set when one that began after this call has ended."""
        self.due.set()
        return self._next

    @contextlib.contextmanager
    def round(self) -> Iterator[None]:
        """For the loop: do one pass in this block. However it ends, those who asked go on."""
        self.due.clear()
        finished, self._next = self._next, trio.Event()
        try:
            yield
        finally:
            finished.set()

    def release(self) -> None:
        """Let everyone who waits go on: no round is coming soon."""
        with self.round():
            pass
