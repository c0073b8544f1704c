"""Does a request once, however often it is sent with the same `Idempotency-Key`.

A phone that loses a reply cannot know whether its request was done. With a key it asks again.
"""

import hashlib
import re
from collections.abc import Awaitable, Callable
from typing import NamedTuple

import attrs
import trio

from crook.actors.services.background import BackgroundTasks
from crook.actors.services.devices.registry import DeviceRegistry
from crook.actors.support.errors import Busy, Invalid

HEADER = "Idempotency-Key"
KEY = re.compile(r"[ -~]{1,255}")
# For each credential, so that no caller can push out another's keys.
MAX_KEYS, MAX_BYTES = 1024, 4 * 1024 * 1024
MAX_REPLY = 256 * 1024


class KeyReused(Exception):
    """The key belongs to a different request."""


class Outcome(NamedTuple):
    """The reply to a request, whether it was done or refused."""

    status: int
    content_type: str
    body: bytes


def _sentence(status: int, text: str) -> Outcome:
    return Outcome(status, "text/plain; charset=utf-8", f"{text}\n".encode())


REVOKED = _sentence(401, "unauthorized")
CUT_SHORT = _sentence(503, "crook was interrupted. Look at the pane before trying again.")
TOO_LARGE = _sentence(410, "This request was done, but its reply was too large to keep.")


@attrs.define
class _Request:
    """A request that had a key. `outcome` holds once `ended` is set."""

    digest: bytes
    ended: trio.Event = attrs.Factory(trio.Event)
    outcome: Outcome = CUT_SHORT


class RequestKeys:
    """The latest keyed requests of each credential, with their outcomes. Kept in memory only."""

    def __init__(self, background: BackgroundTasks, devices: DeviceRegistry) -> None:
        self._background = background
        self._devices = devices
        self._requests: dict[str, dict[tuple[str, str], _Request]] = {}
        devices.on_revoke.append(self._forget)

    async def once(
        self,
        work: Callable[[], Awaitable[Outcome]],
        *,
        credential: str,
        route: str,
        key: str,
        body: bytes,
    ) -> Outcome:
        """Run `work`, or give the outcome of the first request with this key, once it has one.

        Cancelling the caller does not cancel the work. Revoking the credential does.
        Raises Invalid, KeyReused or Busy, and then nothing was run.
        """
        if not KEY.fullmatch(key):
            raise Invalid(f"An {HEADER} is 1 to 255 printable ASCII characters.")
        digest = hashlib.sha256(body).digest()
        requests = self._requests.setdefault(credential, {})
        if (first := requests.get((route, key))) is not None:
            if first.digest != digest:
                raise KeyReused(f"This {HEADER} was already used for a different request.")
            await first.ended.wait()
            return first.outcome
        request = requests[route, key] = _Request(digest)
        try:
            return await self._background.run_detached(lambda: self._run(work, request, credential))
        except Busy:
            if not request.ended.is_set():  # It never began, so the key is still unused.
                del requests[route, key]
            raise

    async def _run(
        self, work: Callable[[], Awaitable[Outcome]], request: _Request, credential: str
    ) -> Outcome:
        try:
            with self._devices.until_revoked(credential) as scope:
                outcome = await work()
            if scope.cancel_called:
                outcome = REVOKED
            request.outcome = outcome if len(outcome.body) <= MAX_REPLY else TOO_LARGE
            return outcome
        finally:
            request.ended.set()
            self._trim(self._requests.get(credential, {}))

    @staticmethod
    def _trim(requests: dict[tuple[str, str], _Request]) -> None:
        """Forget the oldest requests that have ended, until the rest are within the bounds."""
        size = sum(len(request.outcome.body) for request in requests.values())
        for name, request in list(requests.items()):
            if len(requests) <= MAX_KEYS and size <= MAX_BYTES:
                return
            if request.ended.is_set():
                size -= len(requests.pop(name).outcome.body)

    def _forget(self, credential: str) -> None:
        self._requests.pop(credential, None)
