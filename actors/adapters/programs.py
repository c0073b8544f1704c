"""Runs one of the user's programs in the background, with bounded output."""

import contextlib
import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import trio

from crook.actors.support.children import end_child
from crook.actors.support.threads import DiskTimeout, in_thread

KEPT_START = 32 * 1024  # Room for a reply's headers.
KEPT_STDERR = 8 * 1024
SEARCH_DEADLINE = 2.0


class ProgramError(Exception):
    """A program cannot be found or started. The text is one sentence for the user."""


class Output(NamedTuple):
    """What a program printed, and its exit status."""

    status: int
    start: bytes  # The first KEPT_START bytes.
    end: bytes  # The last bytes, which may overlap `start`.
    size: int  # Of all that it printed.
    stderr: str


async def find_program(name: str) -> str:
    """The program's path. A spawn that searched PATH itself could hang. Raises ProgramError."""
    path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
    search = partial(shutil.which, name, path=path)
    try:
        program = await in_thread(search, key="PATH", within=SEARCH_DEADLINE)
    except DiskTimeout:
        raise ProgramError(f"{name} cannot be found: a directory on PATH hangs.") from None
    if program is None:
        raise ProgramError(f"{name} is not installed.")
    return program


async def run_program(
    command: Sequence[str], environment: Mapping[str, str], *, keep: int, stdin: bytes = b""
) -> Output:
    """Run a command outside any repo, and keep the last `keep` bytes that it prints.

    The caller sets the deadline: a cancellation kills the program. Raises ProgramError.
    """
    try:
        process = await trio.lowlevel.open_process(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd="/",
            env=environment,
            start_new_session=True,
        )
    except OSError as error:
        name = os.path.basename(command[0])
        raise ProgramError(f"{name} cannot be started: {error.strerror}.") from None
    stdout, stderr = _Ends(keep), _Ends(KEPT_STDERR)
    try:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(stdout.read, process.stdout)
            nursery.start_soon(stderr.read, process.stderr)
            assert process.stdin is not None
            with contextlib.suppress(trio.BrokenResourceError):  # Its exit says why.
                await process.stdin.send_all(stdin)
            await process.stdin.aclose()
        status = await process.wait()
    finally:
        await end_child(process)
    complaint = stderr.end.decode(errors="replace")
    return Output(status, bytes(stdout.start), bytes(stdout.end), stdout.size, complaint)


class _Ends:
    """The start and the end of a stream of any length."""

    def __init__(self, keep: int) -> None:
        self.start, self.end, self.size = bytearray(), bytearray(), 0
        self._keep = keep

    async def read(self, stream: trio.abc.ReceiveStream | None) -> None:
        while stream and (chunk := await stream.receive_some(256 * 1024)):
            self.size += len(chunk)
            self.start += chunk[: KEPT_START - len(self.start)]
            self.end += chunk
            del self.end[: max(len(self.end) - self._keep, 0)]
