"""Firebase Cloud Messaging, HTTP v1, for gothalo's app."""

import json
import re
import urllib.parse
from typing import Self

import attrs
import trio

from crook.actors.reactors.alerts.alert import Notice
from crook.actors.reactors.alerts.transport import NotDelivered, Reply, post
from crook.actors.support.json_objects import Json

SCOPE = "https://www.googleapis.com/auth/firebase.messaging"
TOKEN_URI = "https://oauth2.googleapis.com/token"
TOKEN_LIFE = 3000.0  # Google's last an hour.
THROTTLED_PAUSE = 60.0  # What FCM asks for when it gives no Retry-After.
DEAD_TOKEN = re.compile(rb'"(UNREGISTERED|INVALID_ARGUMENT)"')


class DeadToken(NotDelivered):
    """FCM will never again deliver to this registration token."""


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
    data, android = notice.data(), {"priority": "high", "collapse_key": notice.tag}
    if not notice.status:
        return [] if notice.pull else [{"data": data, "android": android}]
    look = {
        "tag": notice.tag,
        "channel_id": f"gothalo_{notice.status}",
        "notification_priority": "PRIORITY_HIGH",
        "default_sound": True,
    }
    drawn = {
        "data": data | {"render": "os"},
        "notification": {"title": data["title"], "body": data["body"]},
        "android": android | {"notification": look},
        "webpush": {"headers": {"Urgency": "high", "TTL": "3600"}},
    }
    return (
        [drawn] if notice.pull else [drawn, {"data": data | {"render": "app"}, "android": android}]
    )


class Fcm:
    """Sends notices as a service account, and keeps its access token current."""

    def __init__(self, account: ServiceAccount) -> None:
        self._account = account
        self._access_token = ""
        self._renew_at = 0.0
        self._renewing = trio.Lock()

    async def send(self, token: str, notice: Notice) -> None:
        """Send a notice to one registration token. Raises NotDelivered."""
        for message in messages_for(notice):
            body = json.dumps({"message": {"token": token, **message}}).encode()
            reply = await self._post(body)
            if reply.status == 401:  # Our token ended early, as after the machine slept.
                self._access_token = ""
                reply = await self._post(body)
            if reply.status >= 300:
                failure = DeadToken if DEAD_TOKEN.search(reply.body) else NotDelivered
                raise failure(f"FCM answered {reply.status}")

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
                    raise NotDelivered(f"Google refused the service account with {reply.status}")
                self._access_token = str(granted["access_token"])
                self._renew_at = trio.current_time() + TOKEN_LIFE
            return self._access_token

    def _assertion(self) -> str:
        """Sign the request for an access token. It is slow, so call it in a thread."""
        from crook.actors.reactors.alerts.sealing import signed

        claims = {"iss": self._account.email, "scope": SCOPE, "aud": self._account.token_uri}
        try:
            return signed(claims, self._account.private_key, "RS256")
        except ValueError:
            raise NotDelivered("the service account's private key is not valid") from None
