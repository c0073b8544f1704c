"""The payloads of crook's own events on /events. Herdr's are dicts, under Herdr's names."""

from typing import ClassVar

from crook.actors.support.shapes import shape
from crook.bus.feed import Payload


@shape
class HerdrConnected(Payload):
    """A session began to answer."""

    type: ClassVar[str] = "herdr_connected"
    socket: str | None
    session: str


@shape
class HerdrDisconnected(Payload):
    """A session stopped answering."""

    type: ClassVar[str] = "herdr_disconnected"
    reason: str = "not answering"
    session: str


@shape
class HerdrResync(Payload):
    """Changes to a session may have been missed. Fetch /snapshot again."""

    type: ClassVar[str] = "herdr_resync"
    reason: str = "connected"
    session: str


@shape
class DevicePaired(Payload):
    """A device traded a code for a bearer."""

    type: ClassVar[str] = "device_paired"
    id: str
    name: str


@shape
class PaneCreated(Payload):
    """A pane that a client opened, and where it is."""

    type: ClassVar[str] = "pane_created"
    pane_id: str
    tab_id: str
    workspace_id: str


@shape
class PaneClosed(Payload):
    """A client closed a pane."""

    type: ClassVar[str] = "pane_closed"
    pane_id: str


@shape
class AgentStarted(Payload):
    """A client started an agent."""

    type: ClassVar[str] = "agent_started"
    pane_id: str
    kind: str
    name: str
    created_pane: bool


@shape
class AgentStopped(Payload):
    """A client stopped an agent."""

    type: ClassVar[str] = "agent_stopped"
    pane_id: str
    kind: str


@shape
class AgentRestarted(Payload):
    """A client restarted an agent."""

    type: ClassVar[str] = "agent_restarted"
    pane_id: str
    kind: str
    name: str


@shape
class ModeCycled(Payload):
    """A client asked for Claude Code's next mode. The mode is empty if no change was seen."""

    type: ClassVar[str] = "mode_cycled"
    pane: str
    permission_mode: str


@shape
class ApproveApplied(Payload):
    """A client answered a question. `reason` says why nothing was pressed, or is empty."""

    type: ClassVar[str] = "approve_applied"
    pane: str
    seq: int
    applied: bool
    reason: str


@shape
class PushSent(Payload):
    """An alert for the pane `agent` reached `sent` of `total` devices."""

    type: ClassVar[str] = "push_sent"
    agent: str
    status: str
    title: str
    seq: int
    sent: int
    total: int
    server_id: str


@shape
class NotificationCleared(Payload):
    """A pane's alert was dismissed."""

    type: ClassVar[str] = "notification_cleared"
    pane: str
    server_id: str
