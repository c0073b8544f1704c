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
class Agent:
    """The agent that Herdr sees in a pane."""

    kind: str  # "claude", "codex", or any label that was reported.
    status: str  # idle, working, blocked, done or unknown.
    seq: int = 0  # Moves with each change of status. Never reused for this pane id.
    session: str = ""  # The id or path of its conversation, if an integration reports one.


@attrs.frozen(kw_only=True)
class Pane:
    id: str  # Session-qualified: "w1:p1" in the default session, "lab/w1:p1" in another.
    session: str
    local_id: str  # As that session's Herdr spells it.
    terminal_id: str  # Survives a move; changes with a restart or a live handoff.
    reported_cwd: str | None  # As of the last snapshot. Herdr announces no `cd`: see Shell.cwd.
    agent: Agent | None
    workspace: str = ""  # Session-qualified.
    title: str = ""
    launching: bool = False  # `agent.start` was accepted and the agent is not there yet.
