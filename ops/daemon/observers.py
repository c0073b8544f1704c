"""The part of the wiring that makes the observers which need no service."""

from collections.abc import Mapping

import attrs

from crook.actors.adapters.agents.channel import Channel
from crook.actors.adapters.database import Database
from crook.actors.adapters.forge.seam import Forge
from crook.actors.adapters.git.reader import GitReader
from crook.actors.adapters.herdr.desk import someone_is_at_desk
from crook.actors.adapters.herdr.discovery import SessionPaths
from crook.actors.adapters.system.choice import System
from crook.actors.observers.agents.numbers import Numbers
from crook.actors.observers.agents.observer import AgentObserver
from crook.actors.observers.agents.statuses import Statuses
from crook.actors.observers.cleanup.observer import CleanupObserver
from crook.actors.observers.forge.observer import ForgeObserver
from crook.actors.observers.forge.pacing import Pace
from crook.actors.observers.git.clashes.base import BaseConflictObserver
from crook.actors.observers.git.clashes.overlap import OverlapObserver
from crook.actors.observers.git.observer import GitObserver
from crook.actors.observers.herdr.watcher import HerdrEventWatcher
from crook.actors.observers.ports.attribution import Hidden
from crook.actors.observers.ports.scanner import PortScanner
from crook.actors.observers.shells.commands import CommandObserver
from crook.actors.observers.shells.mapper import PaneMapper
from crook.actors.observers.shells.tracker import JobTracker
from crook.actors.support.metrics import Metrics
from crook.bus import Bus
from crook.bus.supervisor import Supervisor
from crook.bus.ticker import Ticker
from crook.ops.daemon.following import why_not_following
from crook.ops.daemon.settings import Settings


@attrs.frozen
class Observers:
    """Adds observers to the supervisor, each with the writers of its tables."""

    settings: Settings
    bus: Bus
    supervisor: Supervisor
    system: System
    metrics: Metrics

    def panes(
        self,
        sessions: SessionPaths,
        ticker: Ticker,
        channels: Mapping[str, Channel],
        database: Database,
    ) -> tuple[PortScanner, PaneMapper]:
        """Observe the panes, and what runs in them."""
        bus, add = self.bus, self.supervisor.add
        add(
            HerdrEventWatcher,
            bus,
            bus.sessions.claim(),
            bus.panes.claim(),
            bus.snapshots.claim(),
            paths=sessions,
            open_file_watcher=self.system.open_file_watcher,
            metrics=self.metrics,
        )
        terminals = add(self.system.open_terminal_writes)
        scanner = add(
            PortScanner,
            bus,
            bus.servers.claim(),
            ticker=ticker,
            table=self.system.listeners,
            processes=self.system.processes,
            hidden=Hidden(self.settings.hidden_ports, self.settings.hidden_processes),
            metrics=self.metrics,
        )
        jobs = add(JobTracker, bus, bus.jobs.claim(), self.system.processes)
        mapper = add(
            PaneMapper,
            bus,
            bus.shells.claim(),
            ticker=ticker,
            processes=self.system.processes,
            terminals=terminals,
            metrics=self.metrics,
            on_output=scanner.look_soon,
            on_change=None if "run_again" in self.settings.disabled_sources else jobs.note,
        )
        add(CommandObserver, bus, bus.commands.claim(), self.system.processes)
        add(
            AgentObserver,
            bus,
            bus.agents.claim(),
            processes=self.system.processes,
            terminals=terminals,
            channels=channels,
            numbers=Numbers(database),
            statuses=Statuses(database, self.system.processes),
            someone_is_at_desk=someone_is_at_desk,
        )
        return scanner, mapper

    def repos(self, git: GitReader, forge: Forge, mapper: PaneMapper) -> None:
        """Observe the panes' work trees, and how their branches stand."""
        bus, add, off = self.bus, self.supervisor.add, self.settings.disabled_sources
        add(
            GitObserver,
            bus,
            bus.repos.claim(),
            bus.edits.claim(),
            bus.trees.claim(),
            reader=git,
            processes=self.system.processes,
            open_file_watcher=self.system.open_repo_watcher,
            on_directory_moved=mapper.note_moved,
            metrics=self.metrics,
        )
        add(
            CleanupObserver,
            bus,
            bus.cleanups.claim(),
            reader=git,
            open_file_watcher=self.system.open_file_watcher,
            enabled="clean_up" not in off,
        )
        add(
            ForgeObserver,
            bus,
            bus.pulls.claim(),
            forge=forge,
            git=git.runner,
            pace=Pace(self.settings.forge_interval),
            off_because=why_not_following(self.settings),
        )
        add(
            BaseConflictObserver,
            bus,
            bus.base_merges.claim(),
            git.runner,
            is_on="base_conflict" not in off,
        )
        add(OverlapObserver, bus, bus.overlaps.claim(), git.runner, is_on="tree_overlap" not in off)
