"""Which pane a listener belongs to, and whether it is a page."""

from collections.abc import Iterable, Mapping, Set
from typing import NamedTuple

from crook.actors.observers.ports.owners import Owner
from crook.bus.facts.herdr import Pane
from crook.bus.facts.shells import Shell

MAX_CONVERSATIONS = 2000

ShellId = tuple[int, float]  # Its pid and its start.


class OwningPane(NamedTuple):
    """A pane that may own servers, with its shell and its session's socket."""

    pane: Pane
    shell: Shell
    socket_path: str
    conversation: str = ""  # That of its agent.

    @property
    def shell_id(self) -> ShellId:
        return self.shell.pid, self.shell.started


class Hidden(NamedTuple):
    """What the settings say is not a page."""

    ports: Set[int] = frozenset()
    processes: Set[str] = frozenset()

    def covers(self, port: int, owner: Owner) -> bool:
        return port in self.ports or owner.name in self.processes


def last_shown_in(before: Mapping[str, ShellId], panes: Iterable[OwningPane]) -> dict[str, ShellId]:
    """The shell of the pane that shows each conversation, or that was the last to show it.

    So a server stays with its pane after `/new` or a restart of the agent. A conversation that
    several panes show stays where it was.
    """
    now: dict[str, ShellId] = {}
    for owning in panes:
        if (name := owning.conversation) and (
            name not in now or before.get(name) == owning.shell_id
        ):
            now[name] = owning.shell_id
    earlier = [(name, shell) for name, shell in before.items() if name not in now]
    return dict(earlier[-MAX_CONVERSATIONS:]) | now


class PaneIndex:
    """Finds the pane that a process belongs to."""

    def __init__(self, panes: Iterable[OwningPane], shown_in: Mapping[str, ShellId]) -> None:
        self.panes = list(panes)
        self._shown_in = shown_in
        self._by_shell = {owning.shell_id: owning for owning in self.panes}
        self._by_name = {
            (owning.socket_path, owning.pane.local_id): owning for owning in self.panes
        }

    def pane_of(self, owner: Owner) -> OwningPane | None:
        """The owner's pane: by its ancestors, or else its conversation, or else its variables."""
        for process in owner.lineage:
            if owning := self._by_shell.get((process.pid, process.started)):
                return owning
        if shell_id := self._shown_in.get(owner.conversation):
            return self._by_shell.get(shell_id)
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
