"""Firebase Cloud Messaging, HTTP v1, for gothalo's app."""

import json
import re
import time
import urllib.parse
from typing import Self

import attrs
import trio

from crook.actors.reactors.alerts.alert import Notice
from crook.actors.reactors.alerts.payloads import LIFETIME, encoded, fitted
from crook.actors.reactors.alerts.transport import Gone, NotDelivered, Reply, post
from crook.actors.support.json_objects import Json

SCOPE = "https://www.googleapis.com/auth/firebase.messaging"
TOKEN_URI = "https://oauth2.googleapis.com/token"
ASSERTION_LIFE = 3600  # The most that Google allows.
TOKEN_LIFE = 3000.0  # Google's last an hour.
THROTTLED_PAUSE = 60.0  # What FCM asks for when it gives no Retry-After.
MAX_MESSAGE = 4000  # FCM takes 4,096 bytes of keys and values. This counts their JSON too.
DISMISSAL_LIFETIME = 24 * 3600  # It shows nothing, so it does no harm by being late.
# As the field at fault, or in "The registration token is not a valid FCM registration token".
TOKEN_NAMED = re.compile(rb'"message\.token"|registration token', re.IGNORECASE)


@attrs.frozen(kw_only=True, repr=False)
class ServiceAccount:
    """The Google account that sends. It has no repr, which would show its key."""

    email: str
    private_key: str
    project: str
    token_uri: str

    @classmethod
    def parse(cls, content: bytes, project: str) -> Self:
        """Read a key file. `project` overrides the file's own. Raises ValueError."""
        try:
            key = json.loads(content)
            return cls(
                email=key["client_email"],
                private_key=key["private_key"],
                project=project or key["project_id"],
                token_uri=key.get("token_uri", TOKEN_URI),
            )
        except (ValueError, KeyError, TypeError):
            raise ValueError("it is not a Google service account's key") from None


def messages_for(notice: Notice) -> list[Json]:
    """The messages for a notice: one for a dismissal, and two for an alert.

    The system draws the first of those two. The app redraws it from the second. It keeps one
    notification for each pane, so it is not handed news of a pull request, which would replace or
    clear the agent's question.
    """
    lifetime = LIFETIME if notice.status else DISMISSAL_LIFETIME
    android = {"priority": "high", "collapse_key": notice.tag, "ttl": f"{lifetime}s"}
    delivery = {
        "android": android,
        "apns": {"headers": {"apns-expiration": str(int(time.time()) + lifetime)}},
        "webpush": {"headers": {"Urgency": "high", "TTL": str(lifetime)}},
    }
    if not notice.status:
        return [] if notice.pull else [delivery | {"data": notice.data()}]
    look = {
        "tag": notice.tag,
        "channel_id": f"gothalo_{notice.status}",
        "notification_priority": "PRIORITY_HIGH",
        "default_sound": True,
    }

    def wrap(data: dict[str, str]) -> Json:
        return delivery | {
            "data": data | {"render": "os"},
            "notification": {"title": data["title"], "body": data["body"]},
            "android": android | {"notification": look},
        }

    drawn = fitted(notice, MAX_MESSAGE, wrap)
    redrawn = delivery | {"data": drawn["data"] | {"render": "app"}}
    return [drawn] if notice.pull else [drawn, redrawn]


def names_the_token(reply: Reply) -> bool:
    """Whether FCM's refusal is of the registration token.

    INVALID_ARGUMENT is also its answer to a message that is too large or malformed, and then the
    token is as good as ever.
    """
    if b'"UNREGISTERED"' in reply.body:
        return True
    return b'"INVALID_ARGUMENT"' in reply.body and bool(TOKEN_NAMED.search(reply.body))


class Fcm:
    """Sends messages as a service account, and keeps its access token current."""

    def __init__(self, account: ServiceAccount) -> None:
        self._account = account
        self._access_token = ""
        self._renew_at = 0.0
        self._renewing = trio.Lock()

    async def send(self, token: str, message: Json) -> None:
        """Try once to send a message to one registration token. Raises NotDelivered."""
        body = encoded({"message": {"token": token, **message}})
        reply = await self._post(body)
        if reply.status == 401:  # Our token ended early, as after the machine slept.
            self._access_token = ""
            reply = await self._post(body)
        if reply.status < 300:
            return
        if names_the_token(reply):
            raise Gone(f"FCM no longer takes this device's token ({reply.summary()}).")
        raise NotDelivered(f"FCM refused the alert ({reply.summary()}).")

    async def _post(self, body: bytes) -> Reply:
        project = urllib.parse.quote(self._account.project, safe="")
        url = f"https://fcm.googleapis.com/v1/projects/{project}/messages:send"
        headers = {
            "Authorization": f"Bearer {await self._token()}",
            "Content-Type": "application/json",
        }
        return await post(url, headers, body, pause_when_throttled=THROTTLED_PAUSE)

    async def _token(self) -> str:
        """The access token, renewed if it is old."""
        async with self._renewing:
            if not self._access_token or trio.current_time() > self._renew_at:
                form = {
                    "grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer",
                    "assertion": await trio.to_thread.run_sync(self._assertion),
                }
                headers = {"Content-Type": "application/x-www-form-urlencoded"}
                reply = await post(
                    self._account.token_uri, headers, urllib.parse.urlencode(form).encode()
                )
                if not isinstance(granted := reply.json(), dict) or "access_token" not in granted:
                    raise NotDelivered(f"Google refused the service account ({reply.summary()}).")
                self._access_token = str(granted["access_token"])
                self._renew_at = trio.current_time() + TOKEN_LIFE
            return self._access_token

    def _assertion(self) -> str:
        """Sign the request for an access token. It is slow, so call it in a thread."""
        from crook.actors.reactors.alerts.sealing import signed

        claims = {"iss": self._account.email, "scope": SCOPE, "aud": self._account.token_uri}
        try:
            return signed(claims, self._account.private_key, "RS256", ASSERTION_LIFE)
        except ValueError:
            raise NotDelivered("The service account's private key is not valid.") from None
