"""The `herdr` program, whose terminal stream works only with a server of its own protocol."""

import contextlib
import os
import re
import shutil
import socket
import struct
import subprocess
import sys
from collections.abc import Iterator

import psutil

from crook.actors.adapters.herdr.discovery import host_program, is_named
from crook.actors.adapters.system.psutil_calls import ask
from crook.actors.support.json_objects import decoded

CONNECT_DEADLINE = 1.0
STATUS_DEADLINE = 10.0
_CREDENTIALS = struct.Struct("iII")  # Linux's `struct ucred`: pid, uid and gid.
# A command says the first. The stream's own handshake says only the second.
_MISMATCH = re.compile(r"protocol_mismatch|is (?:newer|older) than server")
RESTART_SERVER = (
    "Herdr has been updated, but its old server still runs. On your computer, run "
    "“{stop}” and start Herdr again. That ends what runs in its panes."
)
UPDATE_PROGRAM = "The herdr program is older than the running server. Update it on your computer."


class WrongVersion(Exception):
    """The program and the server differ in protocol. Its text is the cause and the fix."""


def check_version(complaint: str, session: str) -> None:
    """Raise WrongVersion if that is what this line of the program's output says."""
    if _MISMATCH.search(complaint):
        raise WrongVersion(advice(session, program_is_older="older than server" in complaint))


def advice(session: str, *, program_is_older: bool) -> str:
    """The cause and the fix, for a program and a server that differ in protocol."""
    stop = f"herdr session stop {session}" if is_named(session) else "herdr server stop"
    return UPDATE_PROGRAM if program_is_older else RESTART_SERVER.format(stop=stop)


def protocol_of(program: str) -> int | None:
    """The protocol that a `herdr` program speaks, or None if it does not say. It blocks."""
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        command = [program, "status", "client", "--json"]
        said = subprocess.run(command, input=b"", capture_output=True, timeout=STATUS_DEADLINE)
        if isinstance(protocol := (decoded(said.stdout) or {}).get("protocol"), int):
            return protocol
    return None


def find_programs(socket_path: str, shell_pid: int | None) -> Iterator[str]:
    """The `herdr` programs to try with a server, in order. Each step blocks, so use a thread.

    The one that opened the pane comes first. The pane's environment names it, but macOS does not
    show that of /bin/zsh.
    """
    named = started_by = None
    if shell_pid:
        named = ask(shell_pid, lambda shell: shell.environ().get("HERDR_BIN_PATH"))
        started_by = ask(shell_pid, _herdr_that_started)
    candidates = filter(None, (named, host_program(socket_path), started_by, "herdr"))
    yield from dict.fromkeys(filter(None, map(shutil.which, candidates)))
    if own := _servers_own(socket_path):
        yield own


def _herdr_that_started(shell: psutil.Process) -> str | None:
    """The program of the shell's parent, if that is Herdr. After a live handoff it is not."""
    program = psutil.Process(shell.ppid()).exe()
    return program if os.path.basename(program) == "herdr" else None


def _servers_own(socket_path: str) -> str | None:
    """The file that the server runs. Linux can run it again after an update has replaced it."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(CONNECT_DEADLINE)
            connection.connect(socket_path)
            peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
            pid, user, _ = _CREDENTIALS.unpack(peer)
            link = f"/proc/{pid}/exe"
            # What listens may also be the built-in host, or a tunnel.
            if user == os.getuid() and os.path.basename(os.readlink(link)).startswith("herdr"):
                return link
    return None
