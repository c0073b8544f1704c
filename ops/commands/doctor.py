"""`crook doctor`: each check, and for each failure its fix."""

import contextlib
import os
import re
import shutil
import socket
import subprocess
import sys
import urllib.error
import urllib.parse
import urllib.request
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import trio
from rich.text import Text

from crook.actors.adapters.forge.errors import ForgeError
from crook.actors.adapters.forge.gh import PUBLIC_HOST, Gh
from crook.actors.adapters.git.branch import read_branch
from crook.actors.adapters.git.forge import read_logins
from crook.actors.adapters.git.location import Location, home_of, locate
from crook.actors.adapters.git.repo import open_repo
from crook.actors.adapters.git.runner import Git, GitError, GitRunner
from crook.actors.adapters.herdr.client import HerdrClient, HerdrError
from crook.actors.adapters.herdr.discovery import SessionPaths
from crook.actors.services.tasks.planning import main_folder
from crook.actors.support.json_objects import decoded
from crook.actors.support.text import counted
from crook.ops.client import call_daemon
from crook.ops.commands import integrate
from crook.ops.commands.output import sanitised, show
from crook.ops.daemon.certificates import Certificates
from crook.ops.daemon.following import why_not_following
from crook.ops.daemon.settings import Settings, load_settings
from crook.ops.daemon.state import find_daemon
from crook.ops.errors import UserError
from crook.ops.folders import Folders
from crook.relay import hosts

OK, NOTE, BROKEN = "ok", "note", "broken"
STYLES = {OK: "green", NOTE: "yellow", BROKEN: "bold red"}
OLDEST_GIT = (2, 26)
FULL_PROTOCOL = 17
ENOUGH_WATCHES = 65536
WATCH_LIMIT = Path("/proc/sys/fs/inotify/max_user_watches")
RAISE_WATCHES = "Raise it: sudo sysctl fs.inotify.max_user_watches=524288"


class Finding(NamedTuple):
    """The result of one check, and what to do about it."""

    level: str
    text: str
    fix: str = ""


