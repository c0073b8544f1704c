"""Daemons that the first pane to need them starts, and that then run every pane's commands.

Neither their own ancestors nor their variables say whose a command is.
"""

import enum
import json
import re
import subprocess
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from crook.actors.adapters.herdr.kinds import recognise

TMUX_DEADLINE = 1.0
_TMUX_VARIABLE = re.compile(r"(/.*),([0-9]{1,9}),([0-9]{1,9})")
_PM2_TITLE = re.compile(r"PM2 v[0-9]")


class Runner(enum.Enum):
    """A kind of shared daemon."""

    CODEX = enum.auto()
    PM2 = enum.auto()
    TMUX = enum.auto()


def runner_kind(name: str, arguments: Sequence[str]) -> Runner | None:
    """The kind of shared daemon that a process is, if any."""
    if name in ("tmux: server", "tmux"):  # Only a server has children that listen.
        return Runner.TMUX
    if any(map(_PM2_TITLE.match, (name, *arguments[:1]))):
        return Runner.PM2
    if {"app-server", "--listen"} <= {*arguments} and recognise(name, arguments) == "codex":
        return Runner.CODEX
    return None


def pm2_environment(environment: Mapping[str, str]) -> Mapping[str, str]:
    """The variables that a process works with.

    A worker of pm2's cluster mode starts with the daemon's, and finds its own in one of them.
    """
    try:
        own = json.loads(environment.get("pm2_env", "null"))
    except (ValueError, RecursionError):
        return environment
    if not isinstance(own, dict):
        return environment
    return {name: value for name, value in own.items() if isinstance(value, str)}


class TmuxSession(NamedTuple):
    """The session that a process runs in."""

    socket_path: str
    server: int  # Its pid.
    number: int

    @classmethod
    def named_in(cls, environment: Mapping[str, str]) -> "TmuxSession | None":
        match = _TMUX_VARIABLE.fullmatch(environment.get("TMUX", ""))
        return cls(match[1], int(match[2]), int(match[3])) if match else None

    def clients(self, search_path: str) -> list[int]:
        """The pids of the clients that show it, or none if tmux does not say. Blocks.

        `search_path` is the server's PATH, since only its own version of tmux can talk to it.
        """
        question = ["list-clients", "-t", f"${self.number}", "-F", "#{client_pid}"]
        try:
            listed = subprocess.run(
                ["tmux", "-S", self.socket_path, *question],
                env={"PATH": search_path},
                cwd="/",
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=TMUX_DEADLINE,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired):
            return []
        return [int(word) for word in listed.stdout.split() if word.isdigit()]
