"""Sends one notice to every device that has asked for them."""

from collections.abc import Callable, Container
from functools import partial

import attrs
import trio

from crook.actors.reactors.alerts.alert import Notice
from crook.actors.reactors.alerts.audience import Audience
from crook.actors.reactors.alerts.delivery import (
    QUICK_PAUSES,
    Deliveries,
    Recipient,
    patient_pauses,
)
from crook.actors.support import events
from crook.bus import Bus

REPORT_AFTER = 7.0  # gothalo's app waits eight for a test.


class Courier:
    """Delivers to all recipients at once, so that a slow service holds up no other."""

    def __init__(self, bus: Bus, audience: Audience) -> None:
        self.audience = audience
        self._bus = bus
        self._deliveries = Deliveries(audience.problems)

    async def deliver(
        self,
        notice: Notice,
        *,
        skip: Container[str] = (),
        on_reached: Callable[[str], None] = lambda _: None,
    ) -> None:
        """Send a notice to every address but those to `skip`, and tell of each that takes it.

        In an outage this goes on while the notice is true.
        """

        async def tell(address: str) -> None:
            on_reached(address)

        # It follows the last push with no wait between, in which crook could be stopped.
        recipients = [
            attrs.evolve(one, pushes=[*one.pushes, partial(tell, one.address)])
            for one in self.audience.recipients(notice)
            if one.address not in skip
        ]
        await self._send(notice, recipients, is_patient=True)

    async def test(self, notice: Notice, only: str | None = None) -> int:
        """Send a test alert to everyone, or `only` to one address. Returns how many took it.

        Someone is waiting for the outcome, so it gives up within seconds.
        """
        recipients = [
            one for one in self.audience.recipients(notice) if only in (None, one.address)
        ]
        return await self._send(notice, recipients, is_patient=False)

    async def _send(self, notice: Notice, recipients: list[Recipient], *, is_patient: bool) -> int:
        """The event goes out once all have been tried, and does not wait for an outage to end."""
        sent = 0
        endings = [trio.Event() for _ in recipients]

        async def send_to(recipient: Recipient, ended: trio.Event) -> None:
            nonlocal sent
            pauses = patient_pauses() if is_patient else QUICK_PAUSES
            if await self._deliveries.deliver(notice, recipient, pauses):
                sent += 1
            ended.set()

        async with trio.open_nursery() as nursery:
            for recipient, ended in zip(recipients, endings, strict=True):
                nursery.start_soon(send_to, recipient, ended)
            with trio.move_on_after(REPORT_AFTER):
                for ended in endings:
                    await ended.wait()
            if not notice.pull:  # Clients take these events to be about the agent.
                self._bus.feed.emit(_event(notice, sent, len(recipients)))
            if not is_patient:
                nursery.cancel_scope.cancel()
        return sent


def _event(notice: Notice, sent: int, total: int) -> events.PushSent | events.NotificationCleared:
    if not notice.status:
        return events.NotificationCleared(pane=notice.pane, server_id=notice.server_id)
    return events.PushSent(
        agent=notice.pane,
        status=notice.status,
        title=notice.title,
        seq=notice.seq,
        sent=sent,
        total=total,
        server_id=notice.server_id,
    )
