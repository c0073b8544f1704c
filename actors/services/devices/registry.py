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

from crook.actors.adapters.database import Database, StorageError
from crook.bus import Flag

ADMIN = "admin"  # The admin token's credential. A device's is its id.
SAVE_SEEN_EVERY = 60.0
MAX_NAME = 100
COLUMNS = "id, name, bearer_sha256, fcm_token, paired_at, last_seen, reviews_only"

log = structlog.get_logger()


@attrs.define
class Device:
    id: str
    name: str
    bearer_sha256: str  # A bearer is 256 random bits, so a fast hash is enough.
    fcm_token: str
    paired_at: str  # RFC 3339, in UTC.
    last_seen: str
    reviews_only: bool = attrs.field(default=False, converter=bool)


def digest(token: bytes) -> str:
    return hashlib.sha256(token).hexdigest()


def timestamp() -> str:
    return datetime.datetime.now(datetime.UTC).isoformat(timespec="microseconds")


def insert(connection: sqlite3.Connection, device: Device) -> None:
    connection.execute(
        f"INSERT INTO devices ({COLUMNS}) VALUES (?,?,?,?,?,?,?)", attrs.astuple(device)
    )


class DeviceRegistry:
    def __init__(self, database: Database, admin_token: str) -> None:
        """Blocks while it loads the devices."""
        self._database = database
        self._admin_token = admin_token.encode()
        rows = database.run_now(lambda db: db.execute(f"SELECT {COLUMNS} FROM devices").fetchall())
        self._by_digest = {device.bearer_sha256: device for device in (Device(*r) for r in rows)}
        self._unsaved: set[str] = set()
        self._seen = Flag()
        self._scopes: dict[trio.CancelScope, str] = {}
        self.on_revoke: list[Callable[[str], None]] = []

    def devices(self) -> list[Device]:
        """Newest first."""
        return sorted(self._by_digest.values(), key=lambda device: device.paired_at, reverse=True)

    def get(self, device_id: str) -> Device | None:
        return next((device for device in self._by_digest.values() if device.id == device_id), None)

    def is_for_reviews_only(self, token: bytes) -> bool:
        device = self._by_digest.get(digest(token))
        return device is not None and device.reviews_only

    def identify(self, token: bytes) -> str | None:
        if hmac.compare_digest(token, self._admin_token):
            return ADMIN
        device = self._by_digest.get(digest(token))  # Its timing tells only of the hash.
        if device is None:
            return None
        device.last_seen = timestamp()
        self._unsaved.add(device.id)
        self._seen.set()
        return device.id

    async def pair(
        self, name: str, fcm_token: str = "", *, reviews_only: bool = False
    ) -> tuple[Device, str]:
        """The device, safely on disk, and its bearer, which is kept nowhere."""
        bearer, now = secrets.token_hex(32), timestamp()
        name = "".join(filter(str.isprintable, name)).strip()[:MAX_NAME] or "device"
        device = Device(
            secrets.token_hex(4), name, digest(bearer.encode()), fcm_token, now, now, reviews_only
        )
        await self._database.run(lambda connection: insert(connection, device))
        self._by_digest[device.bearer_sha256] = device
        return device, bearer

    async def set_fcm_token(self, device: Device, token: str) -> None:
        await self._database.write(
            "UPDATE devices SET fcm_token = ? WHERE id = ?", token, device.id
        )
        device.fcm_token = token

    async def revoke(self, device: Device) -> None:
        """It is locked out at once, even if saving that then fails with StorageError."""
        self._by_digest.pop(device.bearer_sha256, None)
        for scope, credential in self._scopes.items():
            if credential == device.id:
                scope.cancel()
        for callback in self.on_revoke:
            callback(device.id)
        with trio.CancelScope(shield=True):
            await self._database.write("DELETE FROM devices WHERE id = ?", device.id)

    @contextlib.contextmanager
    def until_revoked(self, credential: str) -> Iterator[trio.CancelScope]:
        with trio.CancelScope() as scope:
            if credential != ADMIN and self.get(credential) is None:
                scope.cancel()
            self._scopes[scope] = credential
            try:
                yield scope
            finally:
                del self._scopes[scope]

    async def run(self) -> NoReturn:
        while True:
            await self._seen.wait()
            self._seen.clear()
            try:
                await self._save_seen()
            except StorageError as error:
                log.warning("cannot save when devices were last seen", reason=str(error))
            await trio.sleep(SAVE_SEEN_EVERY)

    async def _save_seen(self) -> None:
        rows = [(d.last_seen, d.id) for d in self._by_digest.values() if d.id in self._unsaved]
        self._unsaved.clear()
        statement = "UPDATE devices SET last_seen = ? WHERE id = ?"
        await self._database.run(lambda connection: connection.executemany(statement, rows))
