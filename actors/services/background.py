"""Runs work that a request begins, and that must go on if the phone hangs up.

A shield would do that too, but an agent may take minutes to start, and shutdown cannot wait.
"""

from collections.abc import Awaitable, Callable
from typing import NoReturn, TypeVar

import trio

from crook.actors.support.errors import Busy

T = TypeVar("T")

MAX_TASKS = 256


class BackgroundTasks:
    """An actor whose nursery holds work that outlives its request."""

    def __init__(self) -> None:
        self._nursery: trio.Nursery | None = None

    async def run(self) -> NoReturn:
        try:
            async with trio.open_nursery() as self._nursery:
                await trio.sleep_forever()
        finally:
            self._nursery = None
        raise AssertionError("unreachable")

    async def run_detached(self, work: Callable[[], Awaitable[T]]) -> T:
        """Run `work`, and return or raise as it does. Cancelling the caller does not cancel it."""
        if self._nursery is None or len(self._nursery.child_tasks) >= MAX_TASKS:
            raise Busy("crook cannot take this on just now. Try again.")
        ended = trio.Event()
        results: list[T] = []
        failure: Exception = Busy("crook was interrupted. Look at the pane before trying again.")

        async def task() -> None:
            nonlocal failure
            try:
                results.append(await work())
            except Exception as error:
                failure = error
            finally:
                ended.set()

        self._nursery.start_soon(task)
        await ended.wait()
        if not results:
            raise failure
        return results[0]
