"""`crook service`."""

import getpass
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import platformdirs

from crook.ops import service_files
from crook.ops.commands.output import show
from crook.ops.daemon.settings import load_settings
from crook.ops.daemon.state import find_daemon
from crook.ops.errors import UserError
from crook.ops.folders import Folders

# A service starts with almost no environment, and these decide what crook finds.
INHERITED_VARIABLES = (
    *("CROOK_HOME", "CROOK_ADDR", "CROOK_PUBLIC_URL", "XDG_CONFIG_HOME", "XDG_STATE_HOME"),
    *("XDG_DATA_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "OPENCODE_DATA_DIR", "LANG", "SHELL"),
)


class Service(NamedTuple):
    """A service file, and the commands that start it, stop it and ask how it is."""

    path: Path
    content: str
    start: list[list[str]]
    stop: list[list[str]]
    query: list[str]
    next_step: str = ""


def describe(manager: str | None, addr: str | None = None) -> Service:
    """Describe the service for `manager`, or for this system's usual one."""
    folders = Folders.find()
    command = [
        sys.executable,
        "-P",
        "-m",
        "crook.ops",
        "serve",
        *(["--addr", addr] if addr else []),
    ]
    search_path = dict.fromkeys(filter(os.path.isabs, os.get_exec_path()))
    environment = {"PATH": os.pathsep.join(search_path), "HOME": str(Path.home())}
    environment |= {name: os.environ[name] for name in INHERITED_VARIABLES if os.environ.get(name)}
    if "CROOK_HOME" in environment:
        environment["CROOK_HOME"] = str(folders.state)
    manager = manager or {"linux": "systemd", "darwin": "launchd"}.get(sys.platform, "rc.d")
    if manager == "systemd":
        ctl = ["systemctl", "--user"]
        return Service(
            platformdirs.user_config_path("systemd") / "user/crook.service",
            service_files.systemd_unit(command, environment),
            start=[[*ctl, "daemon-reload"], [*ctl, "enable", "crook"], [*ctl, "restart", "crook"]],
            stop=[[*ctl, "disable", "--now", "crook"]],
            query=[*ctl, "is-active", "crook"],
            next_step="To keep it running after you log out: loginctl enable-linger",
        )
    if manager == "launchd":
        path = Path.home() / f"Library/LaunchAgents/{service_files.LABEL}.plist"
        domain = f"gui/{os.getuid()}"
        return Service(
            path,
            service_files.launchd_plist(command, environment, str(folders.state / "crook.log")),
            start=[["launchctl", "bootstrap", domain, str(path)]],
            stop=[["launchctl", "bootout", f"{domain}/{service_files.LABEL}"]],
            query=["launchctl", "list", service_files.LABEL],
        )
    path = folders.config / "crook.rc"
    return Service(
        path,
        service_files.rc_script(command, environment, getpass.getuser()),
        start=[],
        stop=[],
        query=["service", "crook", "status"],
        next_step=f"As root: install {path} /usr/local/etc/rc.d/crook; "
        "sysrc crook_enable=YES; service crook start",
    )


def _run(command: list[str]) -> str | None:
    """Run a command. Return what went wrong, or None if it succeeded."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    output = " ".join((done.stderr or done.stdout).split()).rstrip(".")
    return (output or f"status {done.returncode}") if done.returncode else None


def install(manager: str | None, addr: str | None, *, only_print: bool) -> None:
    """Write the service file and start the service, stopping an earlier one first."""
    folders = Folders.find()
    # Check the settings now: the service would fail on them where nobody is looking.
    load_settings(folders.config_file, {"addr": addr})
    service = describe(manager, addr)
    if only_print:
        return print(service.content, end="")
    for command in service.stop if service.path.exists() else ():
        _run(command)
    folders.make_state()
    try:
        service.path.parent.mkdir(parents=True, exist_ok=True)
        service.path.write_text(service.content)
    except OSError as error:
        raise UserError(f"Cannot write {service.path}: {error.strerror}.") from None
    show(f"Wrote {service.path}")
    for command in service.start:
        if problem := _run(command):
            raise UserError(f"`{' '.join(command)}` failed: {problem}.")
    started = "crook is started." if service.start else ""
    return show(f"{started} {service.next_step}".strip())


def uninstall(manager: str | None) -> None:
    """Stop the service and remove its file."""
    service = describe(manager)
    if not service.path.exists():
        return show("The service is not installed.")
    for command in service.stop:
        if problem := _run(command):
            show(f"`{' '.join(command)}` failed: {problem}.")
    service.path.unlink()
    if not service.stop:
        show("As root: service crook stop; sysrc -x crook_enable; rm /usr/local/etc/rc.d/crook")
    return show(f"Removed {service.path}. Your settings and devices are kept.")


def status(manager: str | None) -> None:
    """Print whether the service is installed, and whether a daemon is running."""
    service, daemon = describe(manager), find_daemon(Folders.find())
    if service.path.exists():
        show(f"Installed at {service.path}: {_run(service.query) or 'active'}.")
    else:
        show("The service is not installed.")
    show(f"crook is running at {daemon.url}." if daemon else "crook is not running.")
