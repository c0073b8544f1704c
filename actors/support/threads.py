"""Reading the disk without blocking the event loop."""

from collections.abc import Callable
from typing import TypeVar

import trio

T = TypeVar("T")


async def in_thread(read: Callable[[], T]) -> T:
    """For reads only: if the caller is cancelled, the thread is left to finish by itself."""
    return await trio.to_thread.run_sync(read, abandon_on_cancel=True)
