"""The one place where the daemon's parts are made and handed to each other."""

import secrets
import ssl
import urllib.parse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import attrs

from crook.actors.adapters.agents.channel import Channel
from crook.actors.adapters.agents.claude.channel import ClaudeChannel
from crook.actors.adapters.agents.codex.channel import CodexChannel
from crook.actors.adapters.database import Database
from crook.actors.adapters.forge.gh import Gh
from crook.actors.adapters.forge.github import GitHub
from crook.actors.adapters.forge.seam import Forge
from crook.actors.adapters.git.reader import GitReader
from crook.actors.adapters.git.runner import GitRunner
from crook.actors.adapters.herdr.discovery import SessionPaths
from crook.actors.adapters.system.choice import System
from crook.actors.observers.routes.reaper import RelayReaper
from crook.actors.observers.routes.store import RelayStore
from crook.actors.projectors.events.narrator import LayoutNarrator
from crook.actors.projectors.suggestions.projector import SuggestionProjector
from crook.actors.projectors.suggestions.rules import RuleSet
from crook.actors.projectors.suggestions.sources import SOURCES
from crook.actors.reactors.alerts.alert import Notice
from crook.actors.reactors.alerts.alerter import Alerter
from crook.actors.reactors.alerts.audience import Audience
from crook.actors.reactors.alerts.courier import Courier
from crook.actors.reactors.alerts.fcm import Fcm, ServiceAccount
from crook.actors.reactors.alerts.pull_alerter import PullAlerter
from crook.actors.reactors.alerts.task_alert import alert_failure
from crook.actors.reactors.alerts.web_push import WebPush
from crook.actors.reactors.reviews.archive import Archive
from crook.actors.reactors.reviews.draft_store import DraftStore
from crook.actors.reactors.reviews.drafts import Drafts
from crook.actors.reactors.reviews.overlay_handler import DraftHandler
from crook.actors.reactors.reviews.targets import Targets
from crook.actors.reactors.reviews.tracker import ReviewTracker
from crook.actors.reactors.sidebar.mirror import SidebarMirror
from crook.actors.reactors.timeline.recorder import TimelineRecorder
from crook.actors.services.background import BackgroundTasks
from crook.actors.services.cleanup.service import Cleanups
from crook.actors.services.comments.service import Comments
from crook.actors.services.comments.store import CommentStore
from crook.actors.services.control.answers import Answers
from crook.actors.services.control.interrupting import Interrupts
from crook.actors.services.control.lifecycle import Lifecycle
from crook.actors.services.control.panes import Panes
from crook.actors.services.control.presses import Presses
from crook.actors.services.control.state import AgentStates
from crook.actors.services.control.waiting import WaitingPrompts
from crook.actors.services.devices.codes import PairingCodes
from crook.actors.services.devices.markers import RevocationMarkers
from crook.actors.services.devices.registry import DeviceRegistry
from crook.actors.services.freshness import Freshness
from crook.actors.services.herdr import HerdrSessions
from crook.actors.services.inbox.opened import OpenedNews
from crook.actors.services.inbox.service import Inbox
from crook.actors.services.running.commands import Commands
from crook.actors.services.tasks.attempt import Tools
from crook.actors.services.tasks.planning import Planner
from crook.actors.services.tasks.service import Tasks
from crook.actors.services.tasks.store import TaskStore
from crook.actors.services.transcripts.library import TranscriptLibrary
from crook.actors.support.metrics import Metrics
from crook.actors.support.threads import in_thread
from crook.bus import Bus
from crook.bus.demand import DemandTracker
from crook.bus.supervisor import Supervisor
from crook.bus.ticker import Ticker
from crook.http.routes.page import DIST, page_build
from crook.http.server.request_keys import RequestKeys
from crook.http.server.services import Identity, Services
from crook.ops.daemon.observers import Observers
from crook.ops.daemon.settings import Settings
from crook.ops.errors import UserError
from crook.relay import hosts
from crook.relay.config import RelayOptions

NO_CONTACT = "mailto:crook@example.com"  # Push services demand one, and do not write to it.


@attrs.frozen(kw_only=True)
class Core:
    """The daemon without its HTTP server."""

    services: Services
    supervisor: Supervisor


