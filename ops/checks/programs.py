"""Checks of the programs that crook works with: git, gh, Herdr and the agents."""

import contextlib
import os
import re
import shutil
import socket
from collections.abc import Iterator
from pathlib import Path

import trio

from crook.actors.adapters.forge.errors import ForgeError
from crook.actors.adapters.forge.gh import PUBLIC_HOST, Gh
from crook.actors.adapters.git.forge import read_logins
from crook.actors.adapters.herdr.client import HerdrClient, HerdrError
from crook.actors.adapters.herdr.discovery import SessionPaths
from crook.actors.adapters.herdr.program import advice, find_programs, protocol_of
from crook.actors.support.json_objects import decoded
from crook.ops.checks.finding import BROKEN, NOTE, OK, Finding
from crook.ops.commands import integrate
from crook.ops.daemon.following import why_not_following
from crook.ops.daemon.settings import Settings
from crook.ops.daemon.state import find_daemon
from crook.ops.external import run_command
from crook.ops.folders import Folders

OLDEST_GIT = (2, 26)
FULL_PROTOCOL = 17


def check_git() -> Finding:
    """Check that git is installed and recent enough."""
    # A Mac without developer tools has one that fails.
    outcome = run_command("git", "--version", within=10)
    if not (found := outcome.ok and re.search(r"git version (\d+)\.(\d+).*", outcome.output)):
        return Finding(BROKEN, "git is not installed.", "Install git, or put it on PATH.")
    if (int(found[1]), int(found[2])) < OLDEST_GIT:
        return Finding(BROKEN, f"{found[0]} is too old.", "Install git 2.26 or newer.")
    return Finding(OK, found[0])


def check_gh(settings: Settings) -> Iterator[Finding]:
    """Ask each host that gh is logged in to who the user is, which costs one point."""
    if reason := why_not_following(settings):
        yield Finding(OK, f"gh is never run: {reason}")
        return
    logins = [host for host, forge in read_logins().items() if forge == "github"]
    for host in logins or [PUBLIC_HOST]:
        yield trio.run(_check_login, host)


async def _check_login(host: str) -> Finding:
    gh = Gh()
    try:
        answer = await gh.query(host, "query { viewer { login } }")
    except ForgeError as error:
        return Finding(NOTE, f"Pull requests on {host} cannot be followed: {error}")
    login = (answer.data.get("viewer") or {}).get("login", "an app")
    quota = gh.quotas[host]
    remaining = quota.remaining(trio.current_time())
    left = "" if remaining is None else f", with {remaining} of {quota.limit} points left"
    return Finding(OK, f"gh reads {host} as {login}{left}.")


def check_herdr(settings: Settings) -> Iterator[Finding]:
    """Check that each Herdr session answers, and how much of the protocol it speaks."""
    answered = False
    for name, path in SessionPaths.from_environment(os.environ).sockets().items():
        try:
            pong = trio.run(HerdrClient(path).call, "ping")
        except HerdrError as error:
            if "not running" not in str(error):
                yield Finding(BROKEN, f"Session {name}: {error}", "Restart that session.")
            continue
        answered, protocol = True, pong.get("protocol", 0)
        text = f"Herdr {pong.get('version')} (protocol {protocol}) runs session {name}."
        if protocol >= FULL_PROTOCOL:
            yield Finding(OK, text)
        else:
            yield Finding(NOTE, text, "Chips work. Starting agents needs Herdr 0.7.5 or newer.")
        yield from _check_herdr_program(name, path, protocol)
    if not answered and shutil.which("herdr"):
        yield Finding(NOTE, "Herdr is not running.", "Start it with `herdr`. crook waits for it.")
    elif not answered and settings.panes == "herdr":
        yield Finding(BROKEN, "Herdr is not installed.", 'Install it, or set panes = "auto".')
    elif not answered:
        fix = "crook uses a pane host of its own. For Herdr's panes, install it and restart crook."
        yield Finding(NOTE, "Herdr is not installed.", fix)


def _check_herdr_program(session: str, socket_path: str, protocol: int) -> Iterator[Finding]:
    """Check that the `herdr` program can stream terminals from this session's server."""
    spoken = map(protocol_of, find_programs(socket_path, None))
    if (first := next(spoken, None)) in (None, protocol):
        return
    text = f"The herdr program speaks protocol {first}, and session {session} speaks {protocol}."
    if protocol in spoken:
        yield Finding(OK, f"{text} crook streams terminals with the server's own file.")
    else:
        fix = advice(session, program_is_older=bool(first and first < protocol))
        yield Finding(NOTE, f"{text} Its terminals may lag, and have no Fit.", fix)


def check_hooks(folders: Folders) -> Iterator[Finding]:
    """Check that Claude Code has crook's hooks, and that they lead to the daemon."""
    folder = integrate.plugin_folder()
    try:
        found = integrate.state(folders)
    except OSError as error:
        yield Finding(BROKEN, f"Cannot read {folder}: {error.strerror}.", "Mend or remove it.")
        return
    if found == "outdated":
        text = "Claude Code's hooks are damaged, or were written for another install of crook."
        yield Finding(BROKEN, text, "Run `crook integrate`.")
    elif found == "current":
        yield _check_hooks_work(folders, folder.parents[1] / "settings.json")
    elif shutil.which("claude"):
        text = "Claude Code has no hooks of crook's, so its longer questions need the terminal."
        yield Finding(NOTE, text, "Run `crook integrate`.")


def _check_hooks_work(folders: Folders, settings_file: Path) -> Finding:
    with contextlib.suppress(OSError):
        if (decoded(settings_file.read_bytes()) or {}).get("disableAllHooks"):
            text = "Claude Code has crook's hooks, but runs none."
            return Finding(NOTE, text, f"Take disableAllHooks out of {settings_file}.")
    try:
        if find_daemon(folders):
            with socket.socket(socket.AF_UNIX) as hook:
                hook.settimeout(5)
                hook.connect(folders.hook_socket())
    except OSError as error:
        text = f"Claude Code's hooks cannot reach crook: {error.strerror or error}."
        return Finding(BROKEN, text, "Restart crook, and read its log.")
    return Finding(OK, "Claude Code has crook's hooks.")
