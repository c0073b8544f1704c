"""Standard Web Push, with a VAPID key that crook makes for itself."""

import hashlib
import json
import urllib.parse
from collections.abc import Callable, Set
from typing import NamedTuple

import trio

from crook.actors.adapters.database import Database
from crook.actors.reactors.alerts.alert import Notice
from crook.actors.reactors.alerts.transport import NotDelivered, post, public_host
from crook.actors.support.errors import Invalid

MAX_PER_CREDENTIAL = 8
TTL = "3600"
# iOS shows each push as a new banner, and ends a subscription whose pushes show nothing.
NO_DISMISSALS = ".push.apple.com"


class Subscriber(NamedTuple):
    """A browser's push endpoint, and the keys to encrypt for."""

    endpoint: str
    p256dh: str
    auth: str


class WebPush:
    """Keeps browsers' subscriptions, and sends them notices."""

    def __init__(self, database: Database, contact: str) -> None:
        self._database = database
        self._contact = contact

    async def _private_key(self) -> str:
        """The VAPID key, which is made on first use."""

        def make() -> str:
            from crook.actors.reactors.alerts.sealing import new_vapid_key

            return new_vapid_key()

        return await self._database.run(lambda _: self._database.setting("vapid_key", make))

    async def public_key(self) -> str:
        def derive(private_key: str) -> str:
            from crook.actors.reactors.alerts.sealing import public_key_of

            return public_key_of(private_key)

        return await trio.to_thread.run_sync(derive, await self._private_key())

    async def subscribe(self, credential: str, subscriber: Subscriber) -> None:
        """Save a subscription, and drop the credential's oldest if it has too many.

        Raises Invalid or StorageError.
        """
        if public_host(subscriber.endpoint) is None:
            raise Invalid("The endpoint must be a public HTTPS address.")
        try:
            await trio.to_thread.run_sync(self._seal, subscriber, b"{}", await self._private_key())
        except ValueError:
            raise Invalid("The subscription's keys are not valid.") from None
        await self._database.write(
            "INSERT OR REPLACE INTO push_subscriptions VALUES (?, ?, ?, ?)", *subscriber, credential
        )
        await self._database.write(
            "DELETE FROM push_subscriptions WHERE rowid IN (SELECT rowid FROM push_subscriptions"
            " WHERE credential = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
            credential,
            MAX_PER_CREDENTIAL,
        )

    async def unsubscribe(self, endpoint: str) -> None:
        await self._database.write("DELETE FROM push_subscriptions WHERE endpoint = ?", endpoint)

    async def subscribers(self, notice: Notice, credentials: Set[str]) -> list[Subscriber]:
        """Those of these credentials' subscriptions that should get the notice."""
        query = "SELECT credential, endpoint, p256dh, auth FROM push_subscriptions"
        rows = await self._database.run(lambda db: db.execute(query).fetchall())
        return [
            Subscriber(endpoint, *keys)
            for credential, endpoint, *keys in rows
            if credential in credentials
            if notice.status or not (public_host(endpoint) or "").endswith(NO_DISMISSALS)
        ]

    def _seal(self, subscriber: Subscriber, message: bytes, key: str) -> tuple[str, bytes]:
        """Sign and encrypt a message. Returns the Authorization header and the body."""
        from crook.actors.reactors.alerts import sealing

        audience = f"https://{urllib.parse.urlsplit(subscriber.endpoint).netloc}"
        token = sealing.signed({"aud": audience, "sub": self._contact}, key, "ES256")
        body = sealing.encrypted(message, subscriber.p256dh, subscriber.auth)
        return f"vapid t={token}, k={sealing.public_key_of(key)}", body

    async def send(self, subscriber: Subscriber, notice: Notice, count: Callable[[], int]) -> None:
        """Send a notice with the inbox's count. Forget a subscription that has ended.

        Raises NotDelivered.
        """
        data = notice.data() | {"server_name": notice.server_name, "count": str(count())}
        message = json.dumps(data, ensure_ascii=False).encode(errors="replace")
        key = await self._private_key()
        authorization, body = await trio.to_thread.run_sync(self._seal, subscriber, message, key)
        headers = {
            "Authorization": authorization,
            "Content-Encoding": "aes128gcm",
            "Content-Type": "application/octet-stream",
            "TTL": TTL,
            "Urgency": "high" if notice.status else "normal",
            # A phone that was offline then gets only the last word on this pane.
            "Topic": hashlib.sha256(notice.tag.encode()).hexdigest()[:32],
        }
        reply = await post(subscriber.endpoint, headers, body)
        if reply.status in (404, 410):
            await self.unsubscribe(subscriber.endpoint)
        if reply.status >= 300:
            raise NotDelivered(f"it answered {reply.status}")
