"""ReviewTracker, over a real folder, with a keyboard that only takes note."""

import contextlib
import errno
import json
import os
from functools import partial

import pytest
import trio

from crook.actors.adapters.database import Database, StorageError
from crook.actors.adapters.herdr.client import HerdrDown
from crook.actors.reactors.reviews import delivery, targets
from crook.actors.reactors.reviews.archive import Archive
from crook.actors.reactors.reviews.follower import RETRY_AFTER
from crook.actors.reactors.reviews.handover import Handover
from crook.actors.reactors.reviews.pick import Pick
from crook.actors.reactors.reviews.review import PageNote, Review
from crook.actors.reactors.reviews.targets import Targets
from crook.actors.reactors.reviews.tracker import PRUNE_EVERY, NeedsConfirmation, ReviewTracker
from crook.actors.services.background import BackgroundTasks
from crook.actors.services.comments.anchors import Anchor
from crook.actors.services.comments.comment import Comment
from crook.actors.services.comments.service import Comments
from crook.actors.services.comments.store import CommentStore
from crook.actors.services.control.panes import PaneHandle
from crook.actors.services.control.prompting import Delivery, DownBeforeTyping, NotReady
from crook.actors.support.errors import Conflict
from crook.actors.support.threads import DiskTimeout
from crook.bus import Status
from crook.bus.facts.agents import ProcessId
from tests.support.actors import make_pane, make_shell

REVIEW = Review(
    url="diff:w1:p1", selections=[], pageNotes=[PageNote(comment="Tidy up")], consoleErrors=[]
)
TYPING = 1  # Seconds that a prompt takes.


class World:
    """It stands in for Panes, and for `send_prompt`."""

    def __init__(self, rig, home, database):
        self.comments = Comments(rig.bus, None, CommentStore(database))
        self.rig, self.cwd, self.folder = rig, str(home), home / "reviews"
        self.seq, self.typed = 0, []
        self.delivery = Delivery(acknowledged=True, detail="")  # Or the error to raise.
        self.agent_is("working")

    def start(self):
        self.tracker = self.rig.start(
            ReviewTracker,
            self.rig.bus,
            self.rig.writers.reviews,
            panes=self,
            background=self.rig.start(BackgroundTasks),
            targets=Targets(self.rig.bus, processes=None),
            archive=Archive(self.folder),
            comments=self.comments,
        )

    async def find(self, pane_id):
        return PaneHandle(self.rig.bus.panes.get(pane_id), None)

    async def fresh_agent(self, pane_id):
        return self.rig.bus.agents.get(pane_id)

    async def send_prompt(self, panes, handle, text):
        if isinstance(self.delivery, Exception):
            raise self.delivery
        await trio.sleep(TYPING)
        self.typed.append(text)
        return self.delivery

    def agent_is(self, status, pane_id="w1:p1", terminal_id="t", shell_pid=100, **agent_fields):
        self.seq += 1
        pane = make_pane(pane_id, status, seq=self.seq, terminal_id=terminal_id)
        self.rig.show_panes(pane, **agent_fields)
        shell = make_shell(self.cwd, terminal_id=terminal_id, pid=shell_pid, at_prompt=False)
        self.rig.writers.shells.put(pane_id, shell)

    async def hold(self):
        return (await self.tracker.send(REVIEW, "w1:p1", confirmed=True)).id

    async def outcome(self, review_id, after=TYPING):
        """Its status, and how many prompts the agent has had in all."""
        await self.rig.advance(after)
        sent = self.rig.bus.reviews.get(review_id)
        return "held" if sent.held else sent.status, len(self.typed)

    def note_on(self, review_id):
        return self.rig.bus.reviews.get(review_id).delivery_note


@pytest.fixture
def database(home):
    with contextlib.closing(Database(str(home / "crook.db"))) as opened:
        yield opened


