"""Taking one look at an agent: what it says, and what its screen shows."""

import contextlib
import math
from collections.abc import Awaitable, Callable

import attrs
import trio

from crook.actors.adapters.agents.channel import AgentProcess, Link
from crook.actors.adapters.agents.codex.matching import name_in, steady_title
from crook.actors.adapters.agents.codex.own_server import OwnThread, own_thread
from crook.actors.adapters.agents.dialogs import likeliest
from crook.actors.adapters.agents.screens.reading import (
    is_dialog_put_off,
    read_dialog,
    resting_codex_box,
    unreadable,
)
from crook.actors.adapters.herdr.client import (
    Refused,
    Unsupported,
    part,
)
from crook.actors.adapters.system.processes import ProcessTable
from crook.actors.observers.agents.asking import Look
from crook.actors.observers.agents.history import History
from crook.actors.support.json_objects import Json
from crook.actors.support.threads import in_thread
from crook.bus.facts.herdr import Pane

SETTLE = 0.15  # A dialog may be half drawn, and its signal may be just behind it.
MAX_INTERRUPTIONS = 3
DISK_DEADLINE = 2.0
CODEX_START = 15.0  # From when it sets its title. By then its server has been heard, if it can be.


@attrs.define(eq=False)
class Sight:
    """Looks at one run of an agent. Both functions raise HerdrError."""

    _kind: str
    _pane: Callable[[], Pane]
    _call: Callable[..., Awaitable[Json]]  # Asks Herdr about the pane.
    _processes: ProcessTable
    _history: History

    _reading_screen: trio.CancelScope = attrs.Factory(trio.CancelScope)
    _first_titles: set[str] = attrs.Factory(set)
    _titled_at: float = -math.inf

    def note_word(self) -> None:
        """The agent has said something new."""
        self._reading_screen.cancel()

    async def see(self, agent: AgentProcess | None, link: Link | None) -> Look:
        """Hear the agent and read its screen, again after a pause if that shows a new dialog.

        A word from the agent starts it over at once, since that may be the question itself.
        """
        is_settled, interruptions = self._history.fact is None, 0
        while True:
            self._reading_screen = trio.CancelScope()
            look = await self._hear(agent, link)
            may_interrupt = interruptions < MAX_INTERRUPTIONS
            with self._reading_screen if may_interrupt else contextlib.nullcontext():
                look = await self._with_screen(agent, look)
                if is_settled or not self._history.asking.is_news(look):
                    return look
                await trio.sleep(SETTLE)
                is_settled = True
            interruptions += self._reading_screen.cancelled_caught

    async def _hear(self, agent: AgentProcess | None, link: Link | None) -> Look:
        report = await link.report(self._pane().title) if link else None
        thread = None if report else await self._own_thread(agent)
        listed = self._pane().listed
        assert listed
        is_starting = self._is_codex_starting() and not report and listed.status != "unknown"
        return Look(
            at=trio.current_time(),
            listed=listed,
            report=report,
            own_thread=thread,
            is_starting=is_starting,
        )

    async def _with_screen(self, agent: AgentProcess | None, look: Look) -> Look:
        """The look with what the screen shows, unless that can add nothing."""
        report, listed = look.report, look.listed
        if report and not report.queued and (report.question or report.status == "working"):
            return look
        if agent is None and not look.is_said_to_wait:
            return look  # The screen may be another program's.
        reply = await self._call("pane.read", source="detection", format="text")
        screen = str(part(reply, "read").get("text", ""))
        dialog = read_dialog(screen, self._kind)
        excerpt = unreadable(screen) if look.is_said_to_wait and not dialog else None
        if report and report.question:
            asked = likeliest((report.question, *report.queued), dialog or unreadable(screen))
            return attrs.evolve(look, report=attrs.evolve(report, question=asked))
        if excerpt and is_dialog_put_off(screen):
            return attrs.evolve(look, is_put_off=True)
        if self._kind == "codex" and listed.status == "unknown" and not (report or dialog):
            return attrs.evolve(look, rests_at_box=await self._rests_at_box())
        return attrs.evolve(look, dialog=dialog, excerpt=excerpt)

    async def _rests_at_box(self) -> bool:
        """Whether a Codex is idle at its input box. After 0.9.1, Herdr may never say so."""
        reply = await self._call("pane.read", source="visible", format="ansi")
        box = resting_codex_box(str(part(reply, "read").get("text", "")))
        is_up = self._history.fact is not None and self._history.fact.status != "unknown"
        if box is None or not (box.is_ready or is_up):
            return False
        # While an answer streams, only the title's spinner shows work, and only Herdr sees that.
        with contextlib.suppress(Refused, Unsupported):
            explained = (await self._call("agent.explain")).get("explain") or {}
            return explained.get("state") not in ("working", "blocked")
        return True

    def _is_codex_starting(self) -> bool:
        """Whether it is a Codex that has just set its first title, which names no thread yet.

        Its spinner then runs while it makes its first thread, which may be before that is heard
        of. The time is limited because a title can be configured to name none.
        """
        if self._kind != "codex":
            return False
        title, now = steady_title(self._pane().title), trio.current_time()
        if title and title not in self._first_titles and len(self._first_titles) < 2:
            self._first_titles.add(title)  # Two, because one may be left from the shell.
            self._titled_at = now
        return bool(title) and not name_in(title) and now < self._titled_at + CODEX_START

    async def _own_thread(self, agent: AgentProcess | None) -> OwnThread | None:
        if agent is None or self._kind != "codex":
            return None
        pid, title, processes = agent.process.pid, self._pane().title, self._processes
        return await in_thread(
            lambda: own_thread(processes.open_files(pid), title), key=self, within=DISK_DEADLINE
        )
