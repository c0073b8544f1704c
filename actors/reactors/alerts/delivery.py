"""Getting one notice to one recipient, through an outage if need be."""

import contextlib
import itertools
import math
from collections.abc import Awaitable, Callable, Iterable, Iterator

import attrs
import structlog
import trio

from crook.actors.adapters.database import StorageError
from crook.actors.reactors.alerts.alert import Notice
from crook.actors.reactors.alerts.problems import Problem, Problems
from crook.actors.reactors.alerts.transport import Gone, NotDelivered, Unavailable
from crook.actors.support.backoff import backoff

QUICK_PAUSES = (0.25, 0.5)
LONGEST_PAUSE = 30.0  # An alert arrives within this of an outage's end.
GIVE_UP_AFTER = 24 * 3600.0

log = structlog.get_logger()


def patient_pauses() -> Iterator[float]:
    return itertools.chain(QUICK_PAUSES, backoff(2.0, LONGEST_PAUSE))


@attrs.frozen(kw_only=True)
class Recipient:
    """A browser's subscription or an app's FCM token, and what it is to get of one notice."""

    address: str
    credentials: tuple[str, ...]
    pushes: list[Callable[[], Awaitable[None]]]  # Each tries once, and raises NotDelivered.
    is_listening: Callable[[], bool]  # False once it has unsubscribed or been revoked.
    forget: Callable[[], Awaitable[None]]


class Deliveries:
    """Retries pushes, notes how each try went, and keeps to each address's Retry-After."""

    def __init__(self, problems: Problems) -> None:
        self._problems = problems
        self._quiet_until: dict[str, float] = {}  # By address. It binds later notices too.

    async def deliver(self, notice: Notice, recipient: Recipient, pauses: Iterable[float]) -> bool:
        """Try at once and after each pause, for a day at most. True if the service took it.

        It ends early at a refusal, or once the notice is untrue or the recipient has left.
        """
        unsent = list(recipient.pushes)  # So that a retry does not repeat one that arrived.
        has_logged = False
        with trio.move_on_after(GIVE_UP_AFTER):
            for pause in itertools.chain([0.0], pauses):
                await trio.sleep(pause)
                await trio.sleep_until(self._quiet_until.get(recipient.address, -math.inf))
                if (is_true := notice.is_true()) is False or not recipient.is_listening():
                    break
                if is_true is None:
                    continue
                try:
                    while unsent:
                        await unsent[0]()
                        del unsent[0]
                except (NotDelivered, StorageError) as error:
                    is_final = not isinstance(error, Unavailable | StorageError)
                    if is_final or not has_logged:
                        log.warning("a push was not delivered", pane=notice.pane, reason=str(error))
                    has_logged = True
                    await self._note_failure(recipient, error)
                    if is_final:
                        break
                else:
                    if has_logged:
                        log.info("a push was delivered after all", pane=notice.pane)
                    await self._problems.clear(recipient.address)
                    break
        return not unsent

    async def _note_failure(self, recipient: Recipient, error: Exception) -> None:
        if isinstance(error, Unavailable) and error.retry_after > 0:
            now = trio.current_time()
            self._quiet_until = {key: end for key, end in self._quiet_until.items() if end > now}
            self._quiet_until[recipient.address] = now + min(error.retry_after, GIVE_UP_AFTER)
        has_ended = isinstance(error, Gone)
        problem = Problem(text=str(error), credentials=recipient.credentials, has_ended=has_ended)
        await self._problems.note(recipient.address, problem)
        if has_ended:
            with contextlib.suppress(StorageError):  # The next alert finds it ended again.
                await recipient.forget()
