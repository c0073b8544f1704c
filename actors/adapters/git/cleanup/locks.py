"""A work tree's lock.

Claude Code locks the tree of its `--worktree` in the name of its process, and leaves the lock
behind when its pane closes. That lock ends with the process. Any other is the user's own.
"""

import contextlib
import os
import re
from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

from crook.actors.adapters.git.cleanup.folder import Obstacle

LOCK = "locked"
START_FIELD = 19  # Of /proc/PID/stat, after the name.
_CLAUDES = re.compile(rb"claude (?:session|agent) .* \(pid ([1-9]\d{0,8})(?: start ([^)]*))?\)")


class AgentLock(NamedTuple):
    """A lock that Claude Code took."""

    reason: bytes
    holder: int | None  # The pid of its process, unless that has ended.


def read_lock(git_dir: str) -> AgentLock | None:
    """None if there is no lock. Raises Obstacle for one of the user's. Reads the disk."""
    try:
        with open(os.path.join(git_dir, LOCK), "rb") as file:
            reason = file.read(4096).strip()
    except FileNotFoundError:
        return None
    except OSError:
        reason = b""
    if not (found := _CLAUDES.fullmatch(reason)):
        raise Obstacle("the work tree is locked. `git worktree unlock` lifts that.")
    pid, started = int(found[1]), found[2]
    holder = _find_in_container(pid, started) if started else None
    return AgentLock(reason, holder or (pid if _exists(pid) else None))


def check_lock(lock: AgentLock | None, closing: Container[int]) -> None:
    """Raise Obstacle if the lock's holder would outlast the processes that a clean-up ends."""
    if lock and (pid := lock.holder) and pid not in closing:
        raise Obstacle(f"Claude Code has locked it from outside its panes, as process {pid}.")


def _find_in_container(inner_pid: int, started: bytes) -> int | None:
    """Our pid for a process that knows itself by another. Its start is the same on both sides."""
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, IndexError):
            if (folder / "stat").read_bytes().rpartition(b")")[2].split()[START_FIELD] != started:
                continue
            if re.search(rb"(?m)^NSpid:.*\t%d$" % inner_pid, (folder / "status").read_bytes()):
                return int(folder.name)
    return None


def _exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True
