"""Decides when each git call may run, so that the limit holds and no repo can take it all.

While others wait, a call that has run for long must also hold one of the fewer slow slots. If it
cannot get one, it is ended and queued again: crook's calls only read, so that is safe. Some slots
thus always come free soon, however many repos hang.

Calls that wait go by their task's rank, so that what a person is waiting for comes first. One that
holds up a better call in its own directory goes by that one's rank.
"""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextvars import ContextVar
from typing import TypeVar
from weakref import WeakValueDictionary

import attrs
import trio

T = TypeVar("T")

MAX_RUNNING = 6
MAX_SLOW = 4
MAX_PER_DIRECTORY = 2
SLOW_AFTER = 2.0
GIVE_WAY_CHECK = 0.1
MAX_WAIT = 60.0  # Many large repos on a cold disk take that long to get through the slow slots.
AFTER_FRAME = 0.01  # Background work waits so long, while the change that caused it is pushed.

Rank = tuple[int, float]  # The least is the best.

_rank = ContextVar[Rank]("rank of git calls", default=(0, 0.0))


def rank_as_urgent() -> None:
    """Put this task's calls first, as those of any task are that has no other rank."""
    _rank.set((0, 0.0))


def rank_as_first_reading() -> None:
    """Put this task's calls next. The earliest such task goes first, so each ends soon."""
    _rank.set((1, trio.current_time()))


def rank_as_background() -> None:
    """Put last the calls of this task, and of those that it goes on to start."""
    _rank.set((2, 0.0))


class Delay:
    """Counts the `seconds` in which some of a block's calls waited for a turn, and none ran."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._open = self._running = 0
        self._counted_until = 0.0

    @contextlib.contextmanager
    def counting(self, *, calls: int = 0, running: int = 0) -> Iterator[None]:
        self._add(calls, running)
        try:
            yield
        finally:
            self._add(-calls, -running)

    def _add(self, calls: int, running: int) -> None:
        now = trio.current_time()
        if self._open and not self._running:
            self.seconds += now - self._counted_until
        self._counted_until = now
        self._open += calls
        self._running += running


_delay = ContextVar[Delay | None]("delay of git calls", default=None)


@contextlib.contextmanager
def measure_delay() -> Iterator[Delay]:
    """Measure the calls of this block, and of the tasks that it starts."""
    token = _delay.set(delay := Delay())
    try:
        yield delay
    finally:
        _delay.reset(token)


def waiting() -> contextlib.AbstractContextManager[None]:
    """Count the block as a delay, except while a call of the measured block runs."""
    return (_delay.get() or Delay()).counting(calls=1)


class _RankedSemaphore:
    """Like trio's, but a slot that comes free goes to the waiter of the best rank."""

    def __init__(self, value: int) -> None:
        self.value = value
        self._waiters: dict[trio.Event, Callable[[], Rank]] = {}  # The earliest first.

    def waiting_ranks(self) -> list[Rank]:
        return [rank() for rank in self._waiters.values()]

    def acquire_nowait(self) -> None:
        """Only while `value` is not zero."""
        self.value -= 1

    async def acquire(self, rank: Callable[[], Rank]) -> None:
        if self.value:
            return self.acquire_nowait()
        self._waiters[given := trio.Event()] = rank
        try:
            await given.wait()
        except BaseException:
            if given.is_set():
                self.release()
            else:
                del self._waiters[given]
            raise

    def release(self) -> None:
        if self._waiters:
            best = min(self._waiters, key=lambda waiter: self._waiters[waiter]())
            del self._waiters[best]
            best.set()
        else:
            self.value += 1


class NoSlot(Exception):
    """The call waited MAX_WAIT and was not run."""


@attrs.define(eq=False)
class _Call:
    """A call that is running."""

    has_slow_slot: bool
    started: float = 0.0
    scope: trio.CancelScope = attrs.Factory(trio.CancelScope)


class Slots:
    """The turns of all git calls."""

    def __init__(self) -> None:
        self._running = _RankedSemaphore(MAX_RUNNING)
        self._slow = _RankedSemaphore(MAX_SLOW)
        self._by_directory = WeakValueDictionary[str, _RankedSemaphore]()
        self._calls: list[_Call] = []  # Oldest first.
        self._checking = trio.Lock()  # One waiter checks on the running calls for all.

    async def run(self, directory: str, work: Callable[[], Awaitable[T]], *, slow: bool) -> T:
        """Run `work` in its turn. If it is expected to be `slow`, it first waits for a slow slot.

        It may be cancelled once and started again. Raises NoSlot, or what `work` raises.
        """
        deadline = trio.current_time() + MAX_WAIT
        own = self._by_directory.setdefault(directory, _RankedSemaphore(MAX_PER_DIRECTORY))
        rank, delay = _rank.get(), _delay.get() or Delay()

        def inherited_rank() -> Rank:
            return min([rank, *own.waiting_ranks()])

        with delay.counting(calls=1):
            await self._acquire(own, lambda: rank, deadline)
            try:
                while True:
                    async with self._turn(inherited_rank, deadline, slow=slow):
                        with delay.counting(running=1):
                            return await work()
                    slow = True  # It had to give way.
            finally:
                own.release()

    @contextlib.asynccontextmanager
    async def _turn(
        self, rank: Callable[[], Rank], deadline: float, *, slow: bool
    ) -> AsyncIterator[None]:
        """Hold the slots for one call. The block ends early if the call has to give way."""
        call = _Call(has_slow_slot=slow)
        if slow:
            await self._acquire(self._slow, rank, deadline)
        try:
            await self._acquire(self._running, rank, deadline)
            call.started = trio.current_time()
            self._calls.append(call)
            try:
                with call.scope:
                    yield
            finally:
                self._calls.remove(call)
                self._running.release()
        finally:
            if call.has_slow_slot:
                self._slow.release()

    async def _acquire(
        self, slots: _RankedSemaphore, rank: Callable[[], Rank], deadline: float
    ) -> None:
        """Take one of these slots. Raises NoSlot if none is free by the deadline."""
        if slots.value:
            return slots.acquire_nowait()
        acquired = False
        try:
            with trio.move_on_at(deadline):
                async with trio.open_nursery() as nursery:
                    if slots is self._running:
                        nursery.start_soon(self._make_slow_calls_give_way)
                    await slots.acquire(rank)
                    acquired = True
                    nursery.cancel_scope.cancel()
        except BaseException:
            if acquired:  # Leaving the nursery is a checkpoint.
                slots.release()
            raise
        if not acquired:
            raise NoSlot

    async def _make_slow_calls_give_way(self) -> None:
        """Give each call that turns out slow a slow slot, or cancel it if there is none."""
        async with self._checking:
            while True:
                for call in self._calls:
                    if call.has_slow_slot or trio.current_time() - call.started < SLOW_AFTER:
                        continue
                    if self._slow.value:
                        self._slow.acquire_nowait()
                        call.has_slow_slot = True
                    else:
                        call.scope.cancel()
                await trio.sleep(GIVE_WAY_CHECK)
