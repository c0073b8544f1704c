"""Each agent's status as it was last seen, so that a new watch takes up where the last left off.

A watch ends when crook stops, and when a pane moves. Herdr cannot fill the gap: it calls a turn
in the active tab seen, and it does not say when a status began.
"""

from typing import NoReturn

import attrs

from crook.actors.adapters.database import Database
from crook.actors.adapters.saved import Saved
from crook.actors.adapters.system.processes import ProcessTable
from crook.actors.observers.agents.asking import Look
from crook.bus.facts.agents import AgentStatus, ProcessId
from crook.bus.facts.herdr import Pane

KEY = "agent_statuses"
SWEEP_ABOVE = 64
MAX_KEPT = 1000


@attrs.frozen(kw_only=True)
class LastSeen:
    """An agent's status, and the signs by which to tell whether it still holds."""

    status: AgentStatus
    status_id: int
    since: int | None
    process: ProcessId | None
    terminal_id: str
    in_view: bool
    stamp: str
    listed_status: str
    listed_seq: int
    listed_completion: int = 0

    def has_missed_a_turn(self, look: Look, pane: Pane) -> bool:
        """Whether a turn was under way then, or Herdr has counted the end of one since."""
        is_counted = look.listed.completion not in (0, self.listed_completion)
        return self.status == "working" or (is_counted and self.terminal_id == pane.terminal_id)

    def still_holds(self, look: Look, pane: Pane) -> bool:
        """Whether the agent has done nothing between then and this look."""
        if self.stamp and look.stamp:
            return self.stamp == look.stamp
        # A live handoff changes the terminal's id, and Herdr's count with it.
        return self.terminal_id != pane.terminal_id or self.listed_seq == look.listed.seq


class Statuses:
    """Keeps a LastSeen for each agent, by its process, or by its terminal if it has none."""

    def __init__(self, database: Database, processes: ProcessTable) -> None:
        """Load them. This blocks, so call it at start-up."""
        self._saved = Saved(database, KEY, dict[str, LastSeen])
        self._processes = processes
        self._sweep_above = SWEEP_ABOVE

    def recall(self, pane: Pane, process: ProcessId | None) -> LastSeen | None:
        return self._saved.items.get(_name(pane, process))

    def remember(self, pane: Pane, seen: LastSeen) -> None:
        self._saved.put(_name(pane, seen.process), seen)
        if len(self._saved.items) > self._sweep_above:
            self._forget_ended()

    def _forget_ended(self) -> None:
        for name, seen in list(self._saved.items.items()):
            process = seen.process
            if process and not self._processes.is_running(process.pid, process.started):
                self._saved.drop(name)
        self._saved.keep_latest(MAX_KEPT)
        self._sweep_above = len(self._saved.items) + SWEEP_ABOVE

    async def keep_saving(self) -> NoReturn:
        await self._saved.keep_saving()


def _name(pane: Pane, process: ProcessId | None) -> str:
    return f"{process.pid}@{process.started}" if process else f"{pane.session}/{pane.terminal_id}"
