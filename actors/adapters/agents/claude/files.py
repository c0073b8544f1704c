"""What Claude Code writes about a running session. Every function blocks: use a thread.

These files are not documented, so one that is not as expected counts as absent.
"""

import contextlib
import datetime
import glob
import os
from collections.abc import Mapping
from typing import Literal, NamedTuple

import msgspec

from crook.actors.adapters.system.processes import Process
from crook.actors.adapters.system.psutil_calls import ask, start_of, unix_time
from crook.actors.support.json_objects import decoded

MAX_SESSION_FILE = 64 * 1024
TAIL = 256 * 1024
CLOCK_SLACK = 5.0


class Session(msgspec.Struct, frozen=True, rename="camel"):
    """sessions/PID.json. Its times are in Unix milliseconds."""

    session_id: str
    started_at: float
    status: Literal["idle", "busy", "waiting"]
    cwd: str = ""
    proc_start: str = ""
    status_updated_at: float = 0
    prompted_at: float = 0


class Tail(NamedTuple):
    """What the end of a transcript says."""

    path: str = ""
    directory: str = ""  # It follows `cd`, which the process and the session file do not.
    last_message: str = ""  # Empty if a prompt came after it.


def config_folder(environment: Mapping[str, str]) -> str:
    """Claude Code's own folder, for a process with this environment. It reads no disk.

    One that cannot be read is taken to be like crook's own.
    """
    environment = environment or os.environ
    home = environment.get("HOME") or os.path.expanduser("~")
    return environment.get("CLAUDE_CONFIG_DIR") or os.path.join(home, ".claude")


def session_path(folder: str, pid: int) -> str:
    return os.path.join(folder, "sessions", f"{pid}.json")


def read_session(folder: str, process: Process) -> Session | None:
    """The process's session file. Raises msgspec.DecodeError for one that is half written."""
    try:
        with open(session_path(folder, process.pid), "rb") as file:
            session = msgspec.json.decode(file.read(MAX_SESSION_FILE), type=Session)
        return session if _is_of(session, process) else None
    except (OSError, msgspec.ValidationError, RecursionError):
        return None


def _is_of(session: Session, process: Process) -> bool:
    """Whether this process wrote it: a file outlives a kill, and its pid may be reused."""
    if session.proc_start == str(round(process.started * os.sysconf("SC_CLK_TCK"))):
        return True  # On Linux. It holds even if the clock has been set since.
    started = ask(process.pid, start_of)
    return started is not None and session.started_at / 1000 > unix_time(started) - CLOCK_SLACK


def read_tail(folder: str, session: Session, before: Tail) -> Tail:
    """Read the end of the session's transcript. What it does not tell stays as `before`."""
    name = f"{session.session_id}.jsonl"
    if os.path.basename(before.path) != name:
        before = before._replace(path="", last_message="")
    # The file moves when its session enters a work tree.
    pattern = os.path.join(glob.escape(folder), "projects", "*", glob.escape(name))
    path = before.path if os.path.exists(before.path) else next(glob.iglob(pattern), "")
    try:
        with open(path, "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - TAIL))
            lines = file.read(TAIL).splitlines()
    except OSError:
        return before
    directory, message = "", None
    for line in reversed(lines):
        with contextlib.suppress(KeyError, TypeError, ValueError, AttributeError):
            record = decoded(line) or {}
            if record["type"] in ("user", "assistant") and not record.get("isSidechain"):
                written = datetime.datetime.fromisoformat(record["timestamp"]).timestamp()
                # A resumed session begins again where its process is.
                is_of_this_run = written * 1000 >= session.started_at
                directory = directory or (str(record["cwd"]) if is_of_this_run else session.cwd)
                if (message := _said(record["type"], record["message"]["content"])) is not None:
                    break
    return Tail(path, directory or before.directory, message or "")


def _said(role: str, content: str | list[dict[str, str]]) -> str | None:
    """An assistant's text, "" for a user's, and None for a record that holds none."""
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    if not (texts := [block["text"] for block in blocks if block["type"] == "text"]):
        return None
    return "\n".join(texts) if role == "assistant" else ""
