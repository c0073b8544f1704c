"""/push, /register-token and /testpush."""

import trio
from quart import Blueprint, Response

from crook.actors.reactors.alerts.alert import Notice
from crook.actors.reactors.alerts.web_push import Subscriber
from crook.http.server.bodies import fcm_token
from crook.http.server.services import Services
from crook.http.server.wire import ANY_METHOD, Body, credential, reply

TEST_DEADLINE = 7.0  # gothalo's app waits eight.
ADMINS_DEVICE = "web"


def blueprint(services: Services) -> Blueprint:
    routes = Blueprint("alerts", __name__)
    courier, devices, identity = services.courier, services.devices, services.identity

    @routes.get("/push/key")
    async def key() -> Response:
        return reply({"key": await courier.web.public_key()})

    @routes.post("/push/subscribe")
    async def subscribe() -> Response:
        body = await Body.read()
        keys = Body(body.mapping("keys"))
        subscriber = Subscriber(
            body.required("endpoint"), keys.required("p256dh"), keys.required("auth")
        )
        await courier.web.subscribe(credential(), subscriber)
        return reply({"ok": True})

    @routes.post("/push/unsubscribe")
    async def unsubscribe() -> Response:
        await courier.web.unsubscribe((await Body.read()).required("endpoint"))
        return reply({"ok": True})

    @routes.route("/register-token", methods=ANY_METHOD)
    async def register_token() -> Response:
        body = await Body.read()
        body.required("token")
        token = fcm_token(body, "token")
        named = (device for device in devices.devices() if device.name == ADMINS_DEVICE)
        if device := devices.get(credential()) or next(named, None):
            await devices.set_fcm_token(device, token)
        else:
            await devices.pair(ADMINS_DEVICE, token)
        return reply({"ok": True})

    @routes.route("/testpush", methods=ANY_METHOD)
    async def test() -> Response:
        notice = Notice(
            server_id=identity.server_id,
            server_name=identity.server_name,
            pane="test-agent",
            status="blocked",
            state={"headline": "This is a test alert."},
        )
        delivered = 0
        with trio.move_on_after(TEST_DEADLINE):
            delivered, _ = await courier.deliver(notice)
        return reply({"ok": True, "sent": True, "delivered": delivered})

    return routes
