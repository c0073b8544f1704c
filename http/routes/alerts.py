"""/push, /register-token and /testpush."""

import trio

from crook.actors.reactors.alerts.alert import Notice
from crook.actors.reactors.alerts.web_push import Subscriber
from crook.actors.support.shapes import shape
from crook.http.server.bodies import check_fcm_token
from crook.http.server.routing import Resource, get, post
from crook.http.server.wire import Ok, credential

TEST_DEADLINE = 7.0  # gothalo's app waits eight.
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
    """A browser's PushSubscription, as its `toJSON` gives it."""

    endpoint: str
    keys: SubscriptionKeys


@shape
class UnsubscribeRequest:
    """The subscription to forget."""

    endpoint: str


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
        return PushKey(key=await self.services.courier.web.public_key())

    @post("/push/subscribe")
    async def subscribe(self, body: SubscribeRequest) -> Ok:
        """Ask for Web Push alerts."""
        subscriber = Subscriber(body.endpoint, body.keys.p256dh, body.keys.auth)
        await self.services.courier.web.subscribe(credential(), subscriber)
        return Ok()

    @post("/push/unsubscribe")
    async def unsubscribe(self, body: UnsubscribeRequest) -> Ok:
        """Stop Web Push alerts."""
        await self.services.courier.web.unsubscribe(body.endpoint)
        return Ok()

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
        """Send a test alert."""
        notice = Notice(
            server_id=self.services.identity.server_id,
            server_name=self.services.identity.server_name,
            pane="test-agent",
            status="blocked",
            headline="This is a test alert.",
        )
        delivered = 0
        with trio.move_on_after(TEST_DEADLINE):
            delivered, _ = await self.services.courier.deliver(notice)
        return TestPushReply(delivered=delivered)
