"""What the routes are handed."""

from collections.abc import Mapping, Set

import attrs

from crook.actors.alerts.courier import Courier
from crook.actors.control.errands import Errands
from crook.actors.control.panes import Panes
from crook.actors.demand import DemandTracker
from crook.actors.devices.codes import PairingCodes
from crook.actors.devices.registry import DeviceRegistry
from crook.actors.git.reader import GitReader
from crook.actors.herdr.watcher import HerdrEventWatcher
from crook.actors.ports.scanner import PortScanner
from crook.actors.questions.approval import Approvals
from crook.actors.questions.state import AgentStates
from crook.actors.relays.reaper import RelayReaper
from crook.actors.reviews.tracker import ReviewTracker
from crook.actors.suggestions.freshness import Freshness
from crook.actors.suggestions.projector import SuggestionProjector
from crook.actors.ticker import Ticker
from crook.actors.timeline.recorder import TimelineRecorder
from crook.actors.transcripts.library import TranscriptLibrary
from crook.bus import Bus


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
    errands: Errands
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
