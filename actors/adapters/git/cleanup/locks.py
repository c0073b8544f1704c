"""A work tree's lock.

Claude Code locks the tree of its `--worktree` in the name of its process, and leaves the lock
behind when its pane closes. That lock ends with the process. Any other is the user's own.
"""

import os
import re
from collections.abc import Container
from typing import NamedTuple

from crook.actors.adapters.git.cleanup.folder import Obstacle

LOCK = "locked"
_CLAUDES = re.compile(rb"claude (?:session|agent) .* \(pid ([1-9]\d{0,8})(?: start [^)]*)?\)")


class AgentLock(NamedTuple):
    """A lock that Claude Code took."""

    pid: int
    is_held: bool  # That process exists.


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
    return AgentLock(pid := int(found[1]), _exists(pid))


def check_lock(lock: AgentLock | None, closing: Container[int]) -> None:
    """Raise Obstacle if the lock's holder would outlast the processes that a clean-up ends."""
    if lock and lock.is_held and lock.pid not in closing:
        raise Obstacle(f"Claude Code has locked it from outside its panes, as process {lock.pid}.")


def _exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True
