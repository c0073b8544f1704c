"""The lock around a connection's writes."""

import trio


class SendLock:
    """A lock that lets other tasks run after its block, where trio's does so before.

    A push to many sockets then writes to each in the first pass over their tasks, and no
    subscriber waits for the work that follows another's write.
    """

    def __init__(self) -> None:
        self._lock = trio.StrictFIFOLock()

    async def __aenter__(self) -> None:
        await trio.lowlevel.checkpoint_if_cancelled()
        try:
            self._lock.acquire_nowait()
        except trio.WouldBlock:
            await self._lock.acquire()

    async def __aexit__(self, *exc_info: object) -> None:
        self._lock.release()
        await trio.lowlevel.cancel_shielded_checkpoint()
