"""One app-server, and the terminals that may be using it."""

import contextlib
from collections.abc import Callable
from typing import NoReturn

import attrs
import structlog
import trio

from crook.actors.adapters.agents.channel import AgentProcess, Answer, Report
from crook.actors.adapters.agents.codex.connection import Disconnected, connect
from crook.actors.adapters.agents.codex.matching import Terminal, shown_thread, steady_title
from crook.actors.adapters.agents.codex.protocol import Message
from crook.actors.adapters.agents.codex.session import Session
from crook.actors.adapters.agents.codex.threads import OpenRequest, Thread, Threads
from crook.actors.adapters.agents.codex.tool_ports import ToolPorts
from crook.actors.support.backoff import backoff
from crook.bus.flag import Flag

FIRST_DELAY = 0.25
LONGEST_RETRY = 10.0
LONGEST_AUDIT = 30.0
CATCH_UP_WAIT = 3.0
REQUEST_WAIT = 0.5  # A thread says that it waits just before its request, and until just after.

log = structlog.get_logger()


class CodexLink:
    """The way to one Codex terminal."""

    def __init__(self, server: "Server", agent: AgentProcess, changed: Callable[[], None]) -> None:
        self.process = agent.process
        self.terminal = Terminal(arguments=agent.arguments)
        self.thread_id: str | None = None
        self._server = server
        self._changed = changed
        self._latest: Report | None = None
        self._last_given: Report | None = None
        self._receipt = ""

    def update(self, threads: Threads) -> None:
        """Match the terminal to a thread again, and tell the follower of any change."""
        candidates = threads.candidates()
        if any(thread.port in self.terminal.ports for thread in candidates):
            self.terminal = attrs.evolve(self.terminal, uses_server=True)
        self.thread_id = shown_thread(self.terminal, candidates)
        if (report := threads.report(self.thread_id)) != self._latest:
            self._latest = report
            self._changed()

    async def report(self, title: str) -> Report | None:
        """What its thread says now. None if it has none on the shared server, or that is unsure."""
        if (title := steady_title(title)) != self.terminal.title:
            self.terminal = attrs.evolve(self.terminal, title=title)
            self._server.survey_soon()
        await self._server.caught_up(self)
        if (report := self._latest) is None:
            return None
        # Turning to another conversation is not taking a prompt, though its last prompt differs.
        last, self._last_given = self._last_given, report
        is_same = last is not None and last.conversation == report.conversation
        if last is None or (is_same and last.receipt != report.receipt):
            self._receipt = report.receipt
        return attrs.evolve(report, receipt=self._receipt)


class Server:
    """Keeps a connection to the server at one path, and its links up to date."""

    def __init__(self, path: str, ports: ToolPorts) -> None:
        self.links: list[CodexLink] = []
        self._path = path
        self._ports = ports
        self._session: Session | None = None
        self._wake = Flag()
        self._news = trio.lowlevel.ParkingLot()
        self._is_survey_due = True
        self._is_behind = True
        self._delays = backoff(FIRST_DELAY, LONGEST_AUDIT)

    def survey_soon(self) -> None:
        """A terminal has come, gone or changed: look at everything now, and again a few times."""
        self._delays = backoff(FIRST_DELAY, LONGEST_AUDIT)
        self._is_survey_due = self._is_behind = True
        self._wake.set()

    async def caught_up(self, link: CodexLink) -> None:
        """Wait a little for what is under way, so that a report is not of half a change."""
        with trio.move_on_after(CATCH_UP_WAIT) as scope:
            latest = scope.deadline
            while self._is_behind or self._expects_request(link):
                soon = trio.current_time() + REQUEST_WAIT
                scope.deadline = latest if self._is_behind else min(latest, soon)
                await self._news.park()

    def _thread_of(self, link: CodexLink) -> Thread | None:
        return self._session.threads.by_id.get(link.thread_id or "") if self._session else None

    def _expects_request(self, link: CodexLink) -> bool:
        thread = self._thread_of(link)
        return bool(thread and thread.status.active_flags and not thread.requests)

    def find(self, question_id: str) -> tuple[Thread, OpenRequest] | None:
        """The thread and the request of an open question of some link."""
        for thread in filter(None, map(self._thread_of, self.links)):
            for opened in thread.requests.values():
                if opened.asked and opened.asked.question.id == question_id:
                    return thread, opened
        return None

    async def answer(self, question_id: str, answer: Answer) -> bool:
        """Answer a question. False if it is no longer open. Raises Conflict."""
        found = self.find(question_id)
        return bool(found and self._session and await self._session.answer(*found, answer))

    async def run(self) -> NoReturn:
        """Connect whenever the server is there. Its absence is routine."""
        while True:
            self._wake.clear()
            await self._find_ports()
            # The first client names the server's originator, which must be a terminal's doing.
            if any(link.terminal.ports for link in self.links):
                await self._connect()
            self._is_behind = self._wake.is_set()
            self._news.unpark_all()
            with trio.move_on_after(min(next(self._delays), LONGEST_RETRY)):
                await self._wake.wait()

    async def _connect(self) -> None:
        threads, since = Threads(), trio.current_time()

        def hear(message: Message) -> None:
            if threads.hear(message):
                self._is_behind = True
                self._wake.set()
                self._news.unpark_all()

        try:
            async with connect(self._path, hear) as connection:
                self._session = Session(connection, threads, self._news)
                await self._keep_up(self._session)
        except Disconnected as error:
            if self._session:
                log.info("lost Codex's server", reason=str(error))
                self._wake.clear()  # Or a server that fails at once would be called in a loop.
            if trio.current_time() - since > LONGEST_AUDIT:
                self._delays = backoff(FIRST_DELAY, LONGEST_AUDIT)
        finally:
            self._session = None
            self._update_links(Threads())

    async def _keep_up(self, session: Session) -> NoReturn:
        self._is_survey_due, audit_at = True, 0.0
        while True:
            self._wake.clear()
            if self._is_survey_due or trio.current_time() >= audit_at:
                self._is_survey_due = False
                await self._find_ports()
                await session.list_threads()
                audit_at = trio.current_time() + next(self._delays)
            await session.read_stale()
            candidates = session.threads.candidates()
            await session.attend({shown_thread(link.terminal, candidates) for link in self.links})
            self._update_links(session.threads)
            self._is_behind = self._wake.is_set()
            self._news.unpark_all()
            with trio.move_on_at(audit_at):
                await self._wake.wait()

    def _update_links(self, threads: Threads) -> None:
        for link in self.links:
            link.update(threads)

    async def _find_ports(self) -> None:
        links = list(self.links)
        with contextlib.suppress(OSError):
            ports = await self._ports.of([link.process for link in links])
            for link in links:
                link.terminal = attrs.evolve(link.terminal, ports=ports[link.process])
