"""The agents' integrations: Claude Code's hooks, and Herdr's plugin for opencode."""

import os
import shutil
from collections.abc import Iterator

from crook.actors.adapters.agents.claude.files import config_folder
from crook.ops.checks.finding import NOTE, OK, Finding
from crook.ops.commands import integrate
from crook.ops.external import Outcome, run_command
from crook.ops.folders import Folders
from crook.ops.setup.record import Change, Record

AGENTS = {"claude": "Claude Code", "codex": "Codex", "opencode": "opencode"}


def _has(agent: str) -> bool:
    """Claude Code is often an alias, which PATH does not show."""
    return bool(shutil.which(agent)) or (
        agent == "claude" and os.path.isdir(os.path.join(config_folder(os.environ), "projects"))
    )


def findings() -> Iterator[Finding]:
    if found := [name for agent, name in AGENTS.items() if _has(agent)]:
        yield Finding(OK, f"Agents: {', '.join(found)}.")
    else:
        fix = "Run `crook setup` again once one is installed. Others need nothing."
        yield Finding(NOTE, "None of Claude Code, Codex and opencode is on PATH.", fix)
    if _has("claude") and integrate.state(Folders.find()) == "foreign":
        text = f"{integrate.plugin_folder()} is not crook's, so Claude Code gets no hooks."
        yield Finding(NOTE, text, "Move it, and run `crook integrate`.")


def changes(record: Record) -> Iterator[Change]:
    folders, folder = Folders.find(), integrate.plugin_folder()
    state = integrate.state(folders)

    def hook_claude() -> None:
        record.claude |= state == "absent"
        record.save(about_to_write=folder)
        integrate.install(folders)

    def hook_opencode() -> None:
        record.opencode = True
        record.save()
        _herdr_integration("install", "opencode").check()

    if state == "outdated" or (state == "absent" and _has("claude")):
        text = f"Give Claude Code crook's hooks, in {folder}. A running one needs /reload-plugins."
        yield Change(text, hook_claude)
    if _has("opencode") and _opencode_lacks_plugin():
        yield Change("Run `herdr integration install opencode`.", hook_opencode)


def reversals(record: Record) -> Iterator[Change]:
    folder = integrate.plugin_folder()
    if record.claude and integrate.state(Folders.find()) in ("current", "outdated"):
        yield Change(f"Remove Claude Code's hooks, {folder}.", lambda: shutil.rmtree(folder))
    if record.opencode and shutil.which("herdr"):
        text = "Run `herdr integration uninstall opencode`."
        yield Change(text, lambda: _herdr_integration("uninstall", "opencode").check())


def _opencode_lacks_plugin() -> bool:
    """Herdr refuses to install it for an opencode that has never run, and so has no folder."""
    has_run = os.path.isdir(os.path.expanduser("~/.config/opencode"))
    return has_run and "opencode: not installed" in _herdr_integration("status").output


def _herdr_integration(*arguments: str) -> Outcome:
    return run_command("herdr", "integration", *arguments, within=30)
