"""Every table on the bus, with its key. ops/daemon/wiring.py hands out their writers."""

import contextlib
from collections.abc import Iterator
from typing import Any

from crook.bus.facts.agents import Agent, agent_of
from crook.bus.facts.clashes import BaseMerge, Overlaps, TreeState
from crook.bus.facts.cleanups import CleanupFact
from crook.bus.facts.commands import RunningCommand
from crook.bus.facts.demand import Demand, Interest
from crook.bus.facts.git import GitFact, Repo
from crook.bus.facts.health import ActorHealth
from crook.bus.facts.herdr import Pane, Session
from crook.bus.facts.jobs import JobFact
from crook.bus.facts.news import RaisedNews
from crook.bus.facts.presence import agent_knowledge
from crook.bus.facts.presses import Press
from crook.bus.facts.prompts import WaitingPrompt
from crook.bus.facts.pulls import PullFact, PullKey
from crook.bus.facts.reviews import SentReview
from crook.bus.facts.routes import OpenRelay, Route, RouteKey
from crook.bus.facts.rows import Row, RowKey
from crook.bus.facts.servers import PaneServers
from crook.bus.facts.shells import Shell, directory_of, shell_of
from crook.bus.facts.tailnet import HERE, Site, Tailnet
from crook.bus.feed import Feed
from crook.bus.look_again import LookAgain
from crook.bus.subscription import Subscription
from crook.bus.table import Status, Table


class Bus:
    """The tables, which anyone may read, and the joins between them that many readers need."""

    def __init__(self) -> None:
        # By session name. Unavailable while that session is down.
        self.sessions = Table[str, Session]("sessions")
        # By session-qualified pane id, one scope per session.
        self.panes = Table[str, Pane]("panes")
        # By session name: Herdr's own snapshot, with its ids qualified.
        self.snapshots = Table[str, dict[str, Any]]("snapshots")
        # By pane id. Read it through `shell_of`.
        self.shells = Table[str, Shell]("shells")
        # By pane id. Empty while `run_again` is turned off.
        self.jobs = Table[str, JobFact]("jobs")
        # By pane id, for a shell that is not at its prompt, while the inbox is in demand.
        self.commands = Table[str, RunningCommand]("commands")
        # By pane id. Read it through `agent_of`. Unavailable while the pane's session is down.
        self.agents = Table[str, Agent]("agents")
        # By pane id. Every pane with a shell has an entry, usually an empty one.
        self.servers = Table[str, PaneServers]("servers")
        # By the directory that was read, so a pane that moves cannot match its old repo.
        self.repos = Table[str, GitFact]("repos")
        # By directory too. The number moves whenever that work tree's diff may have changed.
        self.edits = Table[str, int]("edits")
        # By directory too, while the work tree's files are followed.
        self.trees = Table[str, TreeState]("trees")
        # By `Repo.root`, for each work tree that has an agent.
        self.base_merges = Table[str, BaseMerge]("base_merges")
        self.overlaps = Table[str, Overlaps]("overlaps")
        # For each key that `pull_key` gives.
        self.pulls = Table[PullKey, PullFact]("pulls")
        self.pull_news = Table[PullKey, RaisedNews]("pull_news")
        # By the id of each piece of news that the person has opened. Test it with `in`.
        self.opened = Table[str, bool]("opened")
        # By directory, for each linked work tree that may be finished.
        self.cleanups = Table[str, CleanupFact]("cleanups")
        # Only for what is in demand.
        self.routes = Table[RouteKey, Route]("routes")
        # By relay id.
        self.relays = Table[str, OpenRelay]("relays")
        # One fact, and only with `tailscale.https`. Read its site through `tailnet_site`.
        self.tailnet = Table[str, Tailnet]("tailnet")
        # One scope per pane. Read it through `row_of`.
        self.rows = Table[RowKey, Row]("rows")
        # By pane id.
        self.presses = Table[str, Press]("presses")
        # By pane id.
        self.waiting_prompts = Table[str, WaitingPrompt]("waiting_prompts")
        # By review id.
        self.reviews = Table[str, SentReview]("reviews")
        self.demand = Table[Interest, Demand]("demand")
        # By actor name.
        self.health = Table[str, ActorHealth]("health")

        self.feed = Feed()
        self.look_again_at_herdr = LookAgain()  # Its scopes are the sessions' names.
        self.look_again_at_agents = LookAgain()  # Its scopes are the ids of Herdr's agent panes.
        self._projections: set[Subscription] = set()

    def tables(self) -> list[Table[Any, Any]]:
        """Every table."""
        return [table for table in vars(self).values() if isinstance(table, Table)]

    @contextlib.contextmanager
    def projecting(self, subscription: Subscription) -> Iterator[Subscription]:
        """Open a projector's subscription, so that `projected` waits for it.

        The projector must publish what follows from the changes before it next awaits.
        """
        with subscription:
            self._projections.add(subscription)
            try:
                yield subscription
            finally:
                self._projections.remove(subscription)

    async def projected(self) -> None:
        """Return once what the projectors derive reflects every fact published before this call."""
        for subscription in list(self._projections):
            await subscription.caught_up()

    def session_states(self) -> dict[str, str]:
        """Each known session, by name, as "live" or "down"."""
        names = sorted(map(str, self.sessions.scopes()))
        return {name: "live" if self.sessions.get(name) else "down" for name in names}

    def tailnet_site(self) -> Site | None:
        """Where crook serves HTTPS on the tailnet, if it does."""
        return fact.site if (fact := self.tailnet.get(HERE)) else None

    def shell_of(self, pane: Pane) -> Shell | None:
        """The pane's shell, if that is known."""
        return shell_of(self.shells, pane)

    def agent_of(self, pane: Pane) -> Agent | None:
        """The agent that runs in the pane, if one does and it has been looked at."""
        return agent_of(self.agents, pane)

    def is_agent_known(self, pane: Pane) -> bool:
        """Whether None from `agent_of` means that the pane has no agent."""
        return agent_knowledge(self.agents, pane) is Status.LIVE

    def may_have_agent(self, pane: Pane) -> bool:
        """Whether the pane has an agent, or Herdr lists one that crook cannot see at present."""
        return self.agent_of(pane) is not None or not self.is_agent_known(pane)

    def directory_of(self, pane: Pane) -> str | None:
        """Where the pane's agent works, or else the pane's directory, if that is known."""
        agent = self.agent_of(pane)
        return (agent.directory if agent else None) or directory_of(self.shells, pane)

    def branch_of(self, pane_id: str) -> str:
        """The branch that is checked out where the pane is. Empty if there is none, or unknown."""
        pane = self.panes.get(pane_id)
        directory = self.directory_of(pane) if pane else None
        repo = self.repos.get(directory) if directory else None
        return repo.branch if isinstance(repo, Repo) else ""

    def row_of(self, pane_id: str, host: str | None) -> Row | None:
        """The pane's row for a caller host that is in demand. None if there is no such pane.

        While the projector is down, a row is empty, because its pane is not gone.
        """
        shared = RowKey(pane_id)
        if shared not in self.rows:
            return None
        return self.rows.get(RowKey(pane_id, host)) or self.rows.get(shared) or Row()
