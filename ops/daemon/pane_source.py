"""Where the daemon's panes come from: Herdr, or the built-in host as a child process."""

import os
import shutil
import subprocess
import sys
from typing import NamedTuple, NoReturn

import structlog
import trio

from crook.actors.adapters.herdr.client import HerdrClient, HerdrError
from crook.actors.adapters.herdr.discovery import SessionPaths
from crook.actors.support.backoff import backoff
from crook.ops.folders import Folders

START_DEADLINE = 15.0
STOP_DEADLINE = 0.8
NOT_FOR_SHELLS = ("CROOK_ADMIN_TOKEN", "NOTIFY_SOCKET")

log = structlog.get_logger()


class PaneSource(NamedTuple):
    sessions: SessionPaths
    description: str
    host_to_start: str | None = None  # Its socket.


async def is_served(socket_path: str) -> bool:
    try:
        await HerdrClient(socket_path).call("ping", within=2)
    except HerdrError:
        return False
    return True


async def choose_panes(choice: str, folders: Folders) -> PaneSource:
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
    if herdr.named_socket or shutil.which("herdr"):
        return True
    return any([await is_served(path) for path in herdr.sockets().values()])


async def keep_host_running(
    socket_path: str, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED
) -> NoReturn:
    """The host ends when its standard input does, so it cannot outlive even a killed daemon."""
    # -P keeps the user's project, which is the current directory, off the import path.
    command = [sys.executable, "-P", "-m", "crook.ops.host", "--socket", socket_path]
    command += ["--shell-in", os.getcwd(), "--tethered"]
    environment = {k: v for k, v in os.environ.items() if k not in NOT_FOR_SHELLS}
    delays = backoff(0.5, 30)
    while True:
        host = await trio.lowlevel.open_process(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            start_new_session=True,
        )
        assert host.stdin and host.stdout
        try:
            with trio.move_on_after(START_DEADLINE):
                await host.stdout.receive_some()  # It prints a line once it listens.
            task_status.started()
            task_status = trio.TASK_STATUS_IGNORED
            log.warning("the built-in host ended", status=await host.wait())
        finally:
            with trio.CancelScope(shield=True):
                await host.stdin.aclose()
                with trio.move_on_after(STOP_DEADLINE):
                    await host.wait()
                host.kill()
                await host.wait()
                await host.stdout.aclose()
        await trio.sleep(next(delays))
