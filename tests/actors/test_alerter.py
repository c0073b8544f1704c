"""Alerter, with a courier that only takes note."""

import pytest
import trio

from crook.actors.adapters.herdr.client import HerdrDown
from crook.actors.reactors.alerts.alert import Notice
from crook.actors.reactors.alerts.alerter import READ_DEADLINE, Alerter
from tests.support.actors import make_pane


class Phone:
    def __init__(self, rig, database, status, **agent_fields):
        self.rig, self.notices, self.delay, self.reading_takes = rig, [], 0, 0
        rig.show_panes(make_pane(status=status), **agent_fields)
        blank = Notice(server_id="s", server_name="box", pane="")
        self.alerter = rig.start(Alerter, rig.bus, database, self, blank, self.read_state)

    async def read_state(self, pane_id):
        await trio.sleep(self.reading_takes)
        raise HerdrDown("It is not answering.")

    async def deliver(self, notice, skip=(), on_reached=lambda _: None):
        self.latest, self.skipped = notice, skip
        on_reached("a quicker phone")
        await trio.sleep(self.delay)
        self.notices.append((notice.status, notice.seq) if notice.status else "dismissed")

    async def after(self, status, seq=1, **agent_fields):
        """What arrives once the agent is in this state."""
        self.notices.clear()
        self.rig.show_panes(make_pane(status=status, seq=seq), **agent_fields)
        await self.rig.settle()
        return self.notices


@pytest.fixture
async def phone(rig, database):
    phone = Phone(rig, database, "working")
    await rig.settle()
    return phone


async def test_each_new_state_gets_one_alert_and_moving_on_dismisses_it(phone):
    assert await phone.after("blocked", 2) == [("blocked", 2)]
    assert await phone.after("blocked", 2) == []
    assert await phone.after("blocked", 3) == [("blocked", 3)]
    assert await phone.after("working", 4) == ["dismissed"]
    assert await phone.after("idle", 5) == []
    assert await phone.after("done", 6) == [("done", 6)]
    assert await phone.after(None) == ["dismissed"]


async def test_a_status_that_was_there_at_the_start_gets_no_alert_and_no_dismissal(rig, database):
    phone = Phone(rig, database, "blocked", predates_crook=True)
    await rig.settle()
    assert phone.notices == []
    assert await phone.after("working", 2) == []


async def test_a_question_that_was_just_answered_raises_no_alert(phone):
    await phone.after("blocked", 2)
    assert await phone.after("blocked", 3, question=None) == []
    assert await phone.after("working", 4) == ["dismissed"]


async def test_losing_herdr_neither_dismisses_nor_repeats(rig, phone):
    await phone.after("blocked", 2)
    rig.lose_herdr()
    await rig.settle()
    assert phone.notices == [("blocked", 2)]
    assert await phone.after("blocked", 2) == []


async def test_an_alert_that_is_still_being_retried_never_arrives_after_its_dismissal(rig, phone):
    phone.delay = 60
    await phone.after("blocked", 2)
    phone.delay = 0
    await phone.after("working", 3)
    await rig.advance(120)
    assert phone.notices == ["dismissed"]


async def test_an_alert_that_is_held_up_knows_whether_it_is_still_true(rig, phone):
    await phone.after("blocked", 2)
    alert = phone.latest
    assert alert.is_true() is True
    rig.lose_herdr()
    assert alert.is_true() is None
    await phone.after("blocked", 2)
    assert alert.is_true() is True
    await phone.after("blocked", 3, question=None)  # Answered, which nothing dismisses yet.
    assert alert.is_true() is False


async def test_an_alert_goes_out_even_if_the_question_cannot_be_read(rig, phone):
    phone.reading_takes = 60
    await phone.after("blocked", 2)
    await rig.advance(READ_DEADLINE)
    assert phone.notices == [("blocked", 2)]


@pytest.mark.parametrize(
    ("meanwhile", "notices"),
    [(("blocked", 2), []), (("done", 3), [("done", 3)]), (("working", 3), ["dismissed"])],
)
async def test_a_restart_tells_of_what_changed_meanwhile_only(rig, phone, meanwhile, notices):
    await phone.after("blocked", 2)
    await rig.crash(phone.alerter)
    await phone.after(*meanwhile)
    await rig.restart(phone.alerter)
    assert phone.notices == notices


@pytest.mark.parametrize("predates_crook", [False, True])
@pytest.mark.parametrize(("seq", "skipped"), [(2, ("a quicker phone",)), (3, ())])
async def test_a_crash_loses_no_alert_that_was_held_up(rig, phone, seq, skipped, predates_crook):
    phone.delay = 60
    await phone.after("blocked", 2)
    await rig.crash(phone.alerter)
    phone.delay = 0
    await phone.after("blocked", seq, predates_crook=predates_crook)
    await rig.restart(phone.alerter)
    assert (phone.notices, phone.skipped) == ([("blocked", seq)], skipped)


@pytest.mark.parametrize("predates_crook", [False, True])
async def test_opening_a_finished_turn_dismisses_its_alert_for_good(rig, phone, predates_crook):
    await phone.after("done", 2, status_id=2, predates_crook=predates_crook)
    rig.writers.opened.put("turn-2", True)
    assert await phone.after("done", 2, status_id=2) == ["dismissed"]
    assert await phone.after("done", 3, status_id=2) == []  # As after its pane has moved.
    assert await phone.after("done", 4, status_id=4) == [("done", 4)]
