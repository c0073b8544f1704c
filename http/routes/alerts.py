"""/push, /register-token and /testpush."""

from crook.actors.reactors.alerts.alert import TEST_PANE, Notice
from crook.actors.reactors.alerts.audience import PushStatus
from crook.actors.reactors.alerts.subscriptions import Subscriber
from crook.actors.support.shapes import shape
from crook.http.server.bodies import check_fcm_token
from crook.http.server.routing import Resource, get, post
from crook.http.server.wire import Ok, credential

ADMINS_DEVICE = "web"  # Holds the FCM token of a caller that uses the admin token.


@shape
class PushKey:
    """The VAPID public key, in base64url."""

    key: str


@shape
class SubscriptionKeys:
    """A browser's keys, in base64url."""

    p256dh: str
    auth: str


@shape
class SubscribeRequest:
    """A browser's PushSubscription, as its `toJSON` gives it.

    With `page`, the address of crook's page in that browser, Safari opens the pane by itself.
    """

    endpoint: str
    keys: SubscriptionKeys
    page: str = ""


@shape
class UnsubscribeRequest:
    """The subscription to forget."""

    endpoint: str


@shape
class SubscriptionRequest:
    """One of the caller's subscriptions. It is in a body, since an endpoint is a secret."""

    endpoint: str


@shape
class PushTestReply:
    """Whether the push service took the alert, and how the subscription then stands."""

    delivered: bool
    status: PushStatus


@shape
class RegisterTokenRequest:
    """The caller's FCM registration token."""

    token: str


@shape
class TestPushReply(Ok):
    """`delivered` counts the devices whose push service took the alert."""

    sent: bool = True
    delivered: int


class AlertRoutes(Resource):
    """Asking for alerts, by Web Push or by FCM."""

    @get("/push/key")
    async def key(self) -> PushKey:
        """The VAPID public key."""
        return PushKey(key=await self.services.courier.audience.web.public_key())

    @post("/push/subscribe")
    async def subscribe(self, body: SubscribeRequest) -> Ok:
        """Ask for Web Push alerts."""
        keys = body.keys
        subscriber = Subscriber(body.endpoint, keys.p256dh, keys.auth, credential(), body.page)
        await self.services.courier.audience.subscribe(subscriber)
        return Ok()

    @post("/push/unsubscribe")
    async def unsubscribe(self, body: UnsubscribeRequest) -> Ok:
        """Stop Web Push alerts."""
        await self.services.courier.audience.unsubscribe(body.endpoint)
        return Ok()

    @post("/push/status")
    async def status(self, body: SubscriptionRequest) -> PushStatus:
        """Whether crook holds a subscription, and why the last push to it failed."""
        return self.services.courier.audience.status(credential(), body.endpoint)

    @post("/push/test")
    async def test_one(self, body: SubscriptionRequest) -> PushTestReply:
        """Send a test alert to one subscription."""
        courier = self.services.courier
        delivered = await courier.test(self._test_alert(), only=body.endpoint)
        status = courier.audience.status(credential(), body.endpoint)
        return PushTestReply(delivered=bool(delivered), status=status)

    @post("/register-token", any_method=True)
    async def register_token(self, body: RegisterTokenRequest) -> Ok:
        """Ask for FCM alerts."""
        check_fcm_token(body.token, "token")
        devices = self.services.devices
        named = (device for device in devices.devices() if device.name == ADMINS_DEVICE)
        if device := devices.get(credential()) or next(named, None):
            await devices.set_fcm_token(device, body.token)
        else:
            await devices.pair(ADMINS_DEVICE, body.token)
        return Ok()

    @post("/testpush", any_method=True)
    async def test(self) -> TestPushReply:
        """Send a test alert to every device."""
        return TestPushReply(delivered=await self.services.courier.test(self._test_alert()))

    def _test_alert(self) -> Notice:
        return Notice(
            server_id=self.services.identity.server_id,
            server_name=self.services.identity.server_name,
            pane=TEST_PANE,
            status="blocked",
            headline="This is a test alert.",
        )
