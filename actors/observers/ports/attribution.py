"""Which pane a listener belongs to, and whether it is a page."""

from collections.abc import Iterable, Set
from typing import NamedTuple

from crook.actors.observers.ports.owners import Owner
from crook.bus.facts.herdr import Pane
from crook.bus.facts.shells import Shell


class OwningPane(NamedTuple):
    """A pane that may own servers, with its shell and its session's socket."""

    pane: Pane
    shell: Shell
    socket_path: str


class Hidden(NamedTuple):
    """What the settings say is not a page."""

    ports: Set[int] = frozenset()
    processes: Set[str] = frozenset()

    def covers(self, port: int, owner: Owner) -> bool:
        return port in self.ports or owner.name in self.processes


class PaneIndex:
    """Finds the pane that a process belongs to."""

    def __init__(self, panes: Iterable[OwningPane]) -> None:
        self.panes = list(panes)
        self._by_shell = {(owning.shell.pid, owning.shell.started): owning for owning in self.panes}
        self._by_name = {
            (owning.socket_path, owning.pane.local_id): owning for owning in self.panes
        }

    def pane_of(self, owner: Owner) -> OwningPane | None:
        """The pane whose shell is the owner's ancestor, or else whose variables it has."""
        for process in owner.lineage:
            if owning := self._by_shell.get((process.pid, process.started)):
                return owning
        # Agents detach their servers, which then keep only the pane's variables. Herdr reuses
        # ids after a restart, so those count only if the pane's present shell came first.
        owning = self._by_name.get(owner.inherited_pane) if owner.inherited_pane else None
        return owning if owning and owning.shell.started <= owner.process.started else None


def is_page(owner: Owner, owning: OwningPane, own_pid: int) -> bool:
    """Whether a listener deserves a chip.

    crook's own ports do not, nor an agent's, its MCP servers' or a debugger's.
    """
    in_agent_group = owner.leader_is_agent or (
        owning.pane.listed is not None and owner.process.group == owning.shell.foreground_group
    )
    is_mcp_server = in_agent_group and owner.stdin_is_piped
    return not (
        owner.process.pid == own_pid or owner.is_agent or is_mcp_server or owner.is_debugger
    )
