"""HerdrEventWatcher, with its followers, against a scripted Herdr."""

import json
import shutil

import pytest

from crook.actors.adapters.herdr.client import REPLY_DEADLINE
from crook.actors.adapters.herdr.dialect import STATUS_EVENT
from crook.actors.adapters.herdr.discovery import SessionPaths
from crook.actors.observers.herdr import follower
from crook.actors.observers.herdr.watcher import UNWATCHED_RESCAN, HerdrEventWatcher
from crook.bus import Status
from tests.support.fake_herdr import EVENTS_LOST, FakeHerdr
from tests.support.fake_system import FakeWatcher

MOMENT = 0.1  # Far less than the audit's period, which would hide a lost signal.


class World:
    def __init__(self, rig, home):
        self.rig, self.bus, self.base = rig, rig.bus, home / "herdr"
        self.files = FakeWatcher()

    async def herdr(self, name="default", path=None):
        folder = self.base if name == "default" else self.base / "sessions" / name
        herdr = FakeHerdr(path or folder / "herdr.sock", self.rig.nursery)
        herdr.open("w1:p1")
        return await herdr.start()

    async def start(self, named_socket=None):
        writers = self.rig.writers
        self.watcher = self.rig.start(
            HerdrEventWatcher,
            self.bus,
            writers.sessions,
            writers.panes,
            writers.snapshots,
            paths=SessionPaths(base=str(self.base), named_socket=named_socket),
            open_file_watcher=lambda: self.files,
            metrics=self.rig.metrics,
        )
        await self.rig.advance(MOMENT)

    async def live_panes(self, after=MOMENT):
        await self.rig.advance(after)
        return {pane.id for pane in self.bus.panes.values()}


@pytest.fixture
async def world(rig, home):
    return World(rig, home)


@pytest.fixture
async def herdr(world):
    herdr = await world.herdr()
    await world.start()
    return herdr


async def test_an_event_only_says_to_look_again(world, herdr):
    herdr.open("w1:p2")
    assert await world.live_panes() == {"w1:p1"}
    await herdr.announce(b'{"event":"pane_closed","data":{"pane_id":"w1:p2"}}\n')  # A replay.
    assert await world.live_panes() == {"w1:p1", "w1:p2"}
    assert [request["method"] for request in herdr.requests[:2]] == [
        "events.subscribe",
        "session.snapshot",
    ]


async def test_events_during_a_read_earn_exactly_one_more(rig, world, herdr):
    herdr.delay, before = 1, len(herdr.calls("session.snapshot"))
    await herdr.announce()
    await rig.advance(0.5)
    for number in range(2, 51):
        herdr.open(f"w1:p{number}")
        await herdr.announce()
    assert len(await world.live_panes(after=5)) == 50
    assert len(herdr.calls("session.snapshot")) == before + 2


@pytest.mark.parametrize(
    ("change", "snapshots"),
    [({"tokens": {"chip": "x"}}, 0), ({"tokens": {"other": "x"}}, 1), ({"label": "x"}, 1)],
)
async def test_the_echo_of_its_own_report_to_the_sidebar_costs_no_snapshot(
    rig, world, herdr, change, snapshots
):
    before = len(herdr.calls("session.snapshot"))
    record = rig.bus.snapshots.get("default")["panes"][0] | {"revision": 9} | change
    event = {"event": "pane_updated", "data": {"pane": record}}
    await herdr.announce(json.dumps(event).encode() + b"\n")
    await rig.advance(MOMENT)
    assert len(herdr.calls("session.snapshot")) == before + snapshots


async def test_a_large_session_is_audited_less_often(rig, world, herdr):
    for number in range(2, 3 * follower.PANES_PER_AUDIT + 1):
        herdr.open(f"w1:p{number}")
    await herdr.announce()
    await rig.advance(MOMENT)
    before = len(herdr.calls("session.snapshot"))
    await rig.advance(7 * follower.AUDIT_EVERY)
    assert len(herdr.calls("session.snapshot")) == before + 2


