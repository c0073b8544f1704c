"""WaitingPrompts: holds a new agent's first prompt until that agent can take it."""

import contextlib
import time
from collections.abc import Awaitable, Callable
from typing import NoReturn

import attrs
import trio

from crook.actors.adapters.herdr.client import HerdrError
from crook.actors.services.control.panes import PaneHandle, Panes
from crook.actors.services.control.prompting import Delivery, NotReady, send_prompt
from crook.actors.support.errors import Busy, Conflict, Invalid, UnknownPane
from crook.bus import Bus, Subscription, wait_until
from crook.bus.facts.agents import Agent
from crook.bus.facts.herdr import Pane
from crook.bus.facts.prompts import WaitingPrompt
from crook.bus.table import Writer

MAX_WAIT = 15 * 60  # After that, whoever wrote it no longer expects it to go.
MIN_GAP, RETRY_EVERY = 0.2, 1.0  # No event says that an input box has become ready.
REPLY_WAIT = 8.0
STARTING = "It goes once the agent is ready."
ASKING = "It goes once the agent's question has been answered."
WITHDRAWN = "It was withdrawn."

Send = Callable[[Panes, PaneHandle, str, Callable[[Agent], object]], Awaitable[Delivery]]


@attrs.define(eq=False)
class _Held:
    """One prompt, and the agent that it is for, as that was when it started."""

    pane: Pane
    agent: Agent
    fact: WaitingPrompt
    is_resumed: bool
    delivery: Delivery | None = None
    was_idle: bool = False
    attempt: trio.Lock = attrs.Factory(trio.Lock)  # Held while it may be being typed.
    scope: trio.CancelScope = attrs.Factory(trio.CancelScope)
    ended: trio.Event = attrs.Factory(trio.Event)

    def check(self, now: Agent | None) -> Agent:
        """Take in the pane's present agent. Raises Conflict if the prompt must never go to it."""
        if now and self._is_launcher_of(now):
            self.agent, self.was_idle = attrs.evolve(self.agent, process=now.process), False
        if now is None or (now.kind, now.process) != (self.agent.kind, self.agent.process):
            raise Conflict("The agent left before it could take the prompt.")
        if now.speaks and not self.agent.speaks:  # Its first word may be of a resumed past.
            self.agent = now if self.is_resumed else attrs.evolve(now, receipt="")
        has_news = now.speaks and (
            now.receipt != self.agent.receipt
            or self.agent.conversation not in ("", now.conversation)
        )
        # With no receipts, only work shows a prompt. But an agent also works as it starts up.
        if has_news or (self.was_idle and now.status == "working"):
            raise Conflict("Someone began another conversation with the agent first.")
        self.was_idle |= now.status in ("idle", "done")
        return now

    def _is_launcher_of(self, now: Agent) -> bool:
        """Whether what was taken for the agent has only started this one, as npm's Codex does."""
        return self.agent.process is not None and self.agent.process.pid == now.parent_pid


