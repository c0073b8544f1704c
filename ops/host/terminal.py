"""A shell on a PTY."""

import contextlib
import fcntl
import math
import os
import signal
import termios
from collections.abc import Callable, Mapping
from typing import Self

import psutil
import trio

from crook.actors.adapters.herdr.client import Refused
from crook.actors.adapters.system.processes import pids_where
from crook.actors.adapters.system.psutil_calls import all_pids, ask
from crook.bus import Flag
from crook.ops.host.keys import encode_key
from crook.ops.host.parser import Parser
from crook.ops.host.screen import APPLICATION_CURSOR, BRACKETED_PASTE, Screen

COLUMNS, ROWS = 100, 40
READ = 4096  # pyte takes a few milliseconds over this much, and other panes wait meanwhile.
MAX_UNSENT = 2 * 1024 * 1024
GRACE = 0.25
FRAME_LIMIT = 1.0  # A program may die while the screen waits for the end of its frame.


def _become_session_leader() -> None:
    """In the child, take the PTY as the controlling terminal and reset signals.

    A host that was started in the background would otherwise pass its ignored signals on.
    """
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)


def cwd_of(pid: int) -> str | None:
    """Return a process's directory, or None if it cannot be read."""
    return ask(pid, psutil.Process.cwd)


class Terminal:
    """A shell, its PTY, and the screen that its output draws."""

    def __init__(self, shell: trio.Process, master: int) -> None:
        self.pid = shell.pid
        self.screen = Screen(COLUMNS, ROWS, self._answer)
        self.viewers: set[Flag] = set()  # Each is set whenever the screen may have changed.
        self.closed = False
        self._shell = shell
        self._master = trio.lowlevel.FdStream(master)
        self._unsent = bytearray()
        self._has_input = Flag()
        self._scope = trio.CancelScope()

    @classmethod
    async def open(cls, cwd: str, environment: Mapping[str, str]) -> Self:
        """Start $SHELL on a new PTY. Raises OSError."""
        master, slave = os.openpty()
        try:
            termios.tcsetwinsize(master, (ROWS, COLUMNS))
            shell = await trio.lowlevel.open_process(
                [environment.get("SHELL") or "/bin/sh"],
                stdin=slave,
                stdout=slave,
                stderr=slave,
                cwd=cwd,
                env=environment,
                start_new_session=True,
                preexec_fn=_become_session_leader,
            )
        except BaseException:
            os.close(master)
            raise
        finally:
            os.close(slave)
        return cls(shell, master)

    def foreground_group(self) -> int:
        """Return the foreground process group, or the shell's if that cannot be read."""
        try:
            return os.tcgetpgrp(self._master.fileno()) or self.pid
        except (OSError, ValueError):
            return self.pid

    def reads_keys(self) -> bool:
        """Whether its program has turned line editing off, as an agent does once it is up."""
        try:
            return not termios.tcgetattr(self._master.fileno())[3] & termios.ICANON
        except (termios.error, ValueError):
            return False

    def resize(self, columns: int, rows: int) -> None:
        self.screen.resize(rows, columns, is_editing=self.reads_keys())
        with contextlib.suppress(termios.error, ValueError):
            termios.tcsetwinsize(self._master.fileno(), (rows, columns))
        self._changed()

    def write(self, data: str | bytes) -> None:
        """Queue input for the program. Refuses if too much is still unread."""
        if len(self._unsent) > MAX_UNSENT:
            raise Refused("pane_send_failed", "the pane is not reading its input")
        self._unsent += data.encode(errors="replace") if isinstance(data, str) else data
        self._has_input.set()

    def as_paste(self, text: str) -> str:
        """Put paste markers around the text, if the program has asked for them."""
        return f"\x1b[200~{text}\x1b[201~" if text and BRACKETED_PASTE in self.screen.mode else text

    def as_keys(self, names: list[str]) -> str:
        """Encode named keys for the mode that the program is in."""
        mode = APPLICATION_CURSOR in self.screen.mode
        return "".join(encode_key(name, application_cursor=mode) for name in names)

    def close(self) -> None:
        """Make `run` end the shell and return."""
        self._scope.cancel()

    async def run(self, on_exit: Callable[[], None]) -> None:
        """Carry input and output. Return once the shell and all else in its session have ended.

        `on_exit` is called if the shell exits by itself.
        """
        try:
            with self._scope:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self._read)
                    nursery.start_soon(self._write)
                    await self._shell.wait()
                    on_exit()
                    nursery.cancel_scope.cancel()
        finally:
            self._master.close()
            self.closed = True
            self._changed()
            await self._end_session()

    def _answer(self, text: str) -> None:
        """Send the screen's answer to a query, unless the program is not reading."""
        with contextlib.suppress(Refused):
            self.write(text)

    def _changed(self) -> None:
        for viewer in self.viewers:
            viewer.set()

    async def _read(self) -> None:
        parser, frame_deadline = Parser(self.screen), math.inf
        with contextlib.suppress(trio.BrokenResourceError):
            while True:
                with trio.move_on_at(frame_deadline) as waiting:
                    if not (data := await self._master.receive_some(READ)):
                        return
                    parser.feed(data)
                if waiting.cancelled_caught:
                    self.screen.end_frame()
                limit = min(frame_deadline, trio.current_time() + FRAME_LIMIT)
                frame_deadline = limit if self.screen.is_mid_frame else math.inf
                self._changed()

    async def _write(self) -> None:
        with contextlib.suppress(trio.BrokenResourceError):
            while True:
                await self._has_input.wait()
                self._has_input.clear()
                data, self._unsent = self._unsent, bytearray()
                await self._master.send_all(data)

    async def _end_session(self) -> None:
        """Signal the shell's session ever harder until it has ended, even if cancelled."""
        for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGKILL):
            left = list(pids_where(all_pids(), os.getsid, self.pid))
            for pid in left:
                with contextlib.suppress(OSError):
                    os.kill(pid, number)
            with trio.move_on_after(GRACE, shield=True):
                await self._shell.wait()
                while any(map(_is_running, left)):  # noqa: ASYNC110 - they are not our children.
                    await trio.sleep(0.01)
                return


def _is_running(pid: int) -> bool:
    return ask(pid, psutil.Process.status) not in (None, psutil.STATUS_ZOMBIE)
