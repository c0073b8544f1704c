"""Commands, patches and permissions as the person reads them. No I/O."""

import os
import shlex
from collections.abc import Iterable, Iterator

from crook.actors.adapters.agents.codex.protocol import FileChange
from crook.actors.support.json_objects import Json

SHELLS = frozenset({"bash", "zsh", "sh"})
SYSTEM_FOLDERS = frozenset({"", "/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin"})
MAX_UNWRAPPED = 50_000  # shlex is slow, and this runs on the event loop.
SPECIAL_PATHS = {
    "root": "the whole disk",
    "minimal": "the system's own files",
    "project_roots": "the project's folders",
    "tmpdir": "$TMPDIR",
    "slash_tmp": "/tmp",
}
ACCESS = {"read": "Read", "write": "Write", "deny": "No access to", "none": "No access to"}


def script_of(command: str) -> str:
    """The script of `bash -lc SCRIPT`. Any other command is returned whole."""
    try:
        words = shlex.split(command) if len(command) <= MAX_UNWRAPPED else []
    except ValueError:
        return command
    match words:
        case [shell, "-lc" | "-c", script]:
            folder, name = os.path.split(shell)
            return script if name in SHELLS and folder in SYSTEM_FOLDERS else command
    return command


def unified_diff(changes: Iterable[FileChange], cwd: str) -> str:
    """One diff of all the files. Those under `cwd` are named from there. Raises ValueError."""
    return "".join(f"{line}\n" for change in changes for line in _diff_lines(change, cwd))


def _diff_lines(change: FileChange, cwd: str) -> list[str]:
    path, moved_to = short_path(change.path, cwd), change.kind.move_path
    text = change.diff.removesuffix(f"\n\nMoved to: {moved_to}") if moved_to else change.diff
    lines = text.removesuffix("\n").split("\n") if text else []
    span = f"{min(len(lines), 1)},{len(lines)}"
    match change.kind.type:
        case "add":
            return ["--- /dev/null", f"+++ {path}", f"@@ -0,0 +{span} @@", *_marked("+", lines)]
        case "delete":
            return [f"--- {path}", "+++ /dev/null", f"@@ -{span} +0,0 @@", *_marked("-", lines)]
        case "update":
            return [f"--- {path}", f"+++ {short_path(moved_to or change.path, cwd)}", *lines]
    raise ValueError(f"unknown change {change.kind.type}")


def _marked(mark: str, lines: list[str]) -> list[str]:
    return [mark + line for line in lines]


def short_path(path: str, cwd: str) -> str:
    """The path from `cwd`, if it lies under it."""
    return path.removeprefix(f"{cwd}/") if cwd else path


def permission_lines(profile: Json) -> tuple[str, ...]:
    """All that a profile permits. Raises ValueError or LookupError if some of it is unknown."""
    files = profile.get("fileSystem") or {}
    network = profile.get("network") or {}
    _expect_only(profile, "fileSystem", "network")
    _expect_only(files, "read", "write", "entries", "globScanMaxDepth")
    _expect_only(network, "enabled")
    lines = ["Use the network"] if network.get("enabled") else []
    return tuple(dict.fromkeys([*lines, *_file_lines(files)]))


def _expect_only(record: Json, *keys: str) -> None:
    if unknown := [key for key, value in record.items() if key not in keys and value is not None]:
        raise ValueError(f"unknown permissions {unknown}")


def _file_lines(files: Json) -> Iterator[str]:
    for access in ("read", "write"):
        yield from (f"{ACCESS[access]} {path}" for path in files.get(access) or ())
    for entry in files.get("entries") or ():
        match entry["path"]:
            case {"type": "path", "path": place} | {"type": "glob_pattern", "pattern": place}:
                pass
            case special:
                place = SPECIAL_PATHS[special["value"]["kind"]]
                if subpath := special["value"].get("subpath"):
                    place = f"{subpath} in {place}"
        yield f"{ACCESS[entry['access']]} {place}"
