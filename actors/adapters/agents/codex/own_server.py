"""The conversation of a Codex that runs a server of its own, as after `--no-daemon` or `-c`.

No other client can reach that server. But the process holds a lock for each of its threads, and
keeps a thread's rollout open from its first prompt on.
"""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from crook.actors.adapters.agents.codex.matching import name_in

_ID = r"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
_LOCK = re.compile(rf"/thread-writer-locks/{_ID}\.lock$")
_ROLLOUT = re.compile(rf"/rollout-[0-9T-]{{19}}-{_ID}[^/]*\.jsonl$")
_HAS_PARENT = re.compile(rb'"parent_thread_id": ?"')
_TURN_START = re.compile(rb'"timestamp": ?"([\w:.-]{1,40})"[^\n]{0,99}"type": ?"task_started"')
FIRST_LINE = TAIL = 256 * 1024


class OwnThread(NamedTuple):
    """The thread that such a Codex shows."""

    id: str
    is_unprompted: bool
    last_turn: str = ""  # When it began, if that is near the end of the rollout.


def own_thread(open_files: Iterable[str], title: str) -> OwnThread | None:
    """Find it among the process's open files. None if they name none. It blocks."""
    paths = list(open_files)
    rollouts = {path: found[1] for path in paths if (found := _ROLLOUT.search(path))}
    locked = {found[1] for path in paths if (found := _LOCK.search(path))}
    # A thread that it has left stays open.
    if (new := locked - {*rollouts.values()}) and not name_in(title):
        return OwnThread(max(new), is_unprompted=True)  # Later threads have greater ids.
    try:
        latest = max(filter(_is_conversation, rollouts), key=os.path.getmtime, default=None)
        return OwnThread(rollouts[latest], False, _last_turn(latest)) if latest else None
    except OSError:
        return None


def _last_turn(rollout: str) -> str:
    with open(rollout, "rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - TAIL))
        started: list[bytes] = _TURN_START.findall(file.read(TAIL))
    return started[-1].decode() if started else ""


def _is_conversation(rollout: str) -> bool:
    """Whether its first line is whole, and not a subagent's."""
    with open(rollout, "rb") as file:
        line = file.readline(FIRST_LINE)
    return line.endswith(b"\n") and not _HAS_PARENT.search(line)
