"""Returns free heap memory to the system after a crowd of connections has left.

glibc keeps what is freed in the middle of its heap, so the process would otherwise stay as large as
it was at its busiest: about 300 KB for each compressing WebSocket.
"""

import ctypes
from collections.abc import Callable

MIN_DROP = 16  # Connections.

_malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)  # Only glibc has it.


def trim_heap() -> None:
    if _malloc_trim is not None:
        _malloc_trim(ctypes.c_size_t(0))


class HeapTrimmer:
    """Trims the heap each time that the open connections fall to half their peak."""

    def __init__(self, trim: Callable[[], None] = trim_heap) -> None:
        self._trim = trim
        self._peak = 0

    def connection_closed(self, still_open: int) -> None:
        self._peak = max(self._peak, still_open + 1)
        if still_open <= self._peak // 2 and self._peak - still_open >= MIN_DROP:
            self._peak = still_open
            self._trim()
