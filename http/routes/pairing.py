"""/pair, /info and /admin."""

import attrs
from quart import Blueprint, Response

from crook.actors.adapters.database import StorageError
from crook.actors.services.devices.codes import TooManyAttempts
from crook.http.server.access import admin_only, open_to_all
from crook.http.server.bodies import fcm_token
from crook.http.server.services import Services
from crook.http.server.wire import ANY_METHOD, Body, Failure, reply

BRIDGE_VERSION = 11


def blueprint(services: Services) -> Blueprint:
    routes = Blueprint("pairing", __name__)
    identity, devices = services.identity, services.devices
    server = {"server_id": identity.server_id, "server_name": identity.server_name}

    @routes.route("/info", methods=ANY_METHOD)
    async def info() -> Response:
        machines = [{"name": name, "url": url} for name, url in identity.machines.items()]
        optional = {"public_url": identity.public_url, "machines": machines}
        return reply(
            {**server, "version": BRIDGE_VERSION, **{k: v for k, v in optional.items() if v}}
        )

    @routes.route("/admin/pairing", methods=ANY_METHOD)
    @admin_only
    async def new_code() -> Response:
        return reply({"code": services.codes.issue(), "url": identity.public_url})

    @routes.route("/pair", methods=ANY_METHOD)
    @open_to_all
    async def pair() -> Response:
        body = await Body.read()
        name, token = body.text("device_name"), fcm_token(body, "fcm_token")
        try:
            redeemed = services.codes.redeem(body.required("code"))
        except TooManyAttempts:
            raise Failure(429, "Too many wrong codes. Run `crook pair` for a new one.") from None
        if redeemed is None:
            raise Failure(403, "This code is wrong, used or expired. Run `crook pair` again.")
        try:
            device, bearer = await devices.pair(name, token)
        except StorageError:
            services.codes.restore(*redeemed)
            raise
        services.bus.feed.emit("device_paired", {"id": device.id, "name": device.name})
        return reply({"id": device.id, "bearer": bearer, "name": device.name, **server})

    @routes.route("/admin/devices", methods=ANY_METHOD)
    @admin_only
    async def list_devices() -> Response:
        public = attrs.filters.exclude("bearer_sha256")
        return reply({"devices": [attrs.asdict(d, filter=public) for d in devices.devices()]})

    @routes.route("/admin/devices/revoke", methods=ANY_METHOD)
    @admin_only
    async def revoke() -> Response:
        device_id = (await Body.read()).required("id")
        if (device := await devices.revoke(device_id)) is None:
            raise Failure(404, f"There is no device {device_id!r}.")
        return reply({"revoked": True, "name": device.name})

    return routes
