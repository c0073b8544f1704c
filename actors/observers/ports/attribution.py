"""Which pane a listener belongs to, and whether it is a page."""

from collections.abc import Iterable, Set
from typing import NamedTuple

from crook.actors.observers.ports.owners import Owner
from crook.bus.facts.herdr import Pane
from crook.bus.facts.shells import Shell


class Home(NamedTuple):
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
    def __init__(self, homes: Iterable[Home]) -> None:
        self.homes = list(homes)
        self._by_shell = {(home.shell.pid, home.shell.started): home for home in self.homes}
        self._by_name = {(home.socket_path, home.pane.local_id): home for home in self.homes}

    def home_of(self, owner: Owner) -> Home | None:
        for process in owner.lineage:
            if home := self._by_shell.get((process.pid, process.started)):
                return home
        # Agents detach their servers, which then keep only the pane's variables. Herdr reuses
        # ids after a restart, so those count only if the pane's present shell came first.
        home = self._by_name.get(owner.inherited_pane) if owner.inherited_pane else None
        return home if home and home.shell.started <= owner.process.started else None


def is_page(owner: Owner, home: Home, own_pid: int) -> bool:
    """False for crook's own ports, an agent's, its MCP servers' and a debugger's."""
    in_agent_group = owner.leader_is_agent or (
        home.pane.agent is not None and owner.process.group == home.shell.foreground_group
    )
    is_mcp_server = in_agent_group and owner.stdin_is_piped
    return not (
        owner.process.pid == own_pid or owner.is_agent or is_mcp_server or owner.is_debugger
    )
