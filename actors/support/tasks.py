"""Running tasks: at most one for each key, or a few side by side."""

from collections.abc import Awaitable, Callable, Container, Hashable
from typing import Any, Generic, TypeVar, TypeVarTuple

import trio

K = TypeVar("K", bound=Hashable)
A = TypeVar("A")
B = TypeVar("B")
Arguments = TypeVarTuple("Arguments")


async def both(
    first: Callable[[], Awaitable[A]], second: Callable[[], Awaitable[B]]
) -> tuple[A, B]:
    """Run the two at once. The earliest error cancels the other, and is raised with no group."""
    firsts: list[A] = []
    seconds: list[B] = []
    errors: list[Exception] = []

    async def run(work: Callable[[], Awaitable[Any]], into: list[Any]) -> None:
        try:
            into.append(await work())
        except Exception as error:
            errors.append(error)
            nursery.cancel_scope.cancel()

    async with trio.open_nursery() as nursery:
        nursery.start_soon(run, first, firsts)
        nursery.start_soon(run, second, seconds)
    if errors:
        raise errors[0]
    return firsts[0], seconds[0]


async def wait_for_any(*waits: Callable[[], Awaitable[object]]) -> None:
    """Return when one of these does. The others are cancelled."""
    async with trio.open_nursery() as nursery:

        async def until(wait: Callable[[], Awaitable[object]]) -> None:
            await wait()
            nursery.cancel_scope.cancel()

        for wait in waits:
            nursery.start_soon(until, wait)


class KeyedTasks(Generic[K]):
    """Tasks in a nursery, each of which can be cancelled or replaced by its key."""

    def __init__(self, nursery: trio.Nursery) -> None:
        self._nursery = nursery
        self._scopes: dict[K, trio.CancelScope] = {}

    def start(
        self, key: K, work: Callable[[*Arguments], Awaitable[object]], *arguments: *Arguments
    ) -> None:
        """Start `work`, and cancel the task that the key had before."""
        self.cancel(key)
        scope = self._scopes[key] = trio.CancelScope()

        async def run() -> None:
            try:
                with scope:
                    if not scope.cancel_called:
                        await work(*arguments)
            finally:
                if self._scopes.get(key) is scope:
                    del self._scopes[key]

        self._nursery.start_soon(run)

    def cancel(self, key: K) -> None:
        """Cancel the key's task, if it has one. A task that has not begun never will."""
        if (scope := self._scopes.pop(key, None)) is not None:
            scope.cancel()

    def retain(self, keys: Container[K]) -> None:
        """Cancel the task of every other key."""
        for key in [key for key in self._scopes if key not in keys]:
            self.cancel(key)
