"""What the routes are handed."""

from collections.abc import Set

import attrs

from crook.actors.control.panes import Panes
from crook.actors.demand import DemandTracker
from crook.actors.devices.codes import PairingCodes
from crook.actors.devices.registry import DeviceRegistry
from crook.actors.git.reader import GitReader
from crook.actors.herdr.watcher import HerdrEventWatcher
from crook.actors.ports.scanner import PortScanner
from crook.actors.relays.reaper import RelayReaper
from crook.actors.suggestions.freshness import Freshness
from crook.actors.suggestions.projector import SuggestionProjector
from crook.actors.ticker import Ticker
from crook.bus import Bus


@attrs.frozen(kw_only=True)
class Identity:
    server_id: str
    server_name: str
    public_url: str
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
    scanner: PortScanner
    git: GitReader
    projector: SuggestionProjector
    freshness: Freshness
    reaper: RelayReaper
    devices: DeviceRegistry
    codes: PairingCodes
