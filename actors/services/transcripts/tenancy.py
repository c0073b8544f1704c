"""Which agents have been in which directory, for one that does not name its conversation.

A conversation that began while it was the only one of its kind there is its own.
"""

import math
import time
from collections.abc import Hashable
from typing import NamedTuple, NoReturn

from crook.actors.adapters.system.processes import ProcessTable
from crook.bus import Bus, Subscription
from crook.bus.facts.agents import Agent
from crook.bus.facts.herdr import Pane
from crook.bus.facts.shells import directory_of

MAX_REMEMBERED = 1000


class _Stay(NamedTuple):
    """One agent's presence in one directory."""

    kind: str
    directory: str
    who: Hashable


def _who(agent: Agent) -> Hashable:
    return agent.process or agent.terminal_id


class Tenancy:
    """Answers while `follow` runs. Its times are in Unix seconds, as the agents' own are."""

    def __init__(self, bus: Bus, processes: ProcessTable) -> None:
        self._bus = bus
        self._processes = processes
        self._stays: set[_Stay] = set()
        self._left: dict[tuple[str, str], float] = {}  # When one last did, by kind and directory.
        self._unseen: dict[str, tuple[str, str | None]] = {}
        self._sessions: set[str] = set()
        self._blind_until = math.inf  # Before this, agents may have come and gone unseen.

    async def follow(self) -> NoReturn:
        """Note each agent that leaves a directory."""
        bus, self._blind_until = self._bus, time.time()
        try:
            with Subscription(bus.sessions, bus.panes, bus.shells, bus.agents) as changes:
                while True:
                    self._catch_up()
                    await changes.next()
        finally:
            self._blind_until = math.inf

    def started_at(self, pane: Pane, agent: Agent) -> float:
        """When the agent started or, for one with no process, its pane. 0 if that is not known."""
        process = agent.process or self._bus.shell_of(pane)
        return self._processes.unix_time(process.started) if process else 0

    def alone_since(self, agent: Agent, directory: str) -> float:
        """Since when no other of its kind has been in the directory. Infinite if one is there."""
        self._catch_up()
        place = agent.kind, directory
        if any((s.kind, s.directory) == place and s.who != _who(agent) for s in self._stays):
            return math.inf
        if place in self._unseen.values():
            return math.inf
        return max(self._blind_until, self._left.get(place, 0))

    def _places_of_unseen(self) -> dict[str, tuple[str, str | None]]:
        """By terminal, the kind and directory of each listed agent that crook cannot see yet."""
        return {
            pane.terminal_id: (pane.listed.kind, self._directory_of(pane))
            for pane in self._bus.panes.values()
            if pane.listed and not self._bus.is_agent_known(pane)
        }

    def _directory_of(self, pane: Pane) -> str | None:
        return directory_of(self._bus.shells, pane) or pane.reported_cwd

    def _catch_up(self) -> None:
        bus, now = self._bus, time.time()
        stays = {
            _Stay(agent.kind, directory, _who(agent))
            for pane in bus.panes.values()
            if (agent := bus.agent_of(pane))
            for directory in (self._directory_of(pane), agent.directory)
            if directory
        }
        self._left |= {(stay.kind, stay.directory): now for stay in self._stays - stays}
        listed = {pane.terminal_id for pane in bus.panes.values() if pane.listed}
        for terminal, (kind, directory) in self._unseen.items():
            if directory and terminal not in listed:  # It left before it was ever seen.
                self._left[kind, directory] = now
        self._unseen = self._places_of_unseen()
        sessions = {session.name for session in bus.sessions.values()}
        if sessions - self._sessions or len(self._left) > MAX_REMEMBERED:
            self._blind_until, self._left = max(self._blind_until, now), {}
        self._stays, self._sessions = stays, sessions