class WaitingPrompts:
    """Owns `bus.waiting_prompts`. A pane has one prompt at most, which follows it if it moves."""

    def __init__(
        self, bus: Bus, writer: Writer[str, WaitingPrompt], panes: Panes, send: Send = send_prompt
    ) -> None:
        self._bus = bus
        self._writer = writer
        self._panes = panes
        self._send = send
        self._held: list[_Held] = []
        self._nursery: trio.Nursery | None = None

    async def run(self) -> NoReturn:
        try:
            async with trio.open_nursery() as self._nursery:
                with Subscription(self._bus.panes) as changes:
                    while True:
                        self._publish()
                        await changes.next()
        finally:
            self._nursery = None
            for held in self._held:
                if held.fact.state == "waiting":
                    held.fact = _failed(held, "crook was interrupted. It may not have been sent.")
        raise AssertionError("unreachable")

    async def submit(
        self, pane: Pane, agent: Agent, text: str, *, is_resumed: bool = False
    ) -> Delivery | WaitingPrompt:
        """Send an agent its first prompt, or hold it. It takes the place of the pane's last one.

        Returns once it has gone or failed, the agent asks a question, or REPLY_WAIT has passed.
        """
        await self.withdraw(pane.id)
        if self._nursery is None:
            return WaitingPrompt(text=text, state="failed", detail="crook could not hold it.")
        fact = WaitingPrompt(text=text, state="waiting", detail=STARTING)
        held = _Held(pane, agent, fact, is_resumed)
        self._held.append(held)
        self._publish()
        self._nursery.start_soon(self._deliver, held)

        def has_news() -> bool:
            gone = held not in self._held
            return gone or held.fact.state == "failed" or held.fact.detail == ASKING

        with trio.move_on_after(REPLY_WAIT):
            await wait_until(has_news, self._bus.waiting_prompts)
        async with held.attempt:
            return held.delivery or held.fact

    async def outcome(self, pane: Pane) -> Delivery | WaitingPrompt:
        """Wait until the prompt that `submit` has just left waiting has gone, or never will."""
        own = pane.session, pane.terminal_id
        held = next(
            held
            for held in self._held
            if held.pane.id == pane.id or (held.pane.session, held.pane.terminal_id) == own
        )
        await held.ended.wait()
        return held.delivery or held.fact

    def of(self, pane_id: str) -> WaitingPrompt | None:
        """The pane's prompt. Raises Busy while that cannot be told."""
        if self._nursery is None:
            raise Busy("crook cannot look at waiting prompts just now. Try again.")
        return self._bus.waiting_prompts.get(pane_id)

    async def withdraw(self, pane_id: str) -> bool:
        """Drop the pane's prompt. False if there is none, or it went before it could be stopped."""
        held = next((held for held in self._held if held.pane.id == pane_id), None)
        if held is None:
            return False
        async with held.attempt:
            if held.delivery is None:
                self._drop(held, WITHDRAWN)
                self._publish()
        return held.delivery is None

    async def _deliver(self, held: _Held) -> None:
        # By the wall clock too, because trio's stands still while the machine sleeps.
        give_up_at, give_up_by_wall = trio.current_time() + MAX_WAIT, time.time() + MAX_WAIT
        with held.scope, Subscription(self._bus.agents) as changes, contextlib.ExitStack() as end:
            end.callback(held.ended.set)
            while trio.current_time() < give_up_at and time.time() < give_up_by_wall:
                changes.take()
                async with held.attempt:
                    await self._try_once(held)
                    self._publish()
                if held.delivery or held.fact.state == "failed":
                    return
                await trio.sleep(MIN_GAP)
                with trio.move_on_after(RETRY_EVERY - MIN_GAP):
                    await changes.wait()
            reason = f"The agent was not ready within {MAX_WAIT // 60} minutes."
            held.fact = _failed(held, reason)
            self._publish()

    async def _try_once(self, held: _Held) -> None:
        """Send the prompt if the agent can take it, or note why not."""
        try:
            agent = self._bus.agent_of(held.pane)
            if agent is None or agent.status != "blocked":  # A question costs no polling.
                agent = await self._panes.fresh_agent(held.pane.id)
            handle = await self._panes.find(held.pane.id)
        except (HerdrError, UnknownPane):  # An outage passes, and a pane may only have moved.
            return
        try:
            status = held.check(agent).status
            held.fact = attrs.evolve(held.fact, detail=ASKING if status == "blocked" else STARTING)
            if status in ("blocked", "working"):
                return
            # It is checked again there, because the sending may have to wait its turn.
            held.delivery = await self._send(self._panes, handle, held.fact.text, held.check)
        except NotReady as error:
            held.fact = attrs.evolve(held.fact, detail=error.reason)
        except Busy:
            pass
        except (Conflict, Invalid, UnknownPane, HerdrError) as error:
            held.fact = _failed(held, str(error))
        else:
            with contextlib.suppress(ValueError):  # Its pane may have closed meanwhile.
                self._held.remove(held)

    def _drop(self, held: _Held, reason: str) -> None:
        held.fact = _failed(held, reason)
        held.scope.cancel()
        with contextlib.suppress(ValueError):
            self._held.remove(held)

    def _publish(self) -> None:
        """Follow each prompt's pane, drop those whose pane has closed, and publish the rest."""
        panes = self._bus.panes
        for held in list(self._held):
            session, terminal = held.pane.session, held.pane.terminal_id
            moved = (p for p in panes.values() if (p.session, p.terminal_id) == (session, terminal))
            # A move changes a pane's id, and a live handoff its terminal's.
            if pane := next(moved, None) or panes.get(held.pane.id):
                held.pane = pane
            elif held.pane.id not in panes:  # It keeps its key while Herdr is down.
                self._drop(held, "The pane has closed.")
        self._writer.replace(None, {held.pane.id: held.fact for held in self._held})


def _failed(held: _Held, reason: str) -> WaitingPrompt:
    return attrs.evolve(held.fact, state="failed", detail=reason)