@pytest.fixture
async def unstarted(rig, home, database, monkeypatch):
    world = World(rig, home, database)
    monkeypatch.setattr(delivery, "send_prompt", world.send_prompt)
    return world


@pytest.fixture
async def world(rig, unstarted):
    unstarted.start()
    await rig.settle()
    return unstarted


async def test_a_review_for_a_working_agent_is_confirmed_held_typed_and_followed(world):
    with pytest.raises(NeedsConfirmation):
        await world.tracker.send(REVIEW, "w1:p1", confirmed=False)
    review = await world.hold()
    for status, outcome in [
        ("blocked", ("held", 0)),
        ("unknown", ("held", 0)),
        ("done", ("queued", 1)),
        ("working", ("working", 1)),
        ("blocked", ("blocked", 1)),
        ("idle", ("done", 1)),
        ("working", ("done", 1)),
    ]:
        world.agent_is(status)
        assert await world.outcome(review) == outcome, status


async def test_held_reviews_go_one_to_a_turn(world):
    first, second = await world.hold(), await world.hold()
    world.agent_is("idle")
    assert [await world.outcome(one) for one in (first, second)] == [("queued", 1), ("held", 1)]
    world.agent_is("done")
    assert [await world.outcome(one) for one in (first, second)] == [("done", 2), ("queued", 2)]


async def test_a_restarted_tracker_acts_on_what_changed_while_it_was_down(rig, world):
    review = await world.hold()
    await rig.crash(world.tracker)
    assert rig.bus.reviews.status_of(review) is Status.UNAVAILABLE
    world.agent_is("idle")
    await rig.restart(world.tracker)
    assert await world.outcome(review) == ("queued", 1)
    await rig.crash(world.tracker)
    await rig.restart(world.tracker)
    assert await world.outcome(review) == ("queued", 1)


@pytest.mark.parametrize(
    ("change", "outcome"),
    [
        ({"pane_id": "w2:p7"}, ("queued", 1)),
        ({"terminal_id": "handed off"}, ("queued", 1)),
        ({"terminal_id": "restarted", "shell_pid": 200}, ("lost", 0)),
        ({"pane_id": "w2:p7", "terminal_id": "another"}, ("lost", 0)),
    ],
)
async def test_a_held_review_goes_to_its_own_agent_or_to_none(rig, world, change, outcome):
    review = await world.hold()
    rig.lose_herdr()
    assert await world.outcome(review) == ("held", 0)
    world.agent_is("idle", **change)
    assert await world.outcome(review) == outcome


async def test_a_held_review_is_lost_if_its_agent_has_gone_to_another_project(world):
    review = await world.hold()
    world.cwd = "/"
    world.agent_is("idle")
    assert await world.outcome(review) == ("lost", 0)


async def test_a_held_review_is_tried_again_after_the_disk_was_slow(rig, world, monkeypatch):
    def hang(*_):
        raise DiskTimeout

    review = await world.hold()
    with monkeypatch.context() as patch:
        patch.setattr(targets, "is_within", hang)
        world.agent_is("idle")
        assert await world.outcome(review) == ("held", 0)
    await rig.advance(RETRY_AFTER)
    assert await world.outcome(review) == ("queued", 1)


def disk_full(pick):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("status", ["working", "idle"])
async def test_a_review_that_could_not_be_saved_is_never_typed(rig, world, monkeypatch, status):
    world.agent_is(status)
    with monkeypatch.context() as patch:
        patch.setattr(world.tracker.archive, "save_pick", disk_full)
        with pytest.raises(StorageError, match="No space"):
            await world.hold()
    world.agent_is("idle")
    (review,) = rig.bus.reviews
    assert await world.outcome(review) == ("lost", 0)


