"""DeviceRegistry: turns a token into a credential, and ends everything of one that is revoked."""

import contextlib
import datetime
import hashlib
import hmac
import secrets
import sqlite3
from collections.abc import Callable, Iterator
from typing import NoReturn

import attrs
import structlog
import trio

from crook.actors.adapters.database import BUSY_TIMEOUT, Database, StorageError
from crook.actors.services.devices.markers import RevocationMarkers
from crook.bus import Flag

ADMIN = "admin"  # The admin token's credential. A device's is its id.
SAVE_SEEN_EVERY = 60.0
RETRY_REVOKING_EVERY = 2.0
LAST_SAVE_DEADLINE = 0.5
MAX_NAME = 100
# Nudge's extension takes only a token of 32 hex digits whose first four its daemon tells to anyone.
# So every review token begins with these, which are no secret, and the other 28 are random.
REVIEW_TOKEN_PREFIX = "c00c"
COLUMNS = "id, name, bearer_sha256, fcm_token, paired_at, last_seen, reviews_only"

log = structlog.get_logger()


@attrs.define
class Device:
    """A row of the `devices` table, with its row of `handovers`."""

    id: str
    name: str
    bearer_sha256: str  # A bearer has 112 random bits or more, so a fast hash is enough.
    fcm_token: str
    paired_at: str  # RFC 3339, in UTC.
    last_seen: str
    reviews_only: bool = attrs.field(default=False, converter=bool)
    paired_by: str = ""  # The id of the device whose code it used, as an app has its browser's.


def digest(token: bytes) -> str:
    return hashlib.sha256(token).hexdigest()


def new_bearer(*, reviews_only: bool) -> str:
    return REVIEW_TOKEN_PREFIX + secrets.token_hex(14) if reviews_only else secrets.token_hex(32)


def timestamp() -> str:
    return datetime.datetime.now(datetime.UTC).isoformat(timespec="microseconds")


def insert(connection: sqlite3.Connection, device: Device) -> None:
    *row, paired_by = attrs.astuple(device)
    connection.execute(f"INSERT INTO devices ({COLUMNS}) VALUES (?,?,?,?,?,?,?)", row)
    if paired_by:
        connection.execute("INSERT INTO handovers VALUES (?, ?)", (device.id, paired_by))


