"""crook as a service: what would be installed, and starting and removing it. Nothing prints."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from crook.actors.support.private_files import write_private
from crook.ops.daemon.state import find_daemon
from crook.ops.errors import UserError
from crook.ops.folders import Folders
from crook.ops.service.environment import service_environment
from crook.ops.service.files import Job
from crook.ops.service.managers import MANAGERS, Manager


class Service(NamedTuple):
    """A service file, and the manager that reads it."""

    manager: Manager
    path: Path
    content: str
    next_step: str  # What is left for the user to do once it is started. May be empty.


def describe(manager: str | None = None, addr: str | None = None) -> Service:
    """Describe the service for `manager`, or for this system's usual one. Changes nothing."""
    folders = Folders.find()
    name = manager or {"linux": "systemd", "darwin": "launchd"}.get(sys.platform, "rc.d")
    chosen = MANAGERS[name](folders)
    # A virtual environment's Python is a link that stays put through upgrades: do not resolve it.
    command = [sys.executable, "-P", "-m", "crook.ops", "serve"]
    job = Job(
        command=[*command, "--addr", addr] if addr else command,
        environment=service_environment(folders),
        directory=str(Path.home()),  # Where the built-in host opens its first shell.
    )
    return Service(chosen, chosen.path, chosen.render(job), chosen.next_step)


def why_unavailable(service: Service) -> str:
    """Say why the service cannot be started from here, and the fix. Empty if it can."""
    return _why_python_is_temporary() or service.manager.why_unavailable()


def is_active(service: Service) -> bool:
    """Whether the manager has the service running now."""
    return service.manager.is_active()


def start(service: Service) -> None:
    """Write the service's file, and start or restart it. Raises UserError with cause and fix."""
    if reason := why_unavailable(service):
        raise UserError(reason)
    if (daemon := find_daemon(Folders.find())) and not is_active(service):
        raise UserError(
            f"crook is already running at {daemon.url}, and not as the service. "
            "Stop that `crook serve`, then try again."
        )
    write(service)
    service.manager.restart()


def write(service: Service) -> None:
    """Write the service's file, and make the folder that its log is in."""
    Folders.find().make_state()
    try:
        service.path.parent.mkdir(parents=True, exist_ok=True)
        # Private whatever the umask, since launchd refuses a file that the group may write.
        write_private(service.path, os.fsencode(service.content))
    except OSError as error:
        raise UserError(f"Cannot write {service.path}: {error.strerror}.") from None


def remove(service: Service) -> None:
    """Stop the service, wait until it has ended, and remove its file. It need not be there."""
    try:
        service.manager.remove()
    except OSError as error:
        raise UserError(f"Cannot remove {service.path}: {error.strerror}.") from None


def _why_python_is_temporary() -> str:
    """Notice `uvx` and `pipx run`, which keep crook in a folder that is tagged as a cache."""
    for folder in Path(sys.prefix).parents:
        if os.path.exists(folder / "CACHEDIR.TAG"):
            return (
                f"This crook is in a cache, {folder}, which may be emptied under a service: "
                "install it with `uv tool install` or `pipx install`, and run that one."
            )
    return ""
