"""Does a request once, however often it is sent with the same `Idempotency-Key`.

A phone that loses a reply cannot know whether its request was done. With a key it asks again.
"""

import datetime
import hashlib
import re
import sys
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple

import attrs
import trio

from crook.actors.services.background import BackgroundTasks
from crook.actors.services.devices.registry import DeviceRegistry
from crook.actors.support.errors import Busy, Invalid

HEADER = "Idempotency-Key"
AGE_HEADER = "Crook-Key-Age"
OUTCOME_ONLY_HEADER = "Crook-Outcome-Only"
KEY = re.compile(r"[ -~]{1,255}")
AGE = re.compile(r"[0-9]{1,15}")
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


def _now() -> float:
    """Seconds that go on while the computer sleeps, and do not jump when its date is set."""
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    return time.clock_gettime(time.CLOCK_MONOTONIC)  # On macOS this one counts sleep.


def _sentence(status: int, text: str) -> Outcome:
    return Outcome(status, "text/plain; charset=utf-8", f"{text}\n".encode())


REVOKED = _sentence(401, "unauthorized")
CUT_SHORT = _sentence(503, "crook was interrupted. Look at the pane before trying again.")
TOO_LARGE = _sentence(410, "This request was done, but its reply was too large to keep.")
NEVER_ARRIVED = _sentence(412, "This did not reach crook in time, and was not done. Send it again.")
FORGOTTEN = _sentence(
    424,
    "crook no longer knows whether this was done, as it may have restarted. "
    "Look before you try again.",
)


@attrs.define
class _Request:
    """A request that had a key. `outcome` holds once `ended` is set."""

    digest: bytes | None  # None if the key was spent without its request, so any body matches.
    at: float
    ended: trio.Event = attrs.Factory(trio.Event)
    outcome: Outcome = CUT_SHORT


class RequestKeys:
    """The latest keyed requests of each credential, with their outcomes. Kept in memory only."""

    def __init__(self, background: BackgroundTasks, devices: DeviceRegistry) -> None:
        self._background = background
        self._devices = devices
        self._requests: dict[str, dict[tuple[str, str], _Request]] = {}
        self._started = _now()
        self._trimmed_until: dict[str, float] = {}
        devices.on_revoke.append(self._forget)

    async def once(
        self,
        work: Callable[[], Awaitable[Outcome]],
        *,
        credential: str,
        route: str,
        key: str,
        body: bytes,
        age: str | None = None,
        is_outcome_only: bool = False,
    ) -> Outcome:
        """Run `work`, or give the outcome of the first request with this key, once it has one.

        `age` is the milliseconds since the key was first sent. `work` is not run for a key that
        may have been forgotten since, and never with `is_outcome_only`, which ignores the body.
        Cancelling the caller does not cancel the work. Revoking the credential does.
        Raises Invalid, KeyReused or Busy, and then nothing was run.
        """
        if not KEY.fullmatch(key):
            raise Invalid(f"An {HEADER} is 1 to 255 printable ASCII characters.")
        if age is not None and not AGE.fullmatch(age):
            raise Invalid(f"{AGE_HEADER} is a whole number of milliseconds.")
        digest = hashlib.sha256(body).digest()
        requests = self._requests.setdefault(credential, {})
        if (first := requests.get((route, key))) is not None:
            if first.digest not in (digest, None) and not is_outcome_only:
                raise KeyReused(f"This {HEADER} was already used for a different request.")
            await first.ended.wait()
            return first.outcome
        now = _now()
        is_too_old = age is not None and int(age) / 1000 > self._remembered_for(credential)
        if is_too_old or is_outcome_only:
            # The key is spent, so that a first request which is still on its way is not done.
            spent = _Request(None, now, outcome=FORGOTTEN if is_too_old else NEVER_ARRIVED)
            requests[route, key] = spent
            spent.ended.set()
            self._trim(credential)
            return spent.outcome
        request = requests[route, key] = _Request(digest, now)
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
            self._trim(credential)

    def _remembered_for(self, credential: str) -> float:
        """For how many seconds back every key of this caller is known."""
        seconds = _now() - self._trimmed_until.get(credential, self._started)
        if device := self._devices.get(credential):  # Its older keys were another pairing's.
            paired_at = datetime.datetime.fromisoformat(device.paired_at)
            return min(seconds, time.time() - paired_at.timestamp())
        return seconds

    def _trim(self, credential: str) -> None:
        """Forget the oldest requests that have ended, until the rest are within the bounds."""
        requests = self._requests.get(credential, {})
        size = sum(len(request.outcome.body) for request in requests.values())
        for name, request in list(requests.items()):
            if len(requests) <= MAX_KEYS and size <= MAX_BYTES:
                return
            if request.ended.is_set():
                size -= len(requests.pop(name).outcome.body)
                before = self._trimmed_until.get(credential, self._started)
                self._trimmed_until[credential] = max(request.at, before)

    def _forget(self, credential: str) -> None:
        self._requests.pop(credential, None)
        self._trimmed_until.pop(credential, None)
