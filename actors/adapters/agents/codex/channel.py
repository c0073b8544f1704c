"""CodexChannel: one connection for each app-server that a followed Codex may be using."""

import contextlib
import os
from collections.abc import AsyncIterator, Callable
from typing import NoReturn

import trio

from crook.actors.adapters.agents.channel import AgentProcess, Answer, Link
from crook.actors.adapters.agents.codex.server import CodexLink, Server
from crook.actors.adapters.agents.codex.tool_ports import ToolPorts
from crook.actors.adapters.system.listeners import ListenerTable
from crook.actors.adapters.system.processes import ProcessTable
from crook.actors.support.tasks import KeyedTasks

SOCKET = "app-server-control/app-server-control.sock"


def socket_path(agent: AgentProcess) -> str | None:
    """Where the agent's own environment puts the shared server. None if it does not say."""
    home = agent.environment.get("HOME")
    folder = agent.environment.get("CODEX_HOME") or (home and os.path.join(home, ".codex"))
    return os.path.normpath(os.path.join(agent.cwd, folder, SOCKET)) if folder else None


class _Silent:
    """The link to a Codex whose server cannot be found."""

    async def report(self, title: str) -> None:
        return None


class CodexChannel:
    """Hears every Codex that uses a shared app-server."""

    def __init__(self, processes: ProcessTable, listeners: ListenerTable) -> None:
        self._ports = ToolPorts(processes, listeners)
        self._servers: dict[str, Server] = {}
        self._tasks: KeyedTasks[str] | None = None  # None while the channel is not running.

    async def run(self) -> NoReturn:
        try:
            async with trio.open_nursery() as nursery:
                self._tasks = KeyedTasks(nursery)
                for path, server in self._servers.items():
                    self._tasks.start(path, server.run)
                await trio.sleep_forever()
        finally:
            self._tasks = None
        raise AssertionError("unreachable")

    @contextlib.asynccontextmanager
    async def follow(self, agent: AgentProcess, changed: Callable[[], None]) -> AsyncIterator[Link]:
        """Listen to an agent during the block, and call `changed` when its report may differ."""
        if (path := socket_path(agent)) is None:
            yield _Silent()
            return
        if (server := self._servers.get(path)) is None:
            server = self._servers[path] = Server(path, self._ports)
            if self._tasks:
                self._tasks.start(path, server.run)
        link = CodexLink(server, agent, changed)
        server.links.append(link)
        server.survey_soon()
        try:
            yield link
        finally:
            server.links.remove(link)
            server.survey_soon()
            if not server.links:
                del self._servers[path]
                if self._tasks:
                    self._tasks.cancel(path)

    def holds(self, question_id: str) -> bool:
        """Whether this is an open question of one of its reports."""
        return any(server.find(question_id) for server in self._servers.values())

    async def answer(self, question_id: str, answer: Answer) -> bool:
        """Answer a question. False if it is no longer open: then nothing was sent.

        Raises Conflict if Codex does not confirm the answer, or does not take its comment.
        """
        for server in self._servers.values():
            if server.find(question_id):
                return await server.answer(question_id, answer)
        return False