def wire(
    settings: Settings,
    *,
    system: System,
    sessions: SessionPaths,
    database: Database,
    state_folder: Path,
    hook_socket: str,
    admin_token: str,
    address: str,
    tls: Callable[[], ssl.SSLContext] | None = None,
    tailnet_tls: Callable[[], ssl.SSLContext] | None = None,
    forge: Forge | None = None,
) -> Core:
    """Make every part. `address` is the IP that the API is bound to, and `forge` is for the demo.

    Each table is claimed here, or in `Observers`, by the one actor that is handed its writer.
    """
    bus, metrics = Bus(), Metrics()
    supervisor = Supervisor(bus.health.claim())
    add = supervisor.add
    identity = _identity(settings, database, address)
    git = GitReader(GitRunner(metrics.counts), settings.base_branches)
    forge = forge or GitHub(Gh(metrics.quotas))
    ticker = add(Ticker, bus)
    demand = add(DemandTracker, bus.demand.claim())
    channels: dict[str, Channel] = {
        "claude": add(ClaudeChannel, hook_socket, system.open_file_watcher),
        "codex": add(CodexChannel, system.processes, system.listeners),
    }

    # Services
    herdr = HerdrSessions(bus)
    panes = add(Panes, bus, herdr)
    background = add(BackgroundTasks)
    devices = add(DeviceRegistry, database, admin_token, RevocationMarkers(state_folder))
    transcripts = add(TranscriptLibrary, bus, system.open_file_watcher, system.processes)
    presses = add(Presses, bus, bus.presses.claim())
    states = AgentStates(panes, transcripts.recent_messages)
    waiting = add(WaitingPrompts, bus, bus.waiting_prompts.claim(), panes)
    interrupts = Interrupts(panes, system.processes, presses.note_interrupt)
    lifecycle = Lifecycle(
        panes,
        processes=system.processes,
        interrupts=interrupts,
        waiting=waiting,
        transcripts=transcripts,
    )
    task_store = TaskStore(database)
    opened = add(OpenedNews, bus, bus.opened.claim(), database)
    inbox = add(Inbox, bus, demand, transcripts, task_store)

    # Reactors
    web_push = WebPush(database, settings.push_contact or NO_CONTACT)
    courier = Courier(bus, Audience(database, devices, web_push, _fcm(settings), inbox.count_now))
    blank = Notice(server_id=identity.server_id, server_name=identity.server_name, pane="")
    add(Alerter, bus, database, courier, blank, states.read)
    timeline = add(TimelineRecorder, bus, database, transcripts.recent_messages)
    add(
        PullAlerter,
        bus,
        bus.pull_news.claim(),
        database=database,
        courier=courier,
        blank=blank,
        record=timeline.note_pull,
        disabled=settings.disabled_sources,
    )
    targets, archive = Targets(bus, system.processes), Archive(state_folder / "reviews")
    comments = Comments(bus, git, CommentStore(database))
    reviews = add(
        ReviewTracker,
        bus,
        bus.reviews.claim(),
        panes=panes,
        background=background,
        targets=targets,
        archive=archive,
        comments=comments,
    )
    drafts = Drafts(
        bus=bus,
        store=DraftStore(archive),
        git=git,
        targets=targets,
        tracker=reviews,
        background=background,
    )
    if settings.sidebar:
        add(SidebarMirror, bus)

    # Projectors
    rules = RuleSet(SOURCES, metrics, settings.disabled_sources)
    add(SuggestionProjector, bus, bus.rows.claim(), rules, metrics)
    add(LayoutNarrator, bus)

    # Observers
    observe = Observers(settings, bus, supervisor, system, metrics)
    scanner, mapper = observe.panes(sessions, ticker, channels, database)
    observe.repos(git, forge, mapper)
    reaper = add(
        RelayReaper,
        bus,
        bus.routes.claim(),
        bus.relays.claim(),
        ticker=ticker,
        listeners=system.listeners,
        options=RelayOptions(
            forwarded_headers=settings.forwarded_headers,
            tls=tls,
            tailnet_tls=tailnet_tls,
            is_crook_token=lambda token: devices.identify(token) is not None,
            overlay_handler=DraftHandler(drafts, Path(DIST, "overlay.js")),
            read_script=_read_preview_script if settings.whole_app else None,
        ),
        store=RelayStore(database, devices.digests),
        always=settings.relay_always,
        own_address=None if hosts.is_loopback(address) else address,
    )
    devices.on_revoke.append(reaper.revoke)

    freshness = Freshness(bus, ticker, demand, rules.enabled_inputs)
    task_tools = Tools(
        panes=panes,
        lifecycle=lifecycle,
        waiting=waiting,
        git=git,
        planner=Planner(bus, freshness, herdr, git, settings.setups),
        store=task_store,
        scripts=state_folder / "tasks",
    )
    services = Services(
        identity=identity,
        bus=bus,
        metrics=metrics,
        demand=demand,
        freshness=freshness,
        cleanups=Cleanups(panes, git, freshness, system.processes, background),
        herdr=herdr,
        panes=panes,
        background=background,
        lifecycle=lifecycle,
        waiting=waiting,
        tasks=add(Tasks, task_tools, partial(alert_failure, courier, blank, task_store)),
        interrupts=interrupts,
        request_keys=RequestKeys(background, devices),
        ports=scanner,
        relays=reaper,
        git=git,
        forge=forge,
        rules=rules,
        devices=devices,
        codes=PairingCodes(),
        states=states,
        answers=Answers(panes, presses, channels),
        courier=courier,
        inbox=inbox,
        opened=opened,
        timeline=timeline,
        transcripts=transcripts,
        reviews=reviews,
        drafts=drafts,
        comments=comments,
        commands=Commands(panes, system.processes),
        prompts=settings.prompts,
    )
    return Core(services=services, supervisor=supervisor)


async def _read_preview_script(name: str) -> bytes:
    return await in_thread(Path(DIST, "preview", name).read_bytes, key=DIST)


def _identity(settings: Settings, database: Database, address: str) -> Identity:
    return Identity(
        server_id=database.setting("server_id", lambda: secrets.token_hex(8)),
        server_name=settings.name,
        public_url=settings.public_url,
        public_host=urllib.parse.urlsplit(settings.public_url).netloc,
        address=address,
        tls=bool(settings.tls_cert),
        machines=settings.machines,
        allowed_origins=settings.allowed_origins,
        page_build=page_build(),
    )


def _fcm(settings: Settings) -> Fcm | None:
    if not settings.service_account:
        return None
    try:
        with open(settings.service_account, "rb") as file:
            return Fcm(ServiceAccount.parse(file.read(), settings.fcm_project))
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise UserError(f"Cannot use {settings.service_account}: {reason}.") from None
