"""The port on which each Codex terminal serves its own tools. `matching` says why it matters."""

import re
from collections.abc import Collection, Set

from crook.actors.adapters.agents.codex.protocol import McpServers
from crook.actors.adapters.herdr.kinds import recognise
from crook.actors.adapters.system.listeners import ListenerTable
from crook.actors.adapters.system.processes import Process, ProcessTable
from crook.actors.support.threads import in_thread

TOOL_SERVER = "codex_tui"
DEADLINE = 5.0


def configured_port(servers: McpServers) -> int | None:
    """The terminal's port, from the MCP servers of a thread."""
    for server in servers.data:
        origin = re.fullmatch(r"http://127\.0\.0\.1:(\d{1,5})", server.http_origin or "")
        if origin and server.name == TOOL_SERVER:
            return int(origin[1])
    return None


class ToolPorts:
    """Reads terminals' ports from the system."""

    def __init__(self, processes: ProcessTable, listeners: ListenerTable) -> None:
        self._processes = processes
        self._listeners = listeners

    async def of(self, agents: Collection[Process]) -> dict[Process, Set[int]]:
        """The loopback ports that each Codex listens on. Raises OSError."""
        ports = {
            listener.socket_id: listener.port
            for listener in await self._listeners.listeners()
            if listener.address == "127.0.0.1"
        }

        def find() -> dict[Process, Set[int]]:
            held: dict[int, set[int]] = {agent.group: set() for agent in agents}
            # npm's launcher runs the real program as its child. The server has its own group.
            for pid in self._processes.pids():
                process = self._processes.describe(pid)
                if process and process.group in held and self._is_codex(process):
                    sockets = self._listeners.sockets_of(pid)
                    held[process.group].update(ports[s] for s in sockets if s in ports)
            return {agent: held[agent.group] for agent in agents}

        return await in_thread(find, key=self, within=DEADLINE)

    def _is_codex(self, process: Process) -> bool:
        return recognise(process.name, self._processes.arguments(process.pid)) == "codex"
