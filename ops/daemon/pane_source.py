"""Where the daemon's panes come from: Herdr, or the built-in host as a child process."""

import os
import shutil
import subprocess
import sys
from typing import NamedTuple, NoReturn

import trio

from crook.actors.adapters.herdr.client import HerdrClient, HerdrError
from crook.actors.adapters.herdr.discovery import SessionPaths
from crook.bus.supervisor import ActorFailed
from crook.ops.folders import Folders

START_DEADLINE = 15.0
STOP_DEADLINE = 0.8
PRIVATE_VARIABLES = ("CROOK_ADMIN_TOKEN", "NOTIFY_SOCKET")


class PaneSource(NamedTuple):
    """Where to find the sessions' sockets, and the sentence that tells the user so."""

    sessions: SessionPaths
    description: str
    host_to_start: str | None = None  # The socket, if the daemon must start the built-in host.


async def is_served(socket_path: str) -> bool:
    """Whether Herdr or a pane host answers on this socket."""
    try:
        await HerdrClient(socket_path).call("ping", within=2)
    except HerdrError:
        return False
    return True


async def choose_panes(choice: str, folders: Folders) -> PaneSource:
    """Resolve the `panes` setting: "herdr", "builtin" or "auto"."""
    herdr = SessionPaths.from_environment(os.environ)
    if choice == "herdr" or (choice == "auto" and await _has_herdr(herdr)):
        return PaneSource(herdr, "Panes come from Herdr.")
    socket_path = os.path.realpath(folders.host_socket())
    sessions = SessionPaths(base=None, named_socket=socket_path)
    lead = "Herdr is not installed, so panes" if choice == "auto" else "Panes"
    if await is_served(socket_path):
        return PaneSource(sessions, f"{lead} come from the built-in host at {socket_path}.")
    description = f"{lead} come from the built-in host, with a shell in {os.getcwd()}."
    return PaneSource(sessions, f"{description}\nIts socket is {socket_path}", socket_path)


async def _has_herdr(herdr: SessionPaths) -> bool:
    """Whether Herdr is named in the environment, installed, or running."""
    if herdr.named_socket or shutil.which("herdr"):
        return True
    return any([await is_served(path) for path in herdr.sockets().values()])


class BuiltinHost:
    """Runs the built-in host as a child. The supervisor starts it again when it ends."""

    def __init__(self, socket_path: str) -> None:
        # -P keeps the user's project, which is the current directory, off the import path.
        self._command = [sys.executable, "-P", "-m", "crook.ops.host", "--socket", socket_path]
        # The host ends when its standard input does, so it cannot outlive even a killed daemon.
        self._command += ["--shell-in", os.getcwd(), "--tethered"]
        self.first_try_ended = trio.Event()  # Set once it listens, or has failed to.

    async def run(self) -> NoReturn:
        try:
            host = await self._spawn()
            try:
                with trio.move_on_after(START_DEADLINE):
                    assert host.stdout
                    await host.stdout.receive_some()  # It prints a line once it listens.
                self.first_try_ended.set()
                raise ActorFailed(f"the built-in host ended with status {await host.wait()}")
            finally:
                await _stop(host)
        finally:
            self.first_try_ended.set()

    async def _spawn(self) -> trio.Process:
        try:
            return await trio.lowlevel.open_process(
                self._command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={k: v for k, v in os.environ.items() if k not in PRIVATE_VARIABLES},
                start_new_session=True,
            )
        except OSError as error:
            raise ActorFailed(f"the built-in host cannot be started: {error}") from None


async def _stop(host: trio.Process) -> None:
    """Let the host end its shells, and kill it if it is slow to."""
    assert host.stdin and host.stdout
    with trio.move_on_after(STOP_DEADLINE, shield=True):
        await host.stdin.aclose()
        await host.wait()
    host.kill()
    with trio.move_on_after(STOP_DEADLINE, shield=True):
        await host.stdout.aclose()
        await host.wait()
