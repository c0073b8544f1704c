"""Decides when each git call may run, so that the limit holds and no repo can take it all.

A call that runs for long must also hold one of the fewer slow slots. If it cannot get one while
others wait, it is ended and queued again: crook's calls only read, so that is safe. Some slots
thus always come free soon, however many repos hang.
"""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import TypeVar
from weakref import WeakValueDictionary

import trio

T = TypeVar("T")

MAX_RUNNING = 6
MAX_SLOW = 4
MAX_PER_DIRECTORY = 2
SLOW_AFTER = 2.0
GIVE_WAY_CHECK = 0.1
MAX_WAIT = 20.0


class NoSlot(Exception):
    """The call waited MAX_WAIT and was not run."""


class Slots:
    """The turns of all git calls."""

    def __init__(self) -> None:
        self._running = trio.Semaphore(MAX_RUNNING)
        self._slow = trio.Semaphore(MAX_SLOW)
        self._by_directory = WeakValueDictionary[str, trio.Semaphore]()

    async def run(self, directory: str, call: Callable[[], Awaitable[T]], *, slow: bool) -> T:
        """Run `call` in its turn. One that is expected to be `slow` waits for a slow slot first.

        It may be cancelled once and started again. Raises NoSlot, or what `call` raises.
        """
        deadline = trio.current_time() + MAX_WAIT
        own = self._by_directory.setdefault(directory, trio.Semaphore(MAX_PER_DIRECTORY))
        async with _holding(own, deadline):
            if not slow:
                async with _holding(self._running, deadline), self._giving_way():
                    return await call()
            async with _holding(self._slow, deadline), _holding(self._running, deadline):
                return await call()

    @contextlib.asynccontextmanager
    async def _giving_way(self) -> AsyncIterator[None]:
        """End the block early if it turns out slow, and may not stay."""
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._take_slow_slot_or_cancel, nursery.cancel_scope)
                yield
                nursery.cancel_scope.cancel()
        except ExceptionGroup as group:
            raise group.exceptions[0] from None  # Only the block can raise.

    async def _take_slow_slot_or_cancel(self, call: trio.CancelScope) -> None:
        """Once the call is slow, hold a slow slot for it, or cancel it if others are waiting."""
        await trio.sleep(SLOW_AFTER)
        while not self._slow.value:
            if self._running.statistics().tasks_waiting:
                return call.cancel()
            await trio.sleep(GIVE_WAY_CHECK)
        self._slow.acquire_nowait()
        try:
            await trio.sleep_forever()
        finally:
            self._slow.release()


@contextlib.asynccontextmanager
async def _holding(slots: trio.Semaphore, deadline: float) -> AsyncIterator[None]:
    """Hold one of these slots for the block. Raises NoSlot if none is free by the deadline."""
    try:
        slots.acquire_nowait()
    except trio.WouldBlock:
        with trio.move_on_at(deadline) as waiting:
            await slots.acquire()
        if waiting.cancelled_caught:
            raise NoSlot from None
    try:
        yield
    finally:
        slots.release()
