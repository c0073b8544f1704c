"""News for the person: a finished turn, or something about a pull request."""

from typing import Literal

import attrs

from crook.bus.facts.agents import Agent, ProcessId
from crook.bus.facts.herdr import Pane

PullNewsKind = Literal["ci_failed", "pr_feedback", "pr_ready"]  # Each is also its chip's kind.


@attrs.frozen(kw_only=True)
class RaisedNews:
    """Owned by PullAlerter: what it has told of a branch's pull request, while that is true."""

    id: str
    kinds: tuple[PullNewsKind, ...]  # The most pressing last.
    number: int
    root: str
    branch: str
    pane: str  # As the alert named it. The three below say whose it is now.
    session: str
    terminal_id: str
    process: ProcessId | None

    def is_for(self, pane: Pane, agent: Agent) -> bool:
        """A terminal's id outlasts a move, and an agent's process outlasts a live handoff."""
        is_same_terminal = (self.session, self.terminal_id) == (pane.session, pane.terminal_id)
        return is_same_terminal or (self.process is not None and self.process == agent.process)


def turn_news_id(agent: Agent) -> str | None:
    """The id of the news that the agent has finished, if it has."""
    return f"turn-{agent.status_id or agent.seq}" if agent.status == "done" else None