async def test_the_audit_finds_and_counts_what_no_event_announced(rig, world, herdr):
    herdr.open("w1:p2")
    assert await world.live_panes(after=follower.AUDIT_EVERY + 1) == {"w1:p1", "w1:p2"}
    assert rig.metrics.counts["herdr_drift"] == 1


async def test_a_server_that_lacks_an_event_is_polled(rig, world):
    herdr = await world.herdr()
    herdr.missing = {"pane.moved"}
    await world.start()
    herdr.open("w1:p2")
    assert await world.live_panes(after=follower.UNANNOUNCED_EVERY + MOMENT) == {"w1:p1", "w1:p2"}
    assert rig.metrics.counts["herdr_drift"] == 0


async def test_status_is_subscribed_for_agents_only_and_the_layout_once(rig, world, herdr):
    herdr.open("w1:p2", "idle")
    await herdr.announce()
    await rig.advance(MOMENT)
    layout, *statuses = (call["subscriptions"] for call in herdr.calls("events.subscribe"))
    assert len(layout) == 24
    assert statuses == [[{"type": "pane.agent_status_changed", "pane_id": "w1:p2"}]]

    herdr.open("w1:p2", "blocked")
    await herdr.announce(to=STATUS_EVENT)
    await rig.advance(MOMENT)
    assert rig.bus.panes.get("w1:p2").listed.status == "blocked"
    herdr.open("w1:p2")
    await herdr.announce()
    await rig.advance(MOMENT)
    assert herdr.subscriptions() == [layout]


async def test_an_overflow_is_no_outage(rig, world, herdr):
    herdr.open("w1:p2")
    await herdr.announce(b'{"id":"","error":{"code":"events_lost","message":"overflow"}}\n')
    assert await world.live_panes(after=0) >= {"w1:p1"}
    assert await world.live_panes() == {"w1:p1", "w1:p2"}


@pytest.mark.parametrize("to", ["pane.created", STATUS_EVENT])
async def test_a_change_between_two_subscriptions_is_seen_after_each_overflow(rig, world, to):
    """From 0.9 nothing is replayed, so a snapshot must follow each new subscription."""
    herdr = await world.herdr()
    herdr.open("w1:p1", "idle")
    await world.start()
    for seq in range(2, 10):
        await herdr.announce(json.dumps(EVENTS_LOST).encode() + b"\n", to=to)
        await rig.advance(follower.FIRST_RETRY / 2)
        assert len(herdr.subscriptions()) == 1
        herdr.open("w1:p1", "idle", seq=seq)
        await rig.advance(MOMENT)
        assert (rig.bus.panes.get("w1:p1").listed.seq, len(herdr.subscriptions())) == (seq, 2)


async def test_an_overflow_in_place_of_the_first_reply_is_no_outage(world, capsys):
    herdr = await world.herdr()
    herdr.scripted["events.subscribe"] = [EVENTS_LOST]
    await world.start()
    assert await world.live_panes() == {"w1:p1"}
    assert "waiting for Herdr" not in capsys.readouterr().out


async def test_two_servers_may_use_the_same_ids(rig, world):
    default, lab = await world.herdr(), await world.herdr("lab")
    default.open("w1:p1", "working")
    lab.open("w1:p1", "idle")
    lab.panes["w1:p1"]["completion_seq"] = 7
    await world.start()
    listed = {p.id: (p.listed.status, p.listed.completion) for p in rig.bus.panes.values()}
    assert listed == {"w1:p1": ("working", 0), "lab/w1:p1": ("idle", 7)}


async def test_a_handoff_ends_the_streams_and_loses_nothing(rig, world, herdr):
    await herdr.end_streams()
    await rig.settle()
    assert rig.bus.session_states() == {"default": "down"}
    assert rig.bus.panes.status_of("w1:p1") is Status.UNAVAILABLE  # Not gone.
    herdr.open("w1:p2")
    assert await world.live_panes() == {"w1:p1", "w1:p2"}


