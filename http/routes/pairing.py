"""/pair, /info, and the devices under /admin."""

from crook.actors.adapters.database import StorageError
from crook.actors.services.devices.codes import HANDOVER_LIFETIME, TooManyAttempts
from crook.actors.services.devices.registry import Device
from crook.actors.support import events
from crook.actors.support.shapes import OMITTED, Omittable, omit_empty, shape
from crook.http.server.bodies import check_fcm_token
from crook.http.server.info import Info, info_of
from crook.http.server.routing import Resource, get, post
from crook.http.server.wire import Failure, credential, public_url


@shape
class PairingCode:
    """A code that works once, for five minutes. `url` is the public URL, or empty."""

    code: str
    url: str


@shape
class HandoverCode:
    """A pairing code that works once, for `seconds`, unless the caller is revoked first."""

    code: str
    seconds: int


@shape
class PairRequest:
    """A pairing code, and what to call the device."""

    code: str
    device_name: str = ""
    fcm_token: str = ""


@shape
class PairReply:
    """The new device. Its `bearer` is not shown again."""

    id: str
    bearer: str
    name: str
    server_id: str
    server_name: str


@shape
class PairedDevice:
    """A device that may call. Its times are RFC 3339, in UTC.

    `paired_by` is the id of the device whose handover code it used, which may be revoked by now.
    """

    id: str
    name: str
    fcm_token: str
    paired_at: str
    last_seen: str
    reviews_only: bool
    paired_by: Omittable[str] = OMITTED


@shape
class PairedDevices:
    """The devices, newest first."""

    devices: list[PairedDevice]


@shape
class RevokeRequest:
    """The device to lock out."""

    id: str


@shape
class RevokeReply:
    """The device is locked out, and that is saved."""

    revoked: bool = True
    name: str


class PairingRoutes(Resource):
    """Letting devices in, and locking them out."""

    @get("/info", any_method=True)
    async def info(self) -> Info:
        """Who this is."""
        return info_of(self.services)

    @post("/admin/pairing", access="admin", any_method=True)
    async def new_code(self) -> PairingCode:
        """A new pairing code."""
        return PairingCode(code=self.services.codes.issue(), url=public_url(self.services))

    @post("/pair/handover")
    async def handover_code(self) -> HandoverCode:
        """A code by which a browser pairs its Home Screen app, which has storage of its own."""
        code = self.services.codes.issue(credential(), HANDOVER_LIFETIME)
        return HandoverCode(code=code, seconds=int(HANDOVER_LIFETIME))

    @post("/pair", access="open", any_method=True)
    async def pair(self, body: PairRequest) -> PairReply:
        """Trade a code for a bearer."""
        services = self.services
        check_fcm_token(body.fcm_token, "fcm_token")
        try:
            redeemed = services.codes.redeem(body.code, services.devices.credentials())
        except TooManyAttempts:
            raise Failure(429, "Too many wrong codes. Run `crook pair` for a new one.") from None
        if redeemed is None:
            raise Failure(403, "This code is wrong, used or expired. Run `crook pair` again.")
        try:
            device, bearer = await services.devices.pair(
                body.device_name, body.fcm_token, issuer=redeemed.issuer
            )
        except StorageError:
            services.codes.restore(redeemed)
            raise
        services.bus.feed.emit(events.DevicePaired(id=device.id, name=device.name))
        return PairReply(
            id=device.id,
            bearer=bearer,
            name=device.name,
            server_id=services.identity.server_id,
            server_name=services.identity.server_name,
        )

    @get("/admin/devices", access="admin", any_method=True)
    async def list_devices(self) -> PairedDevices:
        """The paired devices."""
        return PairedDevices(devices=[_public(device) for device in self.services.devices.stored()])

    @post("/admin/devices/revoke", access="admin", any_method=True)
    async def revoke(self, body: RevokeRequest) -> RevokeReply:
        """Lock a device out."""
        if (device := await self.services.devices.revoke(body.id)) is None:
            raise Failure(404, f"There is no device {body.id!r}.")
        return RevokeReply(name=device.name)


def _public(device: Device) -> PairedDevice:
    """A device without the hash of its bearer."""
    return PairedDevice(
        id=device.id,
        name=device.name,
        fcm_token=device.fcm_token,
        paired_at=device.paired_at,
        last_seen=device.last_seen,
        reviews_only=device.reviews_only,
        paired_by=omit_empty(device.paired_by),
    )
