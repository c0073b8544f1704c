"""ReviewTracker, over a real folder."""

import errno
import os

import pytest
import trio

from crook.actors.adapters.database import StorageError
from crook.actors.reactors.reviews import targets
from crook.actors.reactors.reviews.archive import Archive
from crook.actors.reactors.reviews.review import PageNote, Review
from crook.actors.reactors.reviews.targets import Targets
from crook.actors.reactors.reviews.tracker import (
    PRUNE_EVERY,
    RETRY_AFTER,
    NeedsConfirmation,
    ReviewTracker,
)
from crook.actors.services.background import BackgroundTasks
from crook.actors.services.control.panes import Panes
from crook.actors.support.errors import Conflict
from crook.actors.support.threads import DiskTimeout
from crook.bus import Status
from tests.support.actors import make_pane, make_shell
from tests.support.typing_herdr import TypingHerdr

REVIEW = Review(
    url="diff:w1:p1", selections=[], pageNotes=[PageNote(comment="Tidy up")], consoleErrors=[]
)
TYPING = 1  # Seconds that cover a prompt's pauses.


class World:
    def __init__(self, rig, home):
        self.rig, self.cwd, self.herdr = rig, str(home), TypingHerdr(rig.bus)
        self.seq = 0
        self.agent_is("working")
        self.tracker = rig.start(
            ReviewTracker,
            rig.bus,
            rig.writers.reviews,
            panes=Panes(rig.bus, self.herdr),
            background=rig.start(BackgroundTasks),
            targets=Targets(rig.bus, processes=None),
            archive=Archive(home / "reviews"),
        )

    def agent_is(self, status, pane_id="w1:p1", terminal_id="t", shell_pid=100):
        self.seq += 1
        self.rig.show_panes(make_pane(pane_id, status, seq=self.seq, terminal_id=terminal_id))
        shell = make_shell(self.cwd, terminal_id=terminal_id, pid=shell_pid, at_prompt=False)
        self.rig.writers.shells.put(pane_id, shell)

    async def hold(self):
        return (await self.tracker.send(REVIEW, "w1:p1", confirmed=True)).id

    async def outcome(self, review_id):
        """Its status, and how many prompts the agent has had in all."""
        await self.rig.advance(TYPING)
        assert self.herdr.pressed == ["enter"] * len(self.herdr.pasted)
        sent = self.rig.bus.reviews.get(review_id)
        return "held" if sent.held else sent.status, len(self.herdr.pasted)


@pytest.fixture
async def world(rig, home):
    world = World(rig, home)
    await rig.settle()
    return world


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
    (review,) = rig.bus.reviews
    assert await world.outcome(review) == ("queued", 1)


async def test_an_old_review_leaves_the_table_with_its_folder(rig, world):
    old, recent = await world.hold(), await world.hold()
    os.utime(world.tracker.archive.note_path(old).parent, (0, 0))
    await rig.advance(PRUNE_EVERY)
    assert list(rig.bus.reviews) == [recent]
