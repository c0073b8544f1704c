"""Reading the disk without blocking the event loop, even when a mount hangs.

A call that looks up a path on a dead NFS or FUSE mount may never return, and its thread cannot be
stopped. So whatever touches a user's path goes through `in_thread`, which promises that:

- The caller gets an answer, or DiskTimeout, by a deadline, and can be cancelled at once.
- A thread that hangs takes nothing from trio's own pool, which the database and spawns need.
- Threads that hang are bounded, both for each key and in all, and do not delay the exit.

Work that only computes cannot hang, and belongs in `trio.to_thread.run_sync`.
"""

import errno
from collections.abc import Callable, Hashable
from typing import TypeVar, cast

import trio

T = TypeVar("T")

DEADLINE = 20.0
MAX_PER_KEY = 2
MAX_WITHOUT_KEY = 32
MAX_THREADS = 1024  # Enough for 500 panes to hang, each in a directory of its own.


class DiskTimeout(TimeoutError):
    """The disk did not answer in time. An OSError, whose text is one sentence for the user."""

    def __init__(self) -> None:
        super().__init__(errno.ETIMEDOUT, "the disk did not answer in time")

    def __str__(self) -> str:
        return "The disk did not answer in time: a mount may be hung."


async def in_thread(read: Callable[[], T], *, key: Hashable = None, within: float = DEADLINE) -> T:
    """Run `read` in a thread, and return its result. Raises DiskTimeout after `within` seconds.

    `key` names what may hang, and is usually the directory that is read. Calls with one key share
    a few threads, so a hung directory holds up only its own. Calls with no key all share one set.

    After a timeout or a cancellation the thread is left to finish by itself, so `read` must be
    safe to finish late.
    """
    limiter = cast(trio.CapacityLimiter, _KeyLimiter(key))  # trio takes any with these methods.
    with trio.move_on_after(within):
        return await trio.to_thread.run_sync(read, abandon_on_cancel=True, limiter=limiter)
    raise DiskTimeout


class _Pool:
    """The count of threads in one run of trio. A key has an entry only while it is in use."""

    def __init__(self) -> None:
        self.total = trio.CapacityLimiter(MAX_THREADS)
        self.by_key: dict[Hashable, trio.CapacityLimiter] = {}


_POOL = trio.lowlevel.RunVar[_Pool]("disk threads")


class _KeyLimiter:
    """Admits one call under both limits. trio releases it only when the thread really ends."""

    def __init__(self, key: Hashable) -> None:
        self._key = key
        try:
            self._pool = _POOL.get()
        except LookupError:
            self._pool = _Pool()
            _POOL.set(self._pool)

    async def acquire_on_behalf_of(self, call: object) -> None:
        size = MAX_WITHOUT_KEY if self._key is None else MAX_PER_KEY
        own = self._pool.by_key.setdefault(self._key, trio.CapacityLimiter(size))
        await _acquire(own, call)
        try:
            await _acquire(self._pool.total, call)
        except BaseException:
            self._release_key(call)
            raise

    def release_on_behalf_of(self, call: object) -> None:
        self._pool.total.release_on_behalf_of(call)
        self._release_key(call)

    def _release_key(self, call: object) -> None:
        own = self._pool.by_key[self._key]
        own.release_on_behalf_of(call)
        if not own.borrowed_tokens:  # A waiter would have been handed the token just now.
            del self._pool.by_key[self._key]


async def _acquire(limiter: trio.CapacityLimiter, call: object) -> None:
    """Take a token, with no trip through the scheduler if one is free."""
    try:
        limiter.acquire_on_behalf_of_nowait(call)
    except trio.WouldBlock:
        await limiter.acquire_on_behalf_of(call)
