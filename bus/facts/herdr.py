"""Owned by HerdrEventWatcher: what Herdr's snapshots say."""

import attrs


@attrs.frozen(kw_only=True)
class Session:
    """One Herdr server that is answering."""

    name: str
    socket_path: str
    version: str
    protocol: int


@attrs.frozen(kw_only=True)
class ListedAgent:
    """What Herdr says of a pane's agent. It is often wrong, so only AgentObserver reads it."""

    kind: str  # "claude", "codex", or any label that was reported.
    status: str  # idle, working, blocked, done or unknown.
    seq: int = 0  # Herdr's own count, which moves with each change of status.
    completion: int = 0  # From 0.9.5: new with each finished turn, seen or not. 0 may be unsaid.
    session: str = ""  # The id or path of its conversation, if an integration reports one.


@attrs.frozen(kw_only=True)
class Pane:
    id: str  # Session-qualified: "w1:p1" in the default session, "lab/w1:p1" in another.
    session: str
    local_id: str  # As that session's Herdr spells it.
    terminal_id: str  # Survives a move; changes with a restart or a live handoff.
    reported_cwd: str | None  # As of the last snapshot. Herdr announces no `cd`: see Shell.cwd.
    listed: ListedAgent | None  # See `Bus.agent_of` for what is really there.
    workspace: str = ""  # Session-qualified.
    title: str = ""
    in_view: bool = False  # It is in the active tab.
    launching: bool = False  # `agent.start` was accepted and the agent is not there yet.
