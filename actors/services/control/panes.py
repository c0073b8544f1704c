"""Reaching a pane, and taking turns at its input."""

import contextlib
import math
from collections.abc import AsyncIterator
from typing import Any, NoReturn

import attrs
import trio

from crook.actors.adapters.herdr import ids
from crook.actors.adapters.herdr.client import (
    REPLY_DEADLINE,
    HerdrClient,
    HerdrDown,
    Refused,
    Unsupported,
    part,
)
from crook.actors.adapters.system.shells import is_shell, runs_a_script
from crook.actors.services.herdr import HerdrSessions
from crook.actors.support.errors import Busy, UnknownPane
from crook.actors.support.json_objects import Json
from crook.bus import Bus, Status
from crook.bus.facts.agents import Agent
from crook.bus.facts.herdr import Pane

MAX_WAITING = 64
LOOK_DEADLINE = 8.0
# In seconds. The longest turn is an agent's launch, which may wait 8 s for a prompt.
TURN_DEADLINE = 30.0
SHUTDOWN_GRACE = 0.6  # Enough for the pause between a prompt's text and its Enter.


def _foreground_leader(info: Json) -> list[Json]:
    """Return the leader of the foreground job, as a list of one.

    The list is empty if it has exited, or if Herdr lists no processes.
    """
    group = info.get("foreground_process_group_id")
    return [p for p in info.get("foreground_processes", ()) if p.get("pid") == group]


def _is_interactive_shell(process: Json) -> bool:
    """Whether the process is a shell that takes commands, and not one that runs a script."""
    return is_shell(process.get("name", "")) and not runs_a_script(process.get("argv") or ())


@attrs.frozen
class PaneHandle:
    """One pane, and the client of its session, through which to call Herdr about it."""

    pane: Pane
    client: HerdrClient

    async def call(self, method: str, *, within: float = REPLY_DEADLINE, **params: Any) -> Json:
        """Call a method of Herdr's with this pane as its target."""
        key = "target" if method.startswith("agent.") else "pane_id"
        return await self.client.call(method, {key: self.pane.local_id, **params}, within=within)

    async def listing(self) -> Json:
        """Return Herdr's record of the pane's agent at this moment. Empty if it lists none."""
        try:
            record = part(await self.call("agent.get"), "agent")
        except Refused as error:
            if error.code == "agent_not_found":
                return {}
            raise
        return record if record.get("agent") else {}  # A launch has a record before its process.

    async def processes(self) -> Json:
        """Return Herdr's record of the pane's shell and its foreground job."""
        return part(await self.call("pane.process_info"), "process_info")

    async def at_prompt(self) -> bool:
        """Whether the pane's own shell is at its prompt. Herdr starts an agent in no other."""
        info = await self.processes()
        shell = info.get("shell_pid")
        in_front = bool(shell) and info.get("foreground_process_group_id") == shell
        return in_front and all(map(_is_interactive_shell, _foreground_leader(info)))

    async def explanation(self) -> Json:
        """Return what Herdr makes of the agent's screen at this moment. Empty if it cannot say."""
        with contextlib.suppress(Refused, Unsupported):
            return part(await self.call("agent.explain"), "explain")
        return {}

    async def press(self, *keys: str) -> None:
        """Press keys, given by Herdr's names for them."""
        await self.call("pane.send_keys", keys=keys)

    async def screen(self, source: str = "visible", form: str = "text", **more: int) -> str:
        """Read the pane's screen.

        Never pass "recent" with "text": Herdr may scroll the pane to answer that.
        """
        reply = await self.call(
            "pane.read", within=REPLY_DEADLINE, source=source, format=form, **more
        )
        return str(part(reply, "read").get("text", ""))


class Panes:
    """Finds panes, and lets one caller at a time type into each."""

    def __init__(self, bus: Bus, herdr: HerdrSessions) -> None:
        self.bus = bus
        self.herdr = herdr
        self._queues: dict[tuple[str, str], trio.StrictFIFOLock] = {}
        self._turns: set[trio.CancelScope] = set()
        self._turns_end_by = math.inf

    async def run(self) -> NoReturn:
        """Wait for shutdown, and then cut every turn short.

        A turn cannot tell by itself whether its caller hung up or the daemon is stopping.
        """
        self._turns_end_by = math.inf
        try:
            await trio.sleep_forever()
        finally:
            self._turns_end_by = trio.current_time() + SHUTDOWN_GRACE
            for scope in self._turns:
                scope.deadline = min(scope.deadline, self._turns_end_by)
        raise AssertionError("unreachable")

    async def fresh(self, pane_id: str) -> Pane:
        """Return the pane as of a snapshot that begins after this call."""
        await self.herdr.refresh(ids.split(pane_id)[0])
        return await self.herdr.find_pane(pane_id)

    async def fresh_agent(self, pane_id: str) -> Agent | None:
        """Return the pane's agent as of a look that begins after this call, or None.

        Raises UnknownPane or HerdrError.
        """
        pane = await self.fresh(pane_id)
        with trio.move_on_after(LOOK_DEADLINE):
            await self.bus.look_again_at_agents.at([pane.id])
            if self.bus.agents.status_of(pane.id) is not Status.UNAVAILABLE:
                return self.bus.agent_of(pane)
        raise HerdrDown(f"crook cannot see into pane {pane.id} just now.")

    async def running_agent(self, pane_id: str) -> Agent:
        """As `fresh_agent`, but raises UnknownPane if there is none."""
        if (agent := await self.fresh_agent(pane_id)) is None:
            raise UnknownPane(f"Pane {pane_id} has no agent.")
        return agent

    async def find(self, pane_id: str) -> PaneHandle:
        """Return a handle on the pane. Raises UnknownPane or HerdrError."""
        pane = await self.herdr.find_pane(pane_id)
        return PaneHandle(pane, await self.herdr.client(pane.session))

    @contextlib.asynccontextmanager
    async def turn(self, handle: PaneHandle) -> AsyncIterator[None]:
        """Hold the pane's input for the block, after those who asked first.

        A turn that has begun is finished even if its caller hangs up, so that no input is left
        half sent. Only TURN_DEADLINE and shutdown cut it short. Raises Busy or HerdrDown.
        """
        key = handle.pane.session, handle.pane.terminal_id
        queue = self._queues.setdefault(key, trio.StrictFIFOLock())
        if queue.statistics().tasks_waiting >= MAX_WAITING:
            raise Busy("Too much input is already waiting for this pane.")
        try:
            try:
                queue.acquire_nowait()  # With no checkpoint, so that an unused queue stays ours.
            except trio.WouldBlock:
                await queue.acquire()
            try:
                deadline = min(trio.current_time() + TURN_DEADLINE, self._turns_end_by)
                with trio.CancelScope(deadline=deadline, shield=True) as scope:
                    self._turns.add(scope)
                    yield
            finally:
                self._turns.discard(scope)
                queue.release()
        finally:
            if not queue.locked() and self._queues.get(key) is queue:
                del self._queues[key]
        if scope.cancelled_caught:
            await trio.lowlevel.checkpoint_if_cancelled()
            raise HerdrDown("Herdr was too slow to take the input. Part of it may have been typed.")
