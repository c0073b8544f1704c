"""What the routes are handed."""

from collections.abc import Mapping, Set
from typing import Protocol

import attrs

from crook.actors.adapters.forge.seam import Forge
from crook.actors.adapters.git.reader import GitReader
from crook.actors.projectors.suggestions.rules import RuleSet
from crook.actors.reactors.alerts.courier import Courier
from crook.actors.reactors.reviews.drafts import Drafts
from crook.actors.reactors.reviews.tracker import ReviewTracker
from crook.actors.reactors.timeline.recorder import TimelineRecorder
from crook.actors.services.background import BackgroundTasks
from crook.actors.services.cleanup.service import Cleanups
from crook.actors.services.comments.service import Comments
from crook.actors.services.control.answers import Answers
from crook.actors.services.control.interrupting import Interrupts
from crook.actors.services.control.lifecycle import Lifecycle
from crook.actors.services.control.panes import Panes
from crook.actors.services.control.state import AgentStates
from crook.actors.services.control.waiting import WaitingPrompts
from crook.actors.services.devices.codes import PairingCodes
from crook.actors.services.devices.registry import DeviceRegistry
from crook.actors.services.freshness import Freshness
from crook.actors.services.herdr import HerdrSessions
from crook.actors.services.inbox.opened import OpenedNews
from crook.actors.services.inbox.service import Inbox
from crook.actors.services.running.commands import Commands
from crook.actors.services.tasks.service import Tasks
from crook.actors.services.transcripts.library import TranscriptLibrary
from crook.actors.support.metrics import Metrics
from crook.bus import Bus
from crook.bus.demand import DemandTracker
from crook.bus.facts.routes import RouteKey
from crook.bus.facts.servers import Surveyed
from crook.http.server.request_keys import RequestKeys


@attrs.frozen(kw_only=True)
class Identity:
    """Who this daemon is, and how it is reached."""

    server_id: str
    server_name: str
    public_url: str
    public_host: str  # That URL's host and port.
    address: str  # The IP that the API is bound to.
    tls: bool  # The API speaks HTTPS, so every link must.
    machines: Mapping[str, str]  # The URLs of the user's other crooks, by name.
    allowed_origins: Set[str]
    page_build: str  # Names the page that is served. Empty if there is none.


class PortSurvey(Protocol):
    """Lists servers that are in no table, because they are probed only when someone asks."""

    async def survey(self, pane_id: str | None) -> list[Surveyed]:
        """One pane's HTTP listeners, or the whole machine's. Raises ScanFailed."""


class RelayGrants(Protocol):
    """Hands out the secrets that open relays, which stay off the bus."""

    def grant_path(self, relay_id: str, credential: str) -> str:
        """What follows a relay's origin in this credential's URL."""

    async def preview(self, key: RouteKey, credential: str, *, page_url: str = "") -> str | None:
        """A relayed URL, or None for no such server. Raises CannotRelay."""


@attrs.frozen(kw_only=True)
class Services:
    """All that a route may use. Facts come from `bus`, after `freshness.ensure`."""

    identity: Identity
    bus: Bus
    metrics: Metrics
    demand: DemandTracker
    freshness: Freshness
    herdr: HerdrSessions
    panes: Panes
    lifecycle: Lifecycle
    waiting: WaitingPrompts
    tasks: Tasks
    interrupts: Interrupts
    background: BackgroundTasks
    request_keys: RequestKeys
    ports: PortSurvey
    relays: RelayGrants
    git: GitReader
    forge: Forge
    rules: RuleSet
    devices: DeviceRegistry
    codes: PairingCodes
    states: AgentStates
    answers: Answers
    courier: Courier
    inbox: Inbox
    opened: OpenedNews
    timeline: TimelineRecorder
    transcripts: TranscriptLibrary
    reviews: ReviewTracker
    drafts: Drafts
    comments: Comments
    cleanups: Cleanups
    commands: Commands
    prompts: Mapping[str, str]  # The user's saved ones, by name.
