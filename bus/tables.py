"""Every table on the bus, with its key and its owner."""

from collections import Counter
from typing import Any

from crook.bus.facts.demand import Demand, Interest
from crook.bus.facts.git import GitFact, Repo
from crook.bus.facts.health import ActorHealth
from crook.bus.facts.herdr import Pane, Session
from crook.bus.facts.routes import Route, RouteKey
from crook.bus.facts.servers import PaneServers
from crook.bus.facts.shells import Shell
from crook.bus.feed import Feed
from crook.bus.table import Status, Table
from crook.bus.timings import Timings


class Bus:
    def __init__(self) -> None:
        # By session name. Unavailable while that session is down.
        self.sessions: Table[str, Session] = Table("sessions", owner="HerdrEventWatcher")
        # By session-qualified pane id, one scope per session.
        self.panes: Table[str, Pane] = Table("panes", owner="HerdrEventWatcher")
        # By session name: Herdr's own snapshot, with its ids qualified.
        self.snapshots: Table[str, dict[str, Any]] = Table("snapshots", owner="HerdrEventWatcher")
        # By pane id. Read it through `shell_of`.
        self.shells: Table[str, Shell] = Table("shells", owner="PaneMapper")
        # By pane id. Every pane with a shell has an entry, usually an empty one.
        self.servers: Table[str, PaneServers] = Table("servers", owner="PortScanner")
        # By the directory that was read, so a pane that moves cannot match its old repo.
        self.repos: Table[str, GitFact] = Table("repos", owner="GitObserver")
        # By directory too. The number moves whenever that work tree's diff may have changed.
        self.edits: Table[str, int] = Table("edits", owner="GitObserver")
        # Only for what is in demand.
        self.routes: Table[RouteKey, Route] = Table("routes", owner="RelayReaper")
        self.demand: Table[Interest, Demand] = Table("demand", owner="DemandTracker")
        # By actor name.
        self.health: Table[str, ActorHealth] = Table("health", owner="supervisor")
        self.feed = Feed()
        # Tallies, such as reads and what audits caught. They are not facts and wake nobody.
        self.counts: Counter[str] = Counter()
        self.push_timings = Timings()
        # By directory: when the change behind its latest fact was first signalled.
        self.signalled_at: dict[str, float] = {}

    def tables(self) -> list[Table[Any, Any]]:
        return [table for table in vars(self).values() if isinstance(table, Table)]

    def shell_of(self, pane: Pane) -> Shell | None:
        """Herdr reuses pane ids after a restart, so a shell counts only for its own terminal."""
        shell = self.shells.get(pane.id)
        return shell if shell is not None and shell.terminal_id == pane.terminal_id else None

    def directory_of(self, pane: Pane) -> str | None:
        """Where the pane's foreground process is. None if that is deleted, or not known yet."""
        if shell := self.shell_of(pane):
            return shell.cwd
        return pane.reported_cwd if self.shells.status_of(pane.id) is Status.UNAVAILABLE else None

    def branch_of(self, pane_id: str) -> str:
        """The branch that is checked out where the pane is. Empty if there is none, or unknown."""
        pane = self.panes.get(pane_id)
        directory = self.directory_of(pane) if pane else None
        repo = self.repos.get(directory) if directory else None
        return repo.branch if isinstance(repo, Repo) else ""
