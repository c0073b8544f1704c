"""Retrying a push, on a virtual clock."""

import pytest
import trio

from crook.actors.reactors.alerts.alert import Notice
from crook.actors.reactors.alerts.delivery import (
    GIVE_UP_AFTER,
    LONGEST_PAUSE,
    Deliveries,
    Recipient,
    patient_pauses,
)
from crook.actors.reactors.alerts.transport import Unavailable

HOUR = 3600


class Outage:
    """A service that is down until `ends`. It stands in for the record of problems too."""

    def __init__(self, ends, retry_after=0):
        self.ends, self.retry_after, self.began = ends, retry_after, trio.current_time()
        self.tries, self.deliveries = [], Deliveries(self)

    def now(self):
        return trio.current_time() - self.began

    async def note(self, *_):
        pass

    clear = forget = note

    async def push(self):
        self.tries.append(self.now())
        if self.now() < self.ends:
            raise Unavailable("It is down.", self.retry_after)

    async def deliver(self, is_true=lambda: True, is_listening=lambda: True, before=()):
        notice = Notice(server_id="s", server_name="box", pane="p", is_true=is_true)
        recipient = Recipient(
            address="a",
            credentials=(),
            pushes=[*before, self.push],
            is_listening=is_listening,
            forget=self.forget,
        )
        return await self.deliveries.deliver(notice, recipient, patient_pauses())


async def test_an_alert_arrives_soon_after_a_long_outage_and_no_part_twice(autojump_clock):
    outage, first_parts = Outage(9 * HOUR), []

    async def first_part():
        first_parts.append(outage.now())

    assert await outage.deliver(before=[first_part])
    assert 0 <= outage.tries[-1] - outage.ends <= LONGEST_PAUSE
    assert first_parts == [0]


async def test_it_gives_up_after_a_day(autojump_clock):
    outage = Outage(float("inf"), retry_after=HOUR)
    assert not await outage.deliver()
    assert outage.now() == pytest.approx(GIVE_UP_AFTER)


@pytest.mark.parametrize("check", ["is_true", "is_listening"])
async def test_nothing_is_sent_once_it_is_untrue_or_unwanted(autojump_clock, check):
    outage = Outage(100)
    assert not await outage.deliver(**{check: lambda: outage.now() < 99})
    assert outage.tries[-1] < 99


async def test_it_waits_while_nobody_knows_whether_it_is_true(autojump_clock):
    outage = Outage(0)
    assert await outage.deliver(is_true=lambda: True if outage.now() > 600 else None)
    assert len(outage.tries) == 1 and outage.tries[0] > 600


async def test_retry_after_holds_back_the_next_alert_too(autojump_clock):
    outage = Outage(1, retry_after=HOUR)
    with trio.move_on_after(10):
        await outage.deliver()
    assert await outage.deliver()
    assert outage.tries == pytest.approx([0, HOUR])
