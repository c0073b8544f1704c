"""Whether a pane's foreground job is an agent, and what its screen says it is doing."""

import os
import re

from crook.actors.adapters.herdr.kinds import recognise
from crook.actors.adapters.system.processes import pids_where
from crook.actors.adapters.system.psutil_calls import all_pids, arguments_of, ask, name_of
from crook.actors.support.json_objects import Json
from crook.ops.host.terminal import cwd_of

BOTTOM_LINES = 12
SPINNER = "[\u2800-\u28ff✻✽✶✳✢·]"
BLOCKED = re.compile(
    r"esc to cancel|enter to confirm|esc dismiss|\[y/n\]|\(y/n\)|permission required"
    r"|^\W*[❯›] *\d+\. ",
    re.IGNORECASE | re.MULTILINE,
)
WORKING = re.compile(rf"esc (to )?interrupt|^{SPINNER} \w[^\n]*…", re.IGNORECASE | re.MULTILINE)
RULE = re.compile(r"\s*[─━]{6,}\s*")


def strip_spinner(title: str) -> str:
    """Remove the animated character from the start of a title."""
    return re.sub(rf"^{SPINNER}\s*", "", title)


def status_from_screen(rows: list[str], title: str) -> str:
    """Return "blocked", "working" or "idle", from the bottom of the screen and the title."""
    lines = [row for row in rows if row.strip()][-BOTTOM_LINES:]
    # A question above an input box has been answered.
    rules = [at for at, line in enumerate(lines) if RULE.fullmatch(line)]
    has_input_box = len(rules) > 1 and rules[-1] - rules[-2] == 2
    if BLOCKED.search("\n".join(lines[rules[-1] :] if has_input_box else lines)):
        return "blocked"
    if WORKING.search("\n".join(lines)) or re.match("[\u2800-\u28ff]", title):
        return "working"
    return "idle"


def describe_group(group: int, shell_pid: int) -> list[Json]:
    """Return Herdr's record of each process in the foreground group."""
    described = []
    for pid in [group] if group == shell_pid else pids_where(all_pids(), os.getpgid, group):
        if (name := ask(pid, name_of)) is not None:
            argv, cwd = ask(pid, arguments_of) or [], cwd_of(pid)
            record = {"pid": pid, "name": name, "argv": argv, "cmdline": " ".join(argv)}
            described.append(record | ({"cwd": cwd} if cwd else {}))
    return described


def agent_in_group(group: int, shell_pid: int) -> str | None:
    """Return the kind of the first agent in the foreground group, or None."""
    kinds = (recognise(p["name"], p["argv"]) for p in describe_group(group, shell_pid))
    return next(filter(None, kinds), None)
