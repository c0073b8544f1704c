"""Finding out what one listener speaks and offers, with as few requests as will do."""

from collections.abc import Callable

import attrs
import trio

from crook.actors.adapters.system.listeners import Listener
from crook.actors.observers.ports.offers import Offer
from crook.actors.observers.ports.probe import Answer, Outcome, ask_for_page, probe
from crook.actors.support.backoff import backoff
from crook.actors.support.metrics import Metrics
from crook.bus import Flag

PROMPT_ANSWER = 0.4  # Readers wait this long for a first probe.
FIRST_RETRY = 0.25
LAST_RETRY = 120.0
MAX_HANG_UPS = 4
# How long a new chip waits to learn what its server offers, so that a wrong one does not flash.
OFFER_WAIT = 0.3
LONE_OFFER_WAIT = 0.05  # Only to rule out a server of sockets, which answers at once.
PAGE_RETRIES = (2.0, 10.0, 60.0)  # For a server that gave an error, as one does while it boots.


@attrs.define(eq=False)
class Examination:
    """What one listener has answered, and the task that asks it."""

    listener: Listener
    _slots: trio.CapacityLimiter  # Shared by all, to bound the requests under way.
    _metrics: Metrics
    _on_change: Callable[[], object]

    is_started: bool = False
    is_wanted: bool = False  # It is a pane's server. Otherwise only a survey has asked.
    answer: Answer | None = None  # Only ever HTTP or HTTPS.
    offer: Offer = Offer.UNKNOWN
    first_probe_done: trio.Event = attrs.Factory(trio.Event)  # It answered, or is slow to.
    _has_company: bool = False
    _offer_needed: Flag = attrs.Factory(Flag)

    def note_company(self, *, has_company: bool) -> None:
        """Say whether what it offers bears on another server's chip."""
        self._has_company = has_company
        if self._needs_offer():
            self._offer_needed.set()

    async def run(self, program: str) -> None:
        """Find out whether it is a web server, and then what it offers."""
        finished = Flag()

        async def show(answer: Answer, after: float = 0) -> None:
            await trio.sleep(after)
            self.answer = answer
            finished.set()
            self.first_probe_done.set()
            self._on_change()

        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._time_out_first_probe, finished)
            if (answer := await self._probe_until_sure(finished)) is None:
                return
            # Next.js would spend seconds of CPU on compiling a page that it surely has.
            self.offer = Offer.PAGE if program == "next-server" else answer.offer
            if self.offer.is_known:
                await show(answer)
                return
            if self._needs_offer():
                nursery.start_soon(
                    show, answer, OFFER_WAIT if self._has_company else LONE_OFFER_WAIT
                )
            else:
                await show(answer)
            for delay in (0, *PAGE_RETRIES):
                await trio.sleep(delay)
                while not self._needs_offer():
                    self._offer_needed.clear()
                    await self._offer_needed.wait()
                self.offer = await self._ask_for_page(answer)
                await show(answer)
                if self.offer.is_known:
                    break

    def _needs_offer(self) -> bool:
        """Whether what it offers could change a chip. Otherwise it is spared the question.

        Unlike the probe, that reaches the program's own code, and a stray request ends a login
        that waits for its callback.
        """
        return self.is_wanted and (self._has_company or self.offer is Offer.MAYBE_SOCKETS)

    async def _probe_until_sure(self, finished: Flag) -> Answer | None:
        """Probe it, ever less often, until it answers or is plainly not a web server."""
        hang_ups = 0
        for delay in backoff(FIRST_RETRY, LAST_RETRY):
            async with self._slots:
                self._metrics.counts["probes"] += 1
                answer = await probe(self.listener.address, self.listener.port)
            if answer.outcome in (Outcome.HTTP, Outcome.HTTPS):
                return answer
            finished.set()
            if answer.outcome is Outcome.HUNG_UP:
                hang_ups += 1
                # Some versions of Python's websockets hang up on anything but a GET.
                if hang_ups == 1 and self.is_wanted:
                    offer = await self._ask_for_page(answer)
                    if offer.is_known:
                        return Answer(Outcome.HTTP, answer.address, offer)
            if answer.outcome is Outcome.OTHER or hang_ups == MAX_HANG_UPS:
                break
            if not self.is_wanted:  # Nobody waits for it: the next survey may ask again.
                self.is_started = answer.outcome is Outcome.HUNG_UP
                break
            await trio.sleep(delay * 4**hang_ups)
        return None

    async def _ask_for_page(self, answer: Answer) -> Offer:
        async with self._slots:
            tls = answer.outcome is Outcome.HTTPS
            return await ask_for_page(answer.address, self.listener.port, tls=tls)

    async def _time_out_first_probe(self, finished: Flag) -> None:
        """Let readers go on once the first probe has ended, or has taken too long."""
        with trio.move_on_after(PROMPT_ANSWER):
            await finished.wait()
        if not self.first_probe_done.is_set():
            self.first_probe_done.set()
            self._on_change()