class DeviceRegistry:
    """The paired devices. As an actor, it saves in the background what requests could not."""

    def __init__(self, database: Database, admin_token: str, markers: RevocationMarkers) -> None:
        """Blocks while it loads the devices."""
        self._database = database
        self._markers = markers
        self._admin_token = admin_token.encode()
        query = (
            f"SELECT {COLUMNS}, coalesce(paired_by, '') FROM devices LEFT JOIN handovers USING (id)"
        )
        rows = database.run_now(lambda db: db.execute(query).fetchall())
        self._by_digest = {device.bearer_sha256: device for device in (Device(*r) for r in rows)}
        # Locked out, and not yet confirmed as revoked to whoever asked. By id.
        self._revoking: dict[str, Device] = {}
        self._unsaved_revocations: dict[str, Device] = {}
        self._revocation_due = Flag()
        self._unsaved_seen: set[str] = set()
        self._seen = Flag()
        self._scopes: dict[trio.CancelScope, str] = {}
        self.on_revoke: list[Callable[[str], None]] = []
        for marked in markers.load() & self._by_digest.keys():
            self._lock_out(self._by_digest[marked])

    def devices(self) -> list[Device]:
        """The devices that may call, newest first."""
        return [device for device in self.stored() if device.id not in self._unsaved_revocations]

    def stored(self) -> list[Device]:
        """The devices in the database, newest first: with any whose revocation is not saved yet."""
        devices = [*self._by_digest.values(), *self._unsaved_revocations.values()]
        return sorted(devices, key=lambda device: device.paired_at, reverse=True)

    def credentials(self) -> set[str]:
        """Every credential that is good at this moment."""
        return set(self.digests())

    def digests(self) -> dict[str, str]:
        """The digest of the token of each credential that is good at this moment."""
        devices = {device.id: device.bearer_sha256 for device in self._by_digest.values()}
        return {ADMIN: digest(self._admin_token), **devices}

    def get(self, device_id: str) -> Device | None:
        return next((device for device in self._by_digest.values() if device.id == device_id), None)

    def is_for_reviews_only(self, token: bytes) -> bool:
        device = self._by_digest.get(digest(token))
        return device is not None and device.reviews_only

    def identify(self, token: bytes) -> str | None:
        """The token's credential, or None. It notes that its device was seen."""
        if hmac.compare_digest(token, self._admin_token):
            return ADMIN
        device = self._by_digest.get(digest(token))  # Its timing tells only of the hash.
        if device is None:
            return None
        device.last_seen = timestamp()
        self._unsaved_seen.add(device.id)
        self._seen.set()
        return device.id

    async def pair(
        self, name: str, fcm_token: str = "", *, reviews_only: bool = False, issuer: str = ADMIN
    ) -> tuple[Device, str]:
        """Add a device. Returns it, safely on disk, and its bearer, which is kept nowhere.

        `issuer` is the credential that let it in.
        """
        bearer, now = new_bearer(reviews_only=reviews_only), timestamp()
        name = "".join(filter(str.isprintable, name)).strip()[:MAX_NAME] or "device"
        device = Device(
            secrets.token_hex(4), name, digest(bearer.encode()), fcm_token, now, now, reviews_only
        )
        device.paired_by = "" if issuer == ADMIN else issuer
        await self._database.run(lambda connection: insert(connection, device))
        self._by_digest[device.bearer_sha256] = device
        return device, bearer

    async def set_fcm_token(self, device: Device, token: str) -> None:
        await self._database.write(
            "UPDATE devices SET fcm_token = ? WHERE id = ?", token, device.id
        )
        device.fcm_token = token

    async def revoke(self, device_id: str) -> Device | None:
        """Lock a device out at once, then save that. None if there is no such device.

        If saving fails, it raises StorageError and goes on trying. Revoking that device again
        then tries too, and does not take it for unknown.
        """
        if (device := self.get(device_id)) is not None:
            self._lock_out(device)
        if device_id not in self._revoking:
            return None
        device = self._revoking[device_id]
        if device_id in self._unsaved_revocations:
            marked = False
            try:
                marked = await self._markers.add(device.bearer_sha256)
                await self._save_revocations(BUSY_TIMEOUT)
            except StorageError as error:
                log.warning("cannot save a revocation", device=device.id, reason=str(error))
                risk = "" if marked else ", so a restart would let it in again"
                raise StorageError(
                    f"{device.name} is locked out, but the database has not recorded that{risk}. "
                    f"crook keeps trying; revoke it again to check. {error}"
                ) from None
            finally:
                self._revocation_due.set()
        self._revoking.pop(device_id, None)
        return device

    def _lock_out(self, device: Device) -> None:
        del self._by_digest[device.bearer_sha256]
        self._revoking[device.id] = device
        self._unsaved_revocations[device.id] = device
        for scope, credential in self._scopes.items():
            if credential == device.id:
                scope.cancel()
        for callback in self.on_revoke:
            callback(device.id)

    @contextlib.contextmanager
    def until_revoked(self, credential: str) -> Iterator[trio.CancelScope]:
        """A cancel scope that revoking this credential cancels."""
        with trio.CancelScope() as scope:
            if credential != ADMIN and self.get(credential) is None:
                scope.cancel()
            self._scopes[scope] = credential
            try:
                yield scope
            finally:
                del self._scopes[scope]

    async def run(self) -> NoReturn:
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._keep_saving_seen)
                await self._keep_saving_revocations()
        finally:
            with trio.move_on_after(LAST_SAVE_DEADLINE, shield=True):
                await self._try_to_save_revocations()
        raise AssertionError("unreachable")

    async def _keep_saving_revocations(self) -> NoReturn:
        while True:
            self._revocation_due.clear()
            if await self._try_to_save_revocations():
                await self._revocation_due.wait()
            else:
                await trio.sleep(RETRY_REVOKING_EVERY)

    async def _try_to_save_revocations(self) -> bool:
        """True if none is left unsaved. It waits for no lock, so that shutdown does not either."""
        with contextlib.suppress(StorageError):
            await self._save_revocations(patience=0)
        return not self._unsaved_revocations

    async def _save_revocations(self, patience: float) -> None:
        if unsaved := dict(self._unsaved_revocations):
            rows = [(device_id,) for device_id in unsaved]
            statement = "DELETE FROM devices WHERE id = ?"
            await self._database.run(lambda db: db.executemany(statement, rows), patience)
            for device in unsaved.values():
                self._unsaved_revocations.pop(device.id, None)
                await self._markers.remove(device.bearer_sha256)

    async def _keep_saving_seen(self) -> NoReturn:
        while True:
            await self._seen.wait()
            self._seen.clear()
            saving, self._unsaved_seen = self._unsaved_seen, set()
            try:
                await self._save_seen(saving)
            except StorageError as error:
                log.warning("cannot save when devices were last seen", reason=str(error))
                self._unsaved_seen |= saving
                self._seen.set()
            await trio.sleep(SAVE_SEEN_EVERY)

    async def _save_seen(self, device_ids: set[str]) -> None:
        rows = [(d.last_seen, d.id) for d in self._by_digest.values() if d.id in device_ids]
        statement = "UPDATE devices SET last_seen = ? WHERE id = ?"
        await self._database.run(lambda connection: connection.executemany(statement, rows))
