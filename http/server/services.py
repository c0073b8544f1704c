"""What the routes are handed."""

from collections.abc import Mapping, Set

import attrs

from crook.actors.adapters.git.reader import GitReader
from crook.actors.observers.herdr.watcher import HerdrEventWatcher
from crook.actors.observers.ports.scanner import PortScanner
from crook.actors.observers.routes.reaper import RelayReaper
from crook.actors.projectors.suggestions.projector import SuggestionProjector
from crook.actors.reactors.alerts.courier import Courier
from crook.actors.reactors.reviews.tracker import ReviewTracker
from crook.actors.reactors.timeline.recorder import TimelineRecorder
from crook.actors.services.background import BackgroundTasks
from crook.actors.services.control.approval import Approvals
from crook.actors.services.control.panes import Panes
from crook.actors.services.control.state import AgentStates
from crook.actors.services.devices.codes import PairingCodes
from crook.actors.services.devices.registry import DeviceRegistry
from crook.actors.services.freshness import Freshness
from crook.actors.services.transcripts.library import TranscriptLibrary
from crook.bus import Bus
from crook.bus.demand import DemandTracker
from crook.bus.ticker import Ticker


@attrs.frozen(kw_only=True)
class Identity:
    server_id: str
    server_name: str
    public_url: str
    address: str  # The IP that the API is bound to.
    machines: Mapping[str, str]  # The URLs of the user's other crooks, by name.
    own_hosts: tuple[str, ...]  # Stand in for a caller's loopback Host, in this order.
    allowed_origins: Set[str]


@attrs.frozen(kw_only=True)
class Services:
    identity: Identity
    bus: Bus
    ticker: Ticker
    demand: DemandTracker
    herdr: HerdrEventWatcher
    panes: Panes
    background: BackgroundTasks
    scanner: PortScanner
    git: GitReader
    projector: SuggestionProjector
    freshness: Freshness
    reaper: RelayReaper
    devices: DeviceRegistry
    codes: PairingCodes
    states: AgentStates
    approvals: Approvals
    courier: Courier
    timeline: TimelineRecorder
    transcripts: TranscriptLibrary
    reviews: ReviewTracker