def _check_git() -> Finding:
    """Check that git is installed and recent enough."""
    try:
        version = subprocess.run(["git", "--version"], capture_output=True, text=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return Finding(BROKEN, "git is not installed.", "Install git, or put it on PATH.")
    if tuple(map(int, re.findall("[0-9]+", version.stdout)[:2])) < OLDEST_GIT:
        return Finding(
            BROKEN, f"{version.stdout.strip()} is too old.", "Install git 2.26 or newer."
        )
    return Finding(OK, version.stdout.strip())


def _check_base_branches(settings: Settings) -> Iterator[Finding]:
    """Name each entry of [base_branches] that has no effect."""
    for root, branch in settings.base_branches.items():
        if problem := trio.run(_base_branch_problem, root, branch):
            text = f"[base_branches] has {branch!r} for {root}, which is ignored: {problem}"
            yield Finding(NOTE, text, "Give a repo's top folder, and a branch that it has.")


async def _base_branch_problem(root: str, branch: str) -> str:
    git = Git(GitRunner(), root)
    try:
        location = await locate(git)
        if location is None:  # A bare repo's entry holds for its work trees. It may be hidden.
            bare = next(Path(root).glob(".*/HEAD"), Path(root, "HEAD")).parent
            found = await Git(git.runner, str(bare)).attempt("rev-parse", "--absolute-git-dir")
            if found.status:
                return "that folder is not a git repo."
            git_dir = os.fsdecode(found.stdout).removesuffix("\n")
            location = Location(root=home_of(git_dir), git_dir=git_dir, common_dir=git_dir)
        if location.root != root:
            return f"that repo's top folder is {location.root}."
        read = await read_branch(await open_repo(git.runner, location), branch, None)
    except GitError as error:
        return str(error)
    return "" if read.finds_setting else "the repo has no such branch."


def _check_setups(settings: Settings) -> Iterator[Finding]:
    """Name each key of [setup] that has no effect."""
    for folder in settings.setups:
        try:
            main = trio.run(main_folder, GitRunner(), folder)
        except GitError as error:
            yield Finding(NOTE, f"[setup] has a command for {folder}, but git fails there: {error}")
            continue
        if main != folder:
            text = f"[setup] has a command for {folder}, which is ignored."
            yield Finding(NOTE, text, f"Give the repo's main folder{main and ', '}{main}.")


def _check_gh(settings: Settings) -> Iterator[Finding]:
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


def _unknown_pulls(facts: list[dict[str, Any]]) -> Iterator[Finding]:
    """Report the daemon's own reasons: a service may lack this shell's PATH, token or keyring."""
    pulls = (fact["value"] or {} for fact in facts if fact["table"] == "pulls")
    for reason, count in Counter(pull["reason"] for pull in pulls if "reason" in pull).items():
        branches = "1 branch" if count == 1 else f"{count} branches"
        yield Finding(NOTE, f"The pull request of {branches} is unknown: {reason}")


def _check_herdr(settings: Settings) -> Iterator[Finding]:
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
    if not answered and shutil.which("herdr"):
        yield Finding(NOTE, "Herdr is not running.", "Start it with `herdr`. crook waits for it.")
    elif not answered:
        level = BROKEN if settings.panes == "herdr" else NOTE
        yield Finding(
            level, "Herdr is not installed.", "Install it, or use the built-in pane host."
        )


def _check_watch_limit() -> Finding:
    """Check the inotify limit."""
    if not WATCH_LIMIT.exists():
        return Finding(OK, "There is no inotify here, so files are read at intervals.")
    limit = int(WATCH_LIMIT.read_text())
    text = f"The inotify limit is {limit} directories, and crook takes at most a quarter."
    return Finding(OK, text) if limit >= ENOUGH_WATCHES else Finding(NOTE, text, RAISE_WATCHES)


def _check_hooks(folders: Folders) -> Iterator[Finding]:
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


def _check_daemon(folders: Folders, settings: Settings) -> Iterator[Finding]:
    """Check that the daemon runs, is healthy and can be reached."""
    if (daemon := find_daemon(folders)) is None:
        yield Finding(
            NOTE, "crook is not running.", "Run `crook serve`, or `crook service install`."
        )
        return
    try:
        status, public_url = (
            call_daemon("/admin/status"),
            call_daemon("/info").get("public_url", ""),
        )
        facts = [] if why_not_following(settings) else call_daemon("/admin/facts")["facts"]
    except UserError as error:
        yield Finding(BROKEN, str(error), "Restart it, and read its log.")
        return
    yield Finding(OK, f"crook {status['version']} answers at {daemon.url}.")
    yield from crashes(status)
    yield from _unknown_pulls(facts)
    if status["counts"].get("unwatched_trees", 0) > status["counts"].get("rewatched_trees", 0):
        yield Finding(NOTE, "Some repos are too large to watch, so they lag.", RAISE_WATCHES)
    yield _check_reachable(public_url or settings.public_url, status["address"])


def crashes(status: dict[str, Any]) -> Iterator[Finding]:
    """Report what has crashed, going by /admin/status.

    A crash loop counts as broken between its crashes too.
    """
    fix = "Its log says more."
    for name, actor in status["actors"].items():
        if actor.get("crash_loop"):  # A daemon that was started before an upgrade may not say.
            again = f"{name} keeps crashing ({counted(actor['restarts'], 'restart')})"
            yield Finding(BROKEN, f"{again}: {actor['last_error']}", fix)
        elif actor["restarts"] or not actor["running"]:
            level = NOTE if actor["running"] else BROKEN
            yield Finding(level, f"{name} has crashed: {actor['last_error']}", fix)
    if status["counts"].get("stuck_inputs"):
        yield Finding(NOTE, "Some chips waited over 30 s for a fact, and went on without it.", fix)
    if count := status["counts"].get("caught_crashes"):
        yield Finding(NOTE, f"A rule or a repo's read has crashed {counted(count, 'time')}.", fix)


def _check_reachable(public_url: str, address: str) -> Finding:
    """Check whether a phone could reach the daemon."""
    if not public_url:
        if address in ("0.0.0.0", "::"):
            fix = "Set public_url, or give `crook pair` a --url."
            return Finding(
                NOTE, "crook listens on every address, so it knows none to pair on.", fix
            )
        if hosts.is_loopback(address):
            fix = "Serve with --addr tailscale, or put a proxy in front and set public_url."
            return Finding(NOTE, "Only this machine can reach crook.", fix)
        return Finding(OK, f"Phones can reach it on {address}.")
    try:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"{public_url}/health", timeout=5) as response:
            problem = "" if response.read(100) == b'{"ok":true}' else "something else answers there"
    except (OSError, ValueError) as error:
        problem = str(getattr(error, "reason", error))
    if problem:
        fix = "Check public_url, and the proxy or certificate that serves it."
        return Finding(BROKEN, f"{public_url} does not lead to crook: {problem}.", fix)
    return Finding(OK, f"{public_url} leads to crook.")


def findings() -> Iterator[Finding]:
    """Run every check, in the order in which they are printed."""
    folders, settings = Folders.find(), Settings()
    try:
        settings = load_settings(folders.config_file)
        if settings.tls_cert:
            Certificates(settings.tls_cert, settings.tls_key)
        exists = folders.config_file.exists()
        yield Finding(OK, f"{folders.config_file} {'is valid' if exists else 'is not needed'}.")
    except UserError as error:
        yield Finding(BROKEN, str(error), "Correct that setting. docs/settings.md lists them all.")
    yield _check_git()
    yield from _check_base_branches(settings)
    yield from _check_setups(settings)
    yield from _check_gh(settings)
    yield from _check_herdr(settings)
    yield _check_watch_limit()
    yield from _check_hooks(folders)
    yield from _check_daemon(folders, settings)


def run() -> None:
    """Print the findings, and exit with status 1 if anything is broken."""
    broken = False
    for level, text, fix in findings():
        show(Text.assemble(sanitised(f"{level:8}", STYLES[level]), sanitised(text)))
        if fix:
            show(sanitised(f"{'':8}{fix}", "dim"))
        broken |= level == BROKEN
    if broken:
        sys.exit(1)
