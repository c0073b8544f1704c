"""`crook integrate`: Claude Code's hooks, as a plugin in a folder of its own.

Claude Code loads any plugin in its skills folder, so none of the user's files is edited.
"""

import json
import os
import shlex
import shutil
import sys
from importlib import resources
from pathlib import Path
from typing import Literal

from crook.actors.adapters.agents.claude.files import config_folder
from crook.actors.support.json_objects import decoded
from crook.actors.support.private_files import write_private
from crook.ops.errors import UserError
from crook.ops.folders import Folders

MANIFEST = ".claude-plugin/plugin.json"
DESCRIPTION = "Lets crook show this agent's questions on your phone. `crook integrate` writes it."
ANSWER_WITHIN = 7 * 24 * 3600  # After that, only the desk's dialog is left.
# The first is the only receipt for a queued prompt. The rest show that the desk has answered,
# which Claude Code does not tell the hook that waits.
TOLD = ("UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "PostToolBatch")
TELL_WITHIN = 5

State = Literal["absent", "foreign", "outdated", "current"]


def plugin_folder() -> Path:
    return Path(os.path.abspath(config_folder(os.environ)), "skills", "crook")


def _contents(folders: Folders) -> dict[str, bytes]:
    """The plugin's files, with the manifest first: it is what marks the folder as crook's."""
    script = plugin_folder() / "hooks/hook.py"
    start = shlex.join(
        [os.path.realpath(sys.executable), "-IS", str(script), folders.hook_socket()]
    )

    def entry(mode: str, timeout: int) -> object:
        # Claude Code shows a hook's failure to the user, and crook may well be stopped.
        command = f"{start} {mode} 2>/dev/null || true"
        return [{"hooks": [{"type": "command", "command": command, "timeout": timeout}]}]

    hooks = {"PermissionRequest": entry("ask", ANSWER_WITHIN)}
    hooks |= {event: entry("tell", TELL_WITHIN) for event in TOLD}
    source = resources.files("crook.actors.adapters.agents.claude") / "hook.py"
    return {
        MANIFEST: json.dumps({"name": "crook", "description": DESCRIPTION}, indent=2).encode(),
        "hooks/hook.py": source.read_bytes(),
        "hooks/hooks.json": json.dumps({"hooks": hooks}, indent=2).encode(),
    }


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def state(folders: Folders) -> State:
    """What is in the plugin's place. Raises OSError."""
    folder = plugin_folder()
    if not os.path.lexists(folder) or not any(path.is_file() for path in folder.rglob("*")):
        return "foreign" if folder.is_file() else "absent"
    manifest = decoded(_read(folder / MANIFEST) or b"") or {}
    if "`crook integrate`" not in str(manifest.get("description")):
        return "foreign"
    is_current = all(_read(folder / name) == data for name, data in _contents(folders).items())
    return "current" if is_current else "outdated"


def install(folders: Folders) -> None:
    for name, data in _contents(folders).items():
        path = plugin_folder() / name
        path.parent.mkdir(parents=True, exist_ok=True)
        write_private(path, data)


def run(*, remove: bool) -> None:
    """Install the plugin, bring it up to date, or remove it."""
    folders, folder = Folders.find(), plugin_folder()
    try:
        found = state(folders)
        if found == "foreign":
            raise UserError(f"{folder} was not written by crook, so it is left alone. Move it.")
        if remove and found == "absent":
            print("Claude Code has no hooks of crook's.")
        elif remove:
            shutil.rmtree(folder)
            print(f"Removed {folder}. Claude Code's questions are read from its screen again.")
        elif found == "current":
            print(f"Claude Code's hooks are already in {folder}.")
        else:
            install(folders)
            print(f"Claude Code's hooks are in {folder}.")
            print("In each one that is running, type /reload-plugins. Codex needs nothing.")
    except OSError as error:
        raise UserError(f"Cannot use {error.filename or folder}: {error.strerror}.") from None