@pytest.mark.parametrize(
    "garbage",
    [b"", b"\xff\xfe\n", b"[]\n", b'{"result":{"snapshot":{"panes":[3]}}}\n', b"[" * 9999 + b"\n"],
    ids=["nothing", "not-utf-8", "no-object", "odd-snapshot", "deep"],
)
async def test_nonsense_is_an_outage_and_no_crash(rig, world, herdr, garbage):
    herdr.garbage = garbage
    await herdr.announce(garbage)
    await herdr.end_streams()
    assert await world.live_panes(after=1) == set()
    assert rig.bus.session_states() == {"default": "down"}
    herdr.garbage = None
    assert await world.live_panes(after=follower.LAST_RETRY) == {"w1:p1"}
    assert rig.health(world.watcher).restarts == 0


async def test_an_absent_herdr_is_logged_once_and_found_at_once(rig, world, capsys):
    await world.start()
    await rig.advance(30)
    assert rig.bus.session_states() == {"default": "down"}
    assert capsys.readouterr().out.count("waiting for Herdr") == 1
    await world.herdr()
    world.files.report(world.base)
    assert await world.live_panes() == {"w1:p1"}


async def test_a_stopped_session_is_down_until_its_directory_goes(rig, world, herdr):
    lab = await world.herdr("lab")
    world.files.report(world.base / "sessions")
    assert await world.live_panes() == {"w1:p1", "lab/w1:p1"}
    lab.stop()
    assert await world.live_panes() == {"w1:p1"}
    assert rig.bus.session_states() == {"default": "live", "lab": "down"}

    shutil.rmtree(world.base / "sessions/lab")
    world.files.report(world.base / "sessions/lab")
    await rig.advance(MOMENT)
    assert (rig.bus.session_states(), list(rig.bus.panes)) == ({"default": "live"}, ["w1:p1"])


async def test_a_frozen_session_holds_up_no_other(rig, world):
    frozen, lab = await world.herdr(), await world.herdr("lab")
    await world.start()
    frozen.delay = 1000
    await frozen.announce()
    lab.open("w1:p2")
    await lab.announce()
    assert await world.live_panes() == {"w1:p1", "lab/w1:p1", "lab/w1:p2"}
    assert await world.live_panes(after=REPLY_DEADLINE) == {"lab/w1:p1", "lab/w1:p2"}
    frozen.delay = 0
    assert "w1:p1" in await world.live_panes(after=REPLY_DEADLINE + 1)


async def test_a_named_socket_is_followed_once_it_appears(world, home):
    (home / "odd").mkdir()
    await world.start(named_socket=str(home / "odd/place.sock"))
    await world.herdr(path=home / "odd/place.sock")
    world.files.report(home / "odd/place.sock")
    assert await world.live_panes() == {"w1:p1"}


async def test_with_no_room_for_watches_sessions_are_still_found(world):
    world.files.full = True
    await world.start()
    await world.herdr("lab")
    assert await world.live_panes(after=UNWATCHED_RESCAN + MOMENT) == {"lab/w1:p1"}


async def test_looking_again_needs_no_event(rig, herdr):
    herdr.open("w1:p2")
    await rig.bus.look_again_at_herdr.at(["default"])
    assert rig.bus.panes.get("w1:p2")


async def test_after_crashes_it_publishes_all_anew(rig, world):
    herdr, lab = await world.herdr(), await world.herdr("lab")
    await world.start()
    herdr.delay = 1  # So that these crashes come in the middle of a request.
    for _ in range(3):
        await rig.crash(world.watcher)
        await rig.restart(world.watcher)
    await rig.crash(world.watcher)
    assert rig.bus.session_states() == {"default": "down", "lab": "down"}
    assert rig.bus.panes.status_of("w1:p1") is Status.UNAVAILABLE
    assert (herdr.subscriptions(), world.files.watched) == ([], set())

    herdr.delay = 0
    lab.stop()
    shutil.rmtree(world.base / "sessions")
    herdr.panes.clear()
    herdr.open("w1:p2")
    await rig.restart(world.watcher)
    assert await world.live_panes() == set(rig.bus.panes) == {"w1:p2"}
    assert list(rig.bus.sessions) == list(rig.bus.snapshots) == ["default"]
    assert len(herdr.subscriptions()) == 1
