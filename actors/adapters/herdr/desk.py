"""Whether someone is at the desk. Herdr does not say, so this looks at its clients' terminals."""

import os
import stat
import time
from collections.abc import Mapping
from functools import partial

import psutil

from crook.actors.adapters.herdr.discovery import DISPLACED_DEFAULT
from crook.actors.adapters.herdr.ids import DEFAULT_SESSION
from crook.actors.adapters.system.psutil_calls import all_pids, ask, name_of, terminal_device

AWAY_AFTER = 60.0  # Seconds without a key. The kernel notes a terminal's use to within 8.


def someone_is_at_desk(session: str) -> bool:
    """Whether a Herdr client of this session has lately had input. It blocks, so use a thread."""
    is_in_use = partial(_is_client_in_use, session=session)
    return any(ask(pid, is_in_use) for pid in all_pids())


def _may_show(session: str, arguments: list[str], environment: Mapping[str, str]) -> bool:
    """Whether a client that was started so may be of this session. A socket may be any one's."""
    words = [part for word in arguments[1:] for part in word.split("=", 1)]
    if "server" in words or "--remote" in words:
        return False
    if words[:2] == ["session", "attach"]:
        named = words[-1]
    elif "--session" in words[:-1]:
        named = words[words.index("--session") + 1]
    elif "HERDR_SOCKET_PATH" in environment:
        return True
    else:
        named = environment.get("HERDR_SESSION") or DEFAULT_SESSION
    return session == named or (session, named) == (DISPLACED_DEFAULT, DEFAULT_SESSION)


def _is_client_in_use(process: psutil.Process, session: str) -> bool:
    if name_of(process) != "herdr":
        return False
    environment = process.environ()
    is_ours = environment.get("HOME") == os.environ.get("HOME")
    if not is_ours or not _may_show(session, process.cmdline(), environment):
        return False
    if (device := terminal_device(process)) is None:
        return False
    terminal = os.stat(device)
    return stat.S_ISCHR(terminal.st_mode) and time.time() - terminal.st_atime < AWAY_AFTER
