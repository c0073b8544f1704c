"""Standard Web Push, with a VAPID key that crook makes for itself."""

import hashlib
import re
import time
import urllib.parse
from typing import NamedTuple

import trio

from crook.actors.adapters.database import Database
from crook.actors.reactors.alerts.alert import Notice
from crook.actors.reactors.alerts.payloads import (
    LIFETIME,
    MAX_WEB_PUSH,
    SMALL_WEB_PUSH,
    encoded,
    web_push_message,
)
from crook.actors.reactors.alerts.subscriptions import Subscriber
from crook.actors.reactors.alerts.transport import Gone, NotDelivered, post, public_host
from crook.actors.support.errors import Invalid

# Apple asks that a token be renewed at most once an hour, and RFC 8292 lets one last a day.
TOKEN_LIFE = 12 * 3600
TOKEN_REUSE = 11 * 3600
# Printable ASCII with no query or fragment, so that a screen's fragment can follow it.
PAGE_ADDRESS = re.compile(r"https?://(?![/:])[\w.~%:/@!$&'()*+,;=\[\]-]{1,400}", re.ASCII)


class Token(NamedTuple):
    """An Authorization header for one push service."""

    header: str
    made_at: float  # Unix time, which unlike trio's goes on while the machine sleeps.


def is_apple(subscriber: Subscriber) -> bool:
    return (public_host(subscriber.endpoint) or "").endswith(".push.apple.com")


def takes(subscriber: Subscriber, notice: Notice) -> bool:
    """iOS shows each push as a new banner, and ends a subscription whose pushes show nothing."""
    return bool(notice.status) or not is_apple(subscriber)


class WebPush:
    """Signs, encrypts and sends notices to browsers."""

    def __init__(self, database: Database, contact: str) -> None:
        self._database = database
        self._contact = contact
        self._tokens: dict[str, Token] = {}  # By the service's origin.
        self._signing = trio.Lock()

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

    async def check(self, subscriber: Subscriber) -> None:
        """Raise Invalid if nothing could be sent to this subscription."""
        if public_host(subscriber.endpoint) is None:
            raise Invalid("The endpoint must be a public HTTPS address.")
        if subscriber.page and not PAGE_ADDRESS.fullmatch(subscriber.page):
            raise Invalid("The page must be an HTTP or HTTPS address with no query or fragment.")
        try:
            await trio.to_thread.run_sync(_encrypt, subscriber, b"{}")
        except ValueError:
            raise Invalid("The subscription's keys are not valid.") from None

    async def send(self, subscriber: Subscriber, notice: Notice, count: int) -> None:
        """Try once to send a notice, with the inbox's count. Raises NotDelivered, StorageError."""
        # Only Safari's are declarative. Elsewhere the worker must run, to add Approve.
        page = subscriber.page if is_apple(subscriber) else ""
        service = urllib.parse.urlsplit(subscriber.endpoint).netloc
        headers = {
            "Authorization": await self._authorization(f"https://{service}"),
            "Content-Encoding": "aes128gcm",
            "Content-Type": "application/octet-stream",
            "TTL": str(LIFETIME),
            "Urgency": "high" if notice.status else "normal",
            # A phone that was offline then gets only the last word on this pane.
            "Topic": hashlib.sha256(notice.tag.encode()).hexdigest()[:32],
        }
        for limit in (MAX_WEB_PUSH, SMALL_WEB_PUSH):
            message = encoded(web_push_message(notice, count, page, limit))
            body = await trio.to_thread.run_sync(_encrypt, subscriber, message)
            reply = await post(subscriber.endpoint, headers, body)
            if reply.status != 413:
                break
        if reply.status in (404, 410):
            raise Gone(f"{service} has ended this subscription ({reply.summary()}).")
        if reply.status >= 300:
            raise NotDelivered(f"{service} refused the alert ({reply.summary()}).")

    async def _authorization(self, audience: str) -> str:
        """The header for a service, signed again only when it is old or the clock was set back."""
        async with self._signing:
            now = time.time()
            self._tokens = {
                origin: token
                for origin, token in self._tokens.items()
                if 0 <= now - token.made_at < TOKEN_REUSE
            }
            if audience not in self._tokens:
                key = await self._private_key()
                header = await trio.to_thread.run_sync(self._sign, audience, key)
                self._tokens[audience] = Token(header, now)
            return self._tokens[audience].header

    def _sign(self, audience: str, key: str) -> str:
        from crook.actors.reactors.alerts import sealing

        token = sealing.signed({"aud": audience, "sub": self._contact}, key, "ES256", TOKEN_LIFE)
        return f"vapid t={token}, k={sealing.public_key_of(key)}"


def _encrypt(subscriber: Subscriber, message: bytes) -> bytes:
    from crook.actors.reactors.alerts.sealing import encrypted

    return encrypted(message, subscriber.p256dh, subscriber.auth)