async def test_a_review_that_was_saved_stays_held_while_the_disk_is_full(rig, world, monkeypatch):
    review = await world.hold()
    with monkeypatch.context() as patch:
        patch.setattr(world.tracker.archive, "save_pick", disk_full)
        assert (await world.tracker.follow_up(review, "And this", confirmed=True)).held
        world.agent_is("idle")
        assert await world.outcome(review) == ("held", 0)
    await rig.advance(RETRY_AFTER)
    assert await world.outcome(review) == ("queued", 1)


async def test_a_follow_up_to_a_held_review_adds_no_second_prompt(world):
    review = await world.hold()
    assert (await world.tracker.follow_up(review, "And this", confirmed=True)).follow_ups == 1
    world.agent_is("idle")
    assert await world.outcome(review) == ("queued", 1)
    world.agent_is("idle", terminal_id="restarted", shell_pid=200)
    with pytest.raises(Conflict, match="replaced"):
        await world.tracker.follow_up(review, "More", confirmed=True)


async def test_a_review_is_typed_whole_even_if_its_sender_hangs_up(rig, world):
    world.agent_is("idle")
    async with trio.open_nursery() as request:
        request.start_soon(world.hold)
        await rig.settle()
        request.cancel_scope.cancel()
    await rig.advance(TYPING)
    (review,) = rig.bus.reviews
    assert await world.outcome(review) == ("queued", 1)


async def test_an_old_review_leaves_the_table_with_its_folder(rig, world):
    old, recent = await world.hold(), await world.hold()
    os.utime(world.tracker.archive.note_path(old).parent, (0, 0))
    await rig.advance(PRUNE_EVERY)
    assert list(rig.bus.reviews) == [recent]


DRAFT = NotReady("There is a draft in its input box.")


SLOW = 60  # Seconds.


def slowed(call):
    async def slow(*arguments):
        await trio.sleep(SLOW)
        return await call(*arguments)

    return slow


async def give_up_on(world, review=None):
    """Send a review, or a follow-up to one, and stop waiting once it can get no further."""
    tracker, handover = world.tracker, Handover()
    options = {"confirmed": True, "handover": handover}
    send = partial(tracker.send, REVIEW, "w1:p1", **options)
    follow_up = partial(tracker.follow_up, review, "And this", **options)
    async with trio.open_nursery() as request:
        request.start_soon(follow_up if review else send)
        await world.rig.settle()
        request.cancel_scope.cancel()
    return tracker.stop_waiting(handover)


@pytest.mark.parametrize("status", ["idle", "working"])
async def test_a_send_that_is_given_up_before_it_is_accepted_never_goes(rig, world, status):
    world.agent_is(status)
    world.fresh_agent = slowed(world.fresh_agent)
    assert await give_up_on(world) is None
    await rig.advance(SLOW + TYPING)
    assert (world.typed, list(rig.bus.reviews), list(world.folder.glob("[!.]*"))) == ([], [], [])


@pytest.mark.parametrize(("status", "typed"), [("idle", 1), ("working", 0)])
async def test_nor_does_a_follow_up(rig, world, status, typed):
    review = await world.hold()
    world.agent_is(status)
    await rig.advance(TYPING)
    world.fresh_agent = slowed(world.fresh_agent)
    assert await give_up_on(world, review) is None
    await rig.advance(SLOW + TYPING)
    assert (len(world.typed), rig.bus.reviews.get(review).follow_ups) == (typed, 0)
    assert "And this" not in world.tracker.archive.note_text(review)


