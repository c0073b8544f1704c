"""Owned by AgentObserver: what each pane's agent is doing, and what it asks."""

from typing import Literal, NamedTuple

import attrs

from crook.bus.facts.herdr import Pane
from crook.bus.facts.questions import Question
from crook.bus.table import Lookup

# "blocked" is waiting for the person. "done" is idle after a turn whose end nobody saw.
AgentStatus = Literal["idle", "working", "blocked", "done", "unknown"]


class ProcessId(NamedTuple):
    """Identifies a process, although pids are reused."""

    pid: int
    started: float  # Comparable with Process.started only.


@attrs.frozen(kw_only=True)
class Agent:
    """An agent that runs in a pane."""

    kind: str  # "claude", "codex", or any label that was reported to Herdr.
    terminal_id: str
    status: AgentStatus
    seq: int  # Rises with each change of status and each new question, and is never reused.
    # These two outlast a restart of crook, a move of the pane, and "done" becoming "idle".
    status_id: int = 0  # The `seq` with which the status began.
    since: int | None = None  # When it began, in Unix ms. None if crook did not see that.
    process: ProcessId | None = None  # None for one that is known only from a report to Herdr.
    parent_pid: int | None = None  # Its launcher, if it has one, passed for it until it appeared.
    conversation: str = ""  # Its id or path. Empty if crook cannot be sure which it is.
    directory: str | None = None  # Set if it works in another work tree than its process is in.
    last_message: str = ""  # Empty unless the agent itself says.
    question: Question | None = None  # While blocked, except just after an answer.
    reworded: bool = False  # Its dialog has changed since `seq` was given, as by a ticked box.
    receipt: str = ""  # Empty until the agent says that it has taken a prompt. Each one changes it.
    speaks: bool = False  # The status is the agent's own word, and not a reading of its screen.
    predates_crook: bool = False  # This status already held when crook started.


def agent_of(agents: Lookup[str, Agent], pane: Pane) -> Agent | None:
    """The pane's agent. Herdr reuses pane ids, so one counts only for its own terminal."""
    agent = agents.get(pane.id)
    return agent if agent is not None and agent.terminal_id == pane.terminal_id else None
