"""PullAlerter, with a courier that only takes note."""

import pytest

from crook.actors.reactors.alerts.alert import Notice
from crook.actors.reactors.alerts.fcm import messages_for
from crook.actors.reactors.alerts.pull_alerter import PullAlerter
from crook.actors.services.inbox.unread import unread_of
from crook.bus.facts.pulls import NoPull, UnknownPull
from tests.support.actors import Rig, make_pane, make_shell
from tests.support.pull_facts import GREEN, KEY, RED, REPO, REVIEWED, pull

FAILED = "CI failed on #12 — lint and 1 more failed"
REVIEW = "Review on #12 — reviewer asked for changes · 2 open threads"
READY = "Ready to merge #12 — checks passed on a1b2c3d"


class Phone:
    def __init__(self, rig, database, disabled=()):
        self.rig, self.notices, self.recorded = rig, [], []
        rig.show_panes(make_pane(status="idle"))
        rig.writers.shells.put("w1:p1", make_shell())
        rig.writers.repos.put("/shop", REPO)
        blank = Notice(server_id="s", server_name="box", pane="")
        self.alerter = rig.start(
            PullAlerter,
            rig.bus,
            rig.writers.pull_news,
            database=database,
            courier=self,
            blank=blank,
            record=self.record,
            disabled=set(disabled),
        )

    def unread(self):
        bus = self.rig.bus
        return {pane.id: news.kind for pane in bus.panes.values() for news in unread_of(bus, pane)}

    def record(self, pane, kind, number, detail):
        self.recorded.append((pane.id, kind, number))

    async def deliver(self, notice):
        self.notices.append(notice)

    async def after(self, fact):
        """What arrives once this is published."""
        self.notices.clear()
        self.rig.writers.pulls.put(KEY, fact)
        await self.rig.settle()
        return [notice.data().get("body", "dismissed") for notice in self.notices]


@pytest.fixture
async def phone(rig, database):
    phone = Phone(rig, database)
    await phone.after(NoPull())
    return phone


async def test_each_piece_of_news_is_told_once_and_dismissed_when_it_is_over(phone):
    assert await phone.after(pull(**RED)) == [FAILED]
    assert await phone.after(pull(checks="failed", failed_checks=("lint", "test", "e2e"))) == []
    assert await phone.after(pull(**RED, local="ahead")) == ["dismissed"]
    assert await phone.after(pull(**RED, head="b" * 40)) == [FAILED]
    assert await phone.after(pull(**REVIEWED)) == [REVIEW]
    assert await phone.after(pull(**GREEN)) == [READY]
    assert await phone.after(pull(checks="passed", merge="unknown")) == ["dismissed"]
    assert await phone.after(pull(**GREEN)) == []
    kinds = ["ci_failed", "ci_failed", "pr_feedback", "pr_ready"]
    assert phone.recorded == [("w1:p1", kind, 12) for kind in kinds]


async def test_only_newer_feedback_is_news(phone):
    await phone.after(pull(**REVIEWED))
    assert await phone.after(pull(open_threads=1, feedback_at="2026-01-01")) == []
    later = pull(open_threads=1, feedback_at="2026-01-03")
    assert await phone.after(later) == ["Review on #12 — 1 open thread"]


async def test_news_that_comes_together_is_one_alert(phone):
    assert await phone.after(pull(**RED | REVIEWED)) == [f"{FAILED}. {REVIEW}"]
    assert len(phone.recorded) == 2


async def test_how_things_stood_at_the_first_look_is_no_news(rig, database):
    phone = Phone(rig, database)
    await phone.after(UnknownPull("GitHub has not answered yet."))
    assert await phone.after(pull(**RED)) == []
    assert await phone.after(pull(**RED | REVIEWED)) == [REVIEW]


async def test_neither_an_outage_nor_a_crash_repeats_or_dismisses(rig, phone):
    await phone.after(pull(**RED))
    assert await phone.after(UnknownPull("offline")) == []
    await rig.crash(phone.alerter)
    await rig.restart(phone.alerter)
    assert await phone.after(pull(**RED)) == []
    await phone.after(UnknownPull("offline"))
    assert await phone.after(pull(**GREEN)) == [READY]


async def test_an_alert_that_is_held_up_knows_whether_it_is_still_true(phone):
    await phone.after(pull(**RED))
    (alert,) = phone.notices
    for fact, is_true in ((UnknownPull("offline"), None), (pull(**RED), True), (pull(), False)):
        await phone.after(fact)
        assert alert.is_true() is is_true


async def test_what_happens_during_a_rebase_is_still_news(rig, phone):
    await phone.after(pull())
    rig.writers.pulls.drop(KEY)
    await rig.settle()
    assert await phone.after(pull(**REVIEWED)) == [REVIEW]


async def test_a_source_that_is_turned_off_raises_nothing(rig, database):
    phone = Phone(rig, database, disabled=["ci_failed"])
    await phone.after(pull())
    assert await phone.after(pull(**RED)) == []
    assert phone.recorded == []


async def test_it_leaves_the_agents_own_alert_alone(phone):
    await phone.after(pull(**RED))
    (alert,) = phone.notices
    assert alert.tag == "s/w1:p1#12"
    assert (alert.data()["pull"], alert.data()["news"]) == ("12", "ci_failed")
    assert [message["data"]["render"] for message in messages_for(alert)] == ["os"]
    await phone.after(pull(state="merged"))
    (dismissal,) = phone.notices
    assert (dismissal.tag, dismissal.data()["pull"]) == (alert.tag, "12")
    assert messages_for(dismissal) == []


async def test_news_is_unread_until_it_is_opened_or_no_longer_true(rig, phone):
    await phone.after(pull(**REVIEWED))
    await phone.after(pull(**RED | REVIEWED))
    assert phone.unread() == {"w1:p1": "ci_failed"}
    await phone.after(pull(**REVIEWED))
    assert phone.unread() == {"w1:p1": "pr_feedback"}
    await phone.after(pull())
    assert phone.unread() == {}

    await phone.after(pull(**GREEN))
    rig.writers.opened.put(rig.bus.pull_news.get(KEY).id, True)
    assert await phone.after(pull(**GREEN)) == ["dismissed"]
    assert phone.unread() == {}


async def test_unread_news_follows_its_pane_and_outlasts_a_restart(
    rig, phone, database, mock_clock
):
    await phone.after(pull(**RED))
    rig.writers.pulls.drop(KEY)
    rig.show_panes(make_pane(status="idle", terminal_id="new"), make_pane("w2:p1", "idle"))
    rig.writers.shells.put("w1:p1", make_shell(terminal_id="new"))
    rig.writers.shells.put("w2:p1", make_shell())
    await phone.after(pull(**RED))
    assert phone.unread() == {"w2:p1": "ci_failed"}

    restarted = Phone(Rig(rig.nursery, mock_clock), database)
    assert await restarted.after(pull(**RED)) == []
    assert restarted.unread() == {"w1:p1": "ci_failed"}
    assert await restarted.after(pull()) == ["dismissed"]
    assert restarted.unread() == {}
