"""Ending a program that crook has started in a session of its own."""

import contextlib
import os
import signal

import trio

KILL_WAIT = 0.5


async def end_child(process: trio.Process) -> None:
    """Kill the process and its children if it still runs, and close its pipes."""
    with trio.move_on_after(KILL_WAIT, shield=True):
        if process.returncode is None:
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
    for pipe in (process.stdin, process.stdout, process.stderr):
        if isinstance(pipe, trio.lowlevel.FdStream):
            pipe.close()