@pytest.mark.parametrize("is_follow_up", [False, True])
@pytest.mark.parametrize(
    ("failure", "outcome"),
    [
        (None, ("queued", 1)),
        (DRAFT, ("queued", 1)),
        (DownBeforeTyping("Herdr is silent."), ("queued", 1)),
        (HerdrDown("Part of it may have been typed."), ("lost", 0)),
    ],
)
async def test_one_given_up_while_it_is_typed_is_queued_and_goes_at_most_once(
    rig, world, monkeypatch, failure, outcome, is_follow_up
):
    earlier = None
    if is_follow_up:
        earlier = await world.hold()
        for status in ("idle", "working", "done"):
            world.agent_is(status)
            await rig.advance(TYPING)
        world.typed.clear()
    world.agent_is("idle")
    takes, world.delivery = world.delivery, failure or world.delivery
    monkeypatch.setattr(delivery, "send_prompt", slowed(world.send_prompt))
    sent = await give_up_on(world, earlier)
    assert (sent.status, sent.follow_ups) == ("queued", is_follow_up)
    assert rig.bus.reviews.get(sent.id) == sent
    await rig.advance(SLOW + TYPING)
    world.delivery = takes
    assert await world.outcome(sent.id, after=SLOW * 4) == outcome
    assert "Tidy up" in world.tracker.archive.note_text(sent.id)


async def test_a_held_review_waits_out_a_draft_and_says_why(world):
    review = await world.hold()
    takes, world.delivery = world.delivery, DRAFT
    world.agent_is("idle")
    assert await world.outcome(review, after=RETRY_AFTER * 3) == ("held", 0)
    assert "draft" in world.note_on(review)
    assert world.rig.bus.reviews.get(review).seq == 1
    assert Archive(world.folder).load_picks()[0].is_held
    world.delivery = takes
    assert await world.outcome(review, after=RETRY_AFTER + TYPING) == ("queued", 1)
    assert world.note_on(review) == ""


async def test_a_direct_send_that_types_nothing_leaves_nothing_behind(rig, world):
    review = await world.hold()
    world.agent_is("idle")
    await world.outcome(review)
    world.agent_is("done")
    await world.outcome(review)
    files = {path: path.read_bytes() for path in world.folder.glob("*/*")}
    facts, world.delivery = list(rig.bus.reviews.values()), DRAFT
    with pytest.raises(NotReady):
        await world.hold()
    with pytest.raises(NotReady):
        await world.tracker.follow_up(review, "And this", confirmed=False)
    assert {path: path.read_bytes() for path in world.folder.glob("*/*")} == files
    assert list(rig.bus.reviews.values()) == facts


async def test_a_review_that_was_not_acknowledged_says_so_and_is_not_called_done(world):
    review = await world.hold()
    world.delivery = Delivery(acknowledged=False, detail="It is still in the box.")
    world.agent_is("done")
    await world.outcome(review)
    world.agent_is("idle")
    assert await world.outcome(review) == ("queued", 1)
    assert world.note_on(review) == "It is still in the box."


async def test_a_review_that_was_partly_typed_is_never_typed_again(world):
    review = await world.hold()
    takes, world.delivery = world.delivery, Conflict("A dialog opened before the Enter.")
    world.agent_is("idle")
    await world.outcome(review)
    world.delivery = takes
    assert await world.outcome(review, after=RETRY_AFTER * 2) == ("lost", 0)
    assert "dialog" in world.note_on(review)


@pytest.mark.parametrize(
    ("was", "now", "outcome"),
    [
        ((1, "one"), (1, "two"), ("lost", 0)),
        ((1, "one"), (2, "one"), ("queued", 1)),
        ((1, "one"), (1, ""), ("held", 0)),
        ((1, ""), (1, "one"), ("queued", 1)),
        ((1, ""), (2, ""), ("lost", 0)),
    ],
)
async def test_a_held_review_belongs_to_its_conversation(world, was, now, outcome):
    world.agent_is("working", process=ProcessId(was[0], 0), conversation=was[1])
    review = await world.hold()
    world.agent_is("idle", process=ProcessId(now[0], 0), conversation=now[1])
    assert await world.outcome(review) == outcome


async def test_a_review_is_not_lost_before_its_agent_has_been_looked_at(rig, world):
    review = await world.hold()
    rig.writers.agents.drop("w1:p1")
    assert await world.outcome(review) == ("held", 0)
    rig.writers.agents.replace("w1:p1", {})
    assert await world.outcome(review) == ("lost", 0)


