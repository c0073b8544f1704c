"""The way to one running Claude Code."""

import os
from collections.abc import Callable
from typing import Literal

import msgspec
import trio

from crook.actors.adapters.agents.channel import AgentProcess, Report
from crook.actors.adapters.agents.claude import files
from crook.actors.adapters.agents.claude.holds import Holds
from crook.actors.support.threads import DiskTimeout, in_thread

DISK_DEADLINE = 2.0
READS, READ_GAP = 3, 0.02
FLUSH_WAIT = 0.15  # The transcript is written in batches, so it can lag the end of a turn.
STATUSES: dict[str, Literal["idle", "working", "waiting"]] = {
    "idle": "idle",
    "busy": "working",
    "waiting": "waiting",
}


class ClaudeLink:
    """Reports from the session file and the transcript, and from any hooks that are held."""

    def __init__(self, agent: AgentProcess, changed: Callable[[], None]) -> None:
        self.changed = changed
        self.holds = Holds()
        self.prompts_heard = 0  # From hooks. The session file is silent on those that are queued.
        self._process = agent.process
        self._folder = os.path.join(agent.cwd, files.config_folder(agent.environment))
        self.session_path = files.session_path(self._folder, agent.process.pid)
        self._session: files.Session | None = None
        self._tail = files.Tail()
        self._reading = trio.Lock()  # So that an older reading cannot follow a newer one.

    async def report(self, title: str) -> Report | None:
        before = self._session
        if (session := await self.read_session()) is None:
            return None
        await self._read_tail(session)
        has_just_ended = before and before.status == "busy" and session.status == "idle"
        if has_just_ended and not self._tail.last_message:
            await trio.sleep(FLUSH_WAIT)
            await self._read_tail(session)
        questions = self.holds.open_questions()
        return Report(
            status=STATUSES[session.status],
            conversation=session.session_id,
            directory=self._tail.directory or session.cwd,
            last_message=self._tail.last_message,
            question=next(iter(questions), None),
            queued=tuple(questions[1:]),
            receipt=f"{session.prompted_at:.0f}/{self.prompts_heard}".removeprefix("0/0"),
            stamp=str(session.status_updated_at),
        )

    async def read_session(self) -> files.Session | None:
        """Read the session file, and end the hooks whose dialogs it shows to be over."""
        async with self._reading:
            for _ in range(READS):
                try:
                    self._session = await in_thread(
                        lambda: files.read_session(self._folder, self._process),
                        key=self,
                        within=DISK_DEADLINE,
                    )
                    break
                except msgspec.DecodeError:
                    await trio.sleep(READ_GAP)
                except DiskTimeout:
                    self._session = None
                    break
            else:
                self._session = None
            session = self._session
            is_waiting = session is not None and session.status == "waiting"
            self.holds.note_session(
                str(session.status_updated_at) if session and is_waiting else None
            )
            return session

    async def _read_tail(self, session: files.Session) -> None:
        try:
            self._tail = await in_thread(
                lambda: files.read_tail(self._folder, session, self._tail),
                key=self,
                within=DISK_DEADLINE,
            )
        except DiskTimeout:
            self._tail = self._tail._replace(last_message="")
