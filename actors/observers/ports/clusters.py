"""Finding which of a cluster's workers serves a port that their parent listens on."""

import contextlib
from collections.abc import Sequence
from functools import partial

import trio

from crook.actors.adapters.system.listeners import Listener, ListenerTable
from crook.actors.observers.ports.owners import Owner
from crook.actors.observers.ports.probe import LOOPBACKS
from crook.actors.support.backoff import backoff
from crook.actors.support.threads import in_thread
from crook.relay.dial import DIAL_ERRORS, dial

HANDOVER_DEADLINE = 30.0  # A worker takes no connection while it is busy booting.
FIRST_LOOK = 0.02
LAST_LOOK = 2.0


async def find_worker(
    listener: Listener, workers: Sequence[Owner], table: ListenerTable
) -> Owner | None:
    """The worker that serves the port, or one that is as good. None if no worker takes a call.

    Nothing outside pm2 records which port is whose. So where its apps differ, this opens a
    connection, sends nothing, and looks at which worker is handed the other end.
    """
    if len({(worker.lineage[0].directory, worker.lineage[0].pane) for worker in workers}) == 1:
        return workers[0]

    def holder_of(caller_port: int) -> Owner | None:
        ends = listener.port, caller_port
        holders = (w for w in workers if ends in table.connections_of(w.lineage[0].process.pid))
        return next(holders, None)

    for address in LOOPBACKS.get(listener.address, (listener.address,)):
        with trio.move_on_after(HANDOVER_DEADLINE), contextlib.suppress(*DIAL_ERRORS):
            async with await dial(address, listener.port) as stream:
                assert isinstance(stream, trio.SocketStream)
                look = partial(holder_of, stream.socket.getsockname()[1])
                for delay in backoff(FIRST_LOOK, LAST_LOOK):
                    await trio.sleep(delay)
                    if worker := await in_thread(look, key=listener):
                        return worker
    return None