@pytest.mark.parametrize(
    ("stored", "status", "outcome"),
    [
        ({"status": "working"}, "idle", ("done", 0)),
        ({"status": "working", "session": "/x/one.jsonl"}, "blocked", ("blocked", 0)),
        ({"status": "working", "session": "two"}, "working", ("lost", 0)),
        ({"status": "working", "session": "two", "kind": "codex"}, "working", ("working", 0)),
        ({"status": "queued"}, "idle", ("queued", 0)),
        ({"status": "queued", "prompt": "Read it"}, "idle", ("queued", 1)),
    ],
)
async def test_a_record_of_the_first_release_settles(unstarted, stored, status, outcome):
    world = unstarted
    record = {"id": "old", "pane": "w1:p1", "url": "", "scope": world.cwd, "terminal_id": "t"}
    record |= {"kind": "claude", "session": "", "prompt": "", "agent_seq": 4, "format": 1} | stored
    (world.folder / "old").mkdir(parents=True)
    (world.folder / "old/pick.json").write_text(json.dumps(record))
    world.seq = 1_800_000_000_000
    world.agent_is(status, kind=record["kind"], conversation="one", predates_crook=True)
    world.start()
    assert await world.outcome("old") == outcome


@pytest.mark.parametrize(
    ("stored", "is_returned"),
    [
        (None, True),
        ({"prompt": "Read it", "status": "lost"}, True),
        ({"prompt": "Read it", "terminal_id": "gone"}, True),
        ({"prompt": "Read it", "scope": "/elsewhere"}, True),
        ({"prompt": "", "terminal_id": "gone"}, False),
    ],
    ids=["never recorded", "lost", "its agent left", "its agent is in another repo", "typed"],
)
async def test_comments_that_a_review_took_before_a_crash_return_unless_it_was_typed(
    rig, unstarted, stored, is_returned
):
    world, store = unstarted, unstarted.comments.store
    comment = Comment(id="c", text="Why?", root="/a", path="b", anchor=Anchor(number=1, text=""))
    await store.add(comment)
    await store.end({"c": 1}, "old")
    if stored:
        record = {"id": "old", "pane": "w1:p1", "url": "", "scope": world.cwd, "terminal_id": "t"}
        (world.folder / "old").mkdir(parents=True)
        pick = Pick(**record | stored, kind="claude", session="", holds_comments=True)
        Archive(world.folder).save_pick(pick)
    world.agent_is("idle")
    world.start()
    await rig.advance(TYPING)
    assert await store.unsent() == [comment] * is_returned
    assert (await store.holding_reviews(), world.typed) == (set(), [])
    if stored:
        assert rig.bus.reviews.get("old").returned == is_returned


async def test_a_reply_is_told_whether_it_would_reach_the_same_agent(world):
    world.agent_is("working", process=ProcessId(7, 1.0))
    review = await world.hold()
    world.agent_is("idle", pane_id="w2:p1", process=ProcessId(7, 1.0))
    assert world.tracker.follower.recipient_of(review) == ("w2:p1", "same")
    world.agent_is("idle", process=ProcessId(8, 2.0))
    assert world.tracker.follower.recipient_of(review) == ("w1:p1", "gone")


async def test_an_agent_with_no_identity_gets_no_reply_once_another_was_seen_to_go(rig, world):
    review = await world.hold()
    assert world.tracker.follower.recipient_of(review) == ("w1:p1", "unsure")
    rig.show_panes()
    assert await world.outcome(review) == ("lost", 0)
    world.agent_is("working")
    with pytest.raises(Conflict, match="replaced"):
        await world.tracker.follow_up(review, "More", confirmed=True)
    again = await world.tracker.resend(review, "w1:p1", "More", confirmed=True)
    assert (again.follow_ups, again.summary, again.held) == (1, "Tidy up", True)
    assert rig.bus.reviews.get(review).resent_as == again.id
