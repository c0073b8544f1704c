"""The one place where the daemon's parts are made and handed to each other."""

import secrets
import ssl
import urllib.parse
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

import attrs
import trio

from crook.actors.adapters.database import Database
from crook.actors.adapters.git.reader import GitReader
from crook.actors.adapters.git.runner import GitRunner
from crook.actors.adapters.herdr.discovery import SessionPaths
from crook.actors.adapters.system.choice import System
from crook.actors.observers.git.observer import GitObserver
from crook.actors.observers.herdr.generations import Generations
from crook.actors.observers.herdr.watcher import HerdrEventWatcher
from crook.actors.observers.ports.attribution import Hidden
from crook.actors.observers.ports.scanner import PortScanner
from crook.actors.observers.routes.reaper import RelayReaper
from crook.actors.observers.shells.mapper import PaneMapper
from crook.actors.projectors.events.narrator import LayoutNarrator
from crook.actors.projectors.suggestions.chips import Kind
from crook.actors.projectors.suggestions.projector import SuggestionProjector
from crook.actors.reactors.alerts.alert import Notice
from crook.actors.reactors.alerts.alerter import Alerter
from crook.actors.reactors.alerts.courier import Courier
from crook.actors.reactors.alerts.fcm import Fcm, ServiceAccount
from crook.actors.reactors.alerts.web_push import WebPush
from crook.actors.reactors.reviews.archive import Archive
from crook.actors.reactors.reviews.drafts import DraftHandler
from crook.actors.reactors.reviews.targets import Targets
from crook.actors.reactors.reviews.tracker import ReviewTracker
from crook.actors.reactors.sidebar.mirror import SidebarMirror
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
from crook.bus.supervisor import Actor, supervise
from crook.bus.ticker import Ticker
from crook.http.routes.page import DIST
from crook.http.server.services import Identity, Services
from crook.ops.daemon.settings import Settings
from crook.ops.errors import UserError
from crook.relay import hosts
from crook.relay.listener import RelayOptions

NO_CONTACT = "mailto:crook@example.com"  # Push services demand one, and do not write to it.


@attrs.frozen(kw_only=True)
class Core:
    services: Services
    actors: list[Actor]

    async def run(self) -> NoReturn:
        async with trio.open_nursery() as nursery:
            for actor in self.actors:
                nursery.start_soon(supervise, self.services.bus, actor)
        raise AssertionError("unreachable")


def wire(
    settings: Settings,
    *,
    system: System,
    sessions: SessionPaths,
    database: Database,
    reviews_folder: Path,
    admin_token: str,
    address: str,
    tls: Callable[[], ssl.SSLContext] | None = None,
) -> Core:
    """`address` is the IP that the API is bound to."""
    bus = Bus()
    ticker = Ticker(bus)
    demand = DemandTracker(bus)
    devices = DeviceRegistry(database, admin_token)
    generations = Generations(database)
    herdr = HerdrEventWatcher(bus, sessions, system.open_file_watcher, generations)
    panes, background = Panes(herdr), BackgroundTasks()
    transcripts = TranscriptLibrary(bus, system.open_file_watcher)
    git = GitReader(GitRunner(bus.counts), settings.base_branches)
    hidden = Hidden(settings.hidden_ports, settings.hidden_processes)
    scanner = PortScanner(bus, ticker, system.listeners, system.processes, hidden)
    projector = SuggestionProjector(bus, set(map(Kind, settings.disabled_sources)))
    reaper = RelayReaper(
        bus,
        ticker,
        system.listeners,
        RelayOptions(
            forwarded_headers=settings.forwarded_headers,
            tls=tls,
            is_crook_token=lambda token: devices.identify(token) is not None,
            overlay_handler=lambda request: drafts(request),  # It needs these relays first.
        ),
        always=settings.relay_always,
        own_address=None if hosts.is_loopback(address) else address,
    )
    targets = Targets(bus, reaper.relays, system.processes)
    reviews = ReviewTracker(bus, panes, targets, Archive(reviews_folder))
    drafts: DraftHandler = DraftHandler(reviews, Path(DIST, "overlay.js"))
    devices.on_revoke.append(reaper.revoke)
    identity = Identity(
        server_id=database.setting("server_id", lambda: secrets.token_hex(8)),
        server_name=settings.name,
        public_url=settings.public_url,
        address=address,
        machines=settings.machines,
        own_hosts=(urllib.parse.urlsplit(settings.public_url).netloc, hosts.authority(address, 0)),
        allowed_origins=settings.allowed_origins,
    )
    services = Services(
        identity=identity,
        bus=bus,
        ticker=ticker,
        demand=demand,
        herdr=herdr,
        panes=panes,
        background=background,
        scanner=scanner,
        git=git,
        projector=projector,
        freshness=Freshness(bus, ticker, demand),
        reaper=reaper,
        devices=devices,
        codes=PairingCodes(),
        states=AgentStates(panes, transcripts.recent_messages),
        approvals=Approvals(bus, panes, background, generations),
        courier=Courier(
            bus, devices, WebPush(database, settings.push_contact or NO_CONTACT), _fcm(settings)
        ),
        timeline=TimelineRecorder(bus, database),
        transcripts=transcripts,
        reviews=reviews,
    )
    blank = Notice(server_id=identity.server_id, server_name=identity.server_name, pane="")
    actors: list[Actor] = [
        ticker,
        demand,
        devices,
        herdr,
        background,
        PaneMapper(bus, ticker, system.processes),
        scanner,
        GitObserver(bus, git, system.processes, system.open_file_watcher),
        reaper,
        projector,
        LayoutNarrator(bus),
        Alerter(bus, services.courier, blank, services.states.read),
        services.timeline,
        transcripts,
        reviews,
        *([SidebarMirror(bus, projector)] if settings.sidebar else []),
    ]
    return Core(services=services, actors=actors)


def _fcm(settings: Settings) -> Fcm | None:
    if not settings.service_account:
        return None
    try:
        with open(settings.service_account, "rb") as file:
            return Fcm(ServiceAccount.parse(file.read(), settings.fcm_project))
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise UserError(f"Cannot use {settings.service_account}: {reason}.") from None
