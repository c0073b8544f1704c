"""Reads a pane's live output by running `herdr terminal session`.

Only Herdr's own command line speaks the protocol of that stream.
"""

import base64
import contextlib
import json
import os
import subprocess
from collections.abc import AsyncIterator
from typing import NamedTuple

import trio

from crook.actors.adapters.herdr.discovery import is_named
from crook.actors.adapters.herdr.program import check_version
from crook.actors.adapters.system.terminals import terminal_of
from crook.actors.services.control.panes import PaneHandle
from crook.actors.support.lines import LineReader, LineTooLong

MAX_FRAME = 16 * 1024 * 1024
RESTORE_DEADLINE, EXIT_DEADLINE = 2.0, 0.3


class Size(NamedTuple):
    """A terminal's size, in cells."""

    cols: int
    rows: int


def real_size(shell_pid: int) -> Size | None:
    """Read a pane's size from its terminal device, because no call of Herdr's gives the width.

    It blocks, so use a thread.
    """
    terminal = terminal_of(shell_pid)
    return Size(terminal.columns, terminal.rows) if terminal else None


class Frames:
    """The frames of one stream, each of which is bytes for a terminal emulator."""

    def __init__(self, output: trio.abc.ReceiveStream, session: str) -> None:
        self._lines = LineReader(output, MAX_FRAME)
        self._session = session

    async def next(self) -> bytes | None:
        """Return the next frame, or None if the stream has closed or was refused.

        Raises WrongVersion.
        """
        with contextlib.suppress(LineTooLong, ValueError, KeyError, TypeError):
            while (line := await self._lines.read()) is not None:
                message = json.loads(line) if line.startswith(b"{") else {}  # Else a warning.
                if message.get("type") == "terminal.frame":
                    return base64.b64decode(message["bytes"])
                check_version(line.decode(errors="replace"), self._session)
                if message.get("type") == "terminal.closed":
                    break
        return None


@contextlib.asynccontextmanager
async def open_stream(
    program: str, handle: PaneHandle, size: Size, *, restore: Size | None
) -> AsyncIterator[Frames]:
    """Stream the pane at `size` during the block. Raises OSError.

    With `restore`, the real pane is resized to `size`, and to `restore` afterwards.
    """
    session = handle.pane.session
    environment = {k: v for k, v in os.environ.items() if not k.startswith("HERDR_")}
    environment["HERDR_SOCKET_PATH"] = handle.client.socket_path
    command = [
        program,
        *(["--session", session] if is_named(session) else []),
        "terminal",
        "session",
    ]
    command += ["control" if restore else "observe", handle.pane.local_id]
    command += ["--cols", str(size.cols), "--rows", str(size.rows)]
    child = await trio.lowlevel.open_process(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=environment,
    )
    assert child.stdin and child.stdout
    try:
        yield Frames(child.stdout, session)
    finally:
        if restore:  # With nobody at the desk, Herdr would leave the pane at the phone's size.
            with (
                trio.move_on_after(RESTORE_DEADLINE, shield=True),
                contextlib.suppress(trio.BrokenResourceError),
            ):
                resize = {"type": "terminal.resize", **restore._asdict()}
                await child.stdin.send_all(json.dumps(resize).encode() + b"\n")
                await child.stdin.aclose()
                while await child.stdout.receive_some():
                    pass
        child.kill()
        with trio.move_on_after(EXIT_DEADLINE, shield=True):
            async with child.stdin, child.stdout:  # Closes both, even past the deadline.
                await child.wait()
