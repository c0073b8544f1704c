"""LayoutNarrator: feeds /events.

Herdr replays old events unmarked and gothalo's app refetches on each, so Herdr's own events are
not passed on. These come from the differences between snapshots and between agents' facts, once for
each real change.
"""

from collections.abc import Set
from typing import NoReturn

from crook.actors.adapters.herdr import ids
from crook.actors.projectors.events.agents import (
    agent_events,
    out_of_sight,
    with_agent,
    with_agents,
)
from crook.actors.projectors.events.differences import differences
from crook.actors.support import events
from crook.actors.support.json_objects import Json
from crook.bus import Bus, Changes, Subscription
from crook.bus.facts.agents import Agent
from crook.bus.inbox import Version


class LayoutNarrator:
    """Emits an event on the feed for each change of a session's layout or agents."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._last_snapshots: dict[str, Json] = {}  # Of each session that was ever live.
        self._live: set[str] = set()
        self._agents: dict[str, Agent] = {}  # By pane, as last told.
        self._places: dict[str, tuple[str | None, str]] = {}  # Directory and branch, by pane.
        self._branches: dict[str, str] = {}  # By directory.

    async def run(self) -> NoReturn:
        bus = self._bus
        # After a crash, some sessions may have gone and some panes may have moved.
        for name in self._last_snapshots.keys() - set(bus.snapshots):
            self._narrate(Version(name, None, exists=False))
        for pane_id in self._agents.keys() - set(bus.agents):
            self._narrate_agent(Version(pane_id, None, exists=False))
        # With the latest facts alone, a brief status might be skipped.
        following = Subscription(bus.shells, bus.repos, history_of=[bus.snapshots, bus.agents])
        with bus.projecting(following) as subscription:
            self._on_changes(subscription.take())
            self._on_places({*bus.repos, *self._branches}, {*bus.shells, *self._places})
            while True:
                self._on_changes(await subscription.next())

    def _on_changes(self, changes: Changes) -> None:
        bus = self._bus
        for snapshot in changes.history(bus.snapshots):  # First, as a pane comes before its agent.
            self._narrate(snapshot)
        for agent in changes.history(bus.agents):
            self._narrate_agent(agent)
        self._on_places(changes[bus.repos], {*changes[bus.shells], *changes[bus.agents]})

    def _narrate(self, version: Version[str, Json]) -> None:
        """Emit the events that lead from the last snapshot of a session to this one."""
        name, snapshot, exists = version
        feed, before = self._bus.feed, self._last_snapshots.get(name)
        if snapshot is None:
            if name in self._live:
                self._live.remove(name)
                feed.emit(events.HerdrDisconnected(session=name))
            if not exists:
                self._last_snapshots.pop(name, None)
            return
        self._last_snapshots[name] = snapshot
        if name not in self._live:
            self._live.add(name)
            session = self._bus.sessions.get(name)
            socket = session.socket_path if session else None
            feed.emit(events.HerdrConnected(socket=socket, session=name))
            feed.emit(events.HerdrResync(session=name))
        # Most snapshots differ only in a status or a title, and need not be copied with agents.
        elif before is not None and any(differences(before, snapshot)):
            old, new = (with_agents(one, self._agents.get) for one in (before, snapshot))
            for type_, data in differences(old, new):
                self._emit_herdr(type_, data, name)

    def _narrate_agent(self, version: Version[str, Agent]) -> None:
        """Emit the events that lead from what was last told of a pane's agent to this."""
        pane_id, agent, exists = version
        was = self._agents.pop(pane_id, None)
        if agent is None and exists and was:
            agent = out_of_sight(was.kind, was.terminal_id)
        if agent:
            self._agents[pane_id] = agent
        if record := self._record_of(pane_id):
            for type_, data in agent_events(record, was, agent):
                self._emit_herdr(type_, data, ids.split(pane_id)[0])

    def _record_of(self, pane_id: str) -> Json | None:
        """A pane's record as last told. None if it has closed, or its session is down."""
        session = ids.split(pane_id)[0]
        records = self._last_snapshots[session]["panes"] if session in self._live else ()
        found = next((record for record in records if record.get("pane_id") == pane_id), None)
        return found and with_agent(found, self._agents.get)

    def _emit_herdr(self, type_: str, data: Json, session: str) -> None:
        self._bus.feed.emit_herdr(type_, {**data, "session": session})

    def _on_places(self, directories: Set[str], pane_ids: Set[str]) -> None:
        """Emit `pane_updated` for each pane with a new directory or branch.

        Herdr announces neither, and clients show both.
        """
        bus = self._bus
        branches = {place: getattr(bus.repos.get(place), "branch", "") for place in directories}
        switched = any(self._branches.get(place, "") != name for place, name in branches.items())
        self._branches.update(branches)
        for place in branches:
            if place not in bus.repos:
                del self._branches[place]
        for pane_id in {*(bus.panes if switched else ()), *pane_ids}:
            pane = bus.panes.get(pane_id)
            if pane is None:
                self._places.pop(pane_id, None)
                continue
            now = bus.directory_of(pane), bus.branch_of(pane_id)
            if self._places.setdefault(pane_id, (now[0], "")) != now:
                self._places[pane_id] = now
                if record := self._record_of(pane_id):
                    update = {"foreground_cwd": now[0] or "", "branch": now[1]}
                    self._emit_herdr("pane_updated", {"pane": record | update}, pane.session)
