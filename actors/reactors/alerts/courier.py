"""Sends one notice to every device that has asked for them."""

import contextlib
from collections.abc import Awaitable, Callable
from functools import partial

import attrs
import structlog
import trio

from crook.actors.adapters.database import StorageError
from crook.actors.reactors.alerts.alert import Notice
from crook.actors.reactors.alerts.fcm import DeadToken, Fcm
from crook.actors.reactors.alerts.transport import NotDelivered
from crook.actors.reactors.alerts.web_push import WebPush
from crook.actors.services.devices.registry import DeviceRegistry
from crook.actors.support import events
from crook.bus import Bus

log = structlog.get_logger()


@attrs.frozen
class Courier:
    """Delivers notices by Web Push and, if it is set up, by FCM."""

    bus: Bus
    devices: DeviceRegistry
    web: WebPush
    fcm: Fcm | None
    count: Callable[[], int]  # Of the things that need the person.

    async def deliver(self, notice: Notice) -> tuple[int, int]:
        """Send a notice to every device. Returns how many got it, and of how many.

        They are sent at once, so a slow service holds up no other.
        """
        sends: list[Callable[[], Awaitable[None]]] = []
        with contextlib.suppress(StorageError):
            sends += [
                partial(self.web.send, one, notice, self.count)
                for one in await self.web.subscribers(notice, self.devices.credentials())
            ]
        if self.fcm:
            tokens = {device.fcm_token for device in self.devices.devices()} - {""}
            sends += [partial(self._by_fcm, self.fcm, token, notice) for token in tokens]
        sent = 0

        async def attempt(send: Callable[[], Awaitable[None]]) -> None:
            nonlocal sent
            try:
                await send()
                sent += 1
            except (NotDelivered, StorageError) as error:
                log.warning("a push was not delivered", pane=notice.pane, reason=str(error))

        async with trio.open_nursery() as nursery:
            for send in sends:
                nursery.start_soon(attempt, send)
        if not notice.pull:  # Clients take these events to be about the agent.
            self.bus.feed.emit(_event(notice, sent, len(sends)))
        return sent, len(sends)

    async def _by_fcm(self, fcm: Fcm, token: str, notice: Notice) -> None:
        """Send by FCM, and forget a token that FCM says is dead."""
        try:
            await fcm.send(token, notice)
        except DeadToken:
            for device in self.devices.devices():
                if device.fcm_token == token:
                    await self.devices.set_fcm_token(device, "")
            raise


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
