"""Who has asked for alerts, by Web Push or by FCM, and whether pushes reach them."""

from collections.abc import Callable
from functools import partial

from crook.actors.adapters.database import Database
from crook.actors.reactors.alerts.alert import Notice
from crook.actors.reactors.alerts.delivery import Recipient
from crook.actors.reactors.alerts.fcm import Fcm, messages_for
from crook.actors.reactors.alerts.problems import Problems
from crook.actors.reactors.alerts.subscriptions import Subscriber, Subscriptions
from crook.actors.reactors.alerts.web_push import WebPush, takes
from crook.actors.services.devices.registry import Device, DeviceRegistry
from crook.actors.support.shapes import shape

NO_FCM = "The app asks for alerts by FCM, but push.service_account is not set."


@shape
class PushStatus:
    """What crook holds of one subscription.

    `problem` is its last refusal or failure, and is empty once a push succeeds. With `ended`, its
    push service takes no more for it, so the browser must make another.
    """

    on: bool
    ended: bool
    problem: str


@shape
class DeviceAlerts:
    """Whether a device gets alerts. `problem` is the last failure, until a push succeeds."""

    device: str
    on: bool
    problem: str


class Audience:
    """The browsers and apps that get alerts."""

    def __init__(
        self,
        database: Database,
        devices: DeviceRegistry,
        web: WebPush,
        fcm: Fcm | None,
        count: Callable[[], int],
    ) -> None:
        """`count` is of the things that need the person. Blocks while it loads."""
        self.web = web
        self.problems = Problems(database)
        self._subscriptions = Subscriptions(database)
        self._devices = devices
        self._fcm = fcm
        self._count = count

    async def subscribe(self, subscriber: Subscriber) -> None:
        """Raises Invalid or StorageError. A repeat, as at each visit, keeps its last problem."""
        await self.web.check(subscriber)
        await self._subscriptions.add(subscriber)
        await self.problems.clear(*self.problems.ended(subscriber.credential))

    async def unsubscribe(self, endpoint: str) -> None:
        """Raises StorageError."""
        await self._subscriptions.remove(endpoint)
        await self.problems.clear(endpoint)

    def status(self, credential: str, endpoint: str) -> PushStatus:
        """How one of this credential's subscriptions stands. Another's counts as off."""
        problem = self.problems.at(endpoint)
        return PushStatus(
            on=endpoint in self._endpoints_of(credential),
            ended=bool(problem and problem.has_ended),
            problem=problem.text if problem else "",
        )

    def by_device(self) -> list[DeviceAlerts]:
        """How each device stands, newest first. A review extension's token is no such device."""
        return [self._of_device(one) for one in self._devices.devices() if not one.reviews_only]

    def _of_device(self, device: Device) -> DeviceAlerts:
        live = self._endpoints_of(device.id)
        if device.fcm_token and self._fcm:
            live.append(device.fcm_token)
        elif device.fcm_token and not live:
            return DeviceAlerts(device=device.name, on=False, problem=NO_FCM)
        # A browser's older subscriptions are mostly dead ones, so the newest speaks for it.
        addresses = live or self.problems.ended(device.id)
        problem = self.problems.at(addresses[-1]) if addresses else None
        return DeviceAlerts(
            device=device.name, on=bool(live), problem=problem.text if problem else ""
        )

    def _endpoints_of(self, credential: str) -> list[str]:
        subscribers = self._subscriptions.by_endpoint.values()
        return [one.endpoint for one in subscribers if one.credential == credential]

    def recipients(self, notice: Notice) -> list[Recipient]:
        """All who should get this notice."""
        subscribers = self._subscriptions.by_endpoint.values()
        found = [self._browser(one, notice) for one in subscribers if takes(one, notice)]
        if self._fcm:
            tokens = {device.fcm_token for device in self._devices.devices()} - {""}
            found += [self._app(self._fcm, token, notice) for token in tokens]
        return [one for one in found if one.pushes and one.is_listening()]

    def _browser(self, subscriber: Subscriber, notice: Notice) -> Recipient:
        def is_listening() -> bool:
            held = self._subscriptions.by_endpoint.get(subscriber.endpoint)
            return held is not None and held.credential in self._devices.credentials()

        return Recipient(
            address=subscriber.endpoint,
            credentials=(subscriber.credential,),
            pushes=[lambda: self.web.send(subscriber, notice, self._count())],
            is_listening=is_listening,
            forget=partial(self._subscriptions.remove, subscriber.endpoint),
        )

    def _app(self, fcm: Fcm, token: str, notice: Notice) -> Recipient:
        def holders() -> list[Device]:
            return [device for device in self._devices.devices() if device.fcm_token == token]

        async def send(index: int) -> None:
            # Made again for each try, since a message says when it expires.
            await fcm.send(token, messages_for(notice)[index])

        async def forget() -> None:
            for device in holders():
                await self._devices.set_fcm_token(device, "")

        return Recipient(
            address=token,
            credentials=tuple(device.id for device in holders()),
            pushes=[partial(send, index) for index in range(len(messages_for(notice)))],
            is_listening=lambda: bool(holders()),
            forget=forget,
        )
