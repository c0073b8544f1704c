"""The calls that crook makes on one connection, to keep its threads up to date and to answer."""

import contextlib
from collections.abc import Callable, Container

import trio

from crook.actors.adapters.agents.channel import Answer
from crook.actors.adapters.agents.codex import protocol
from crook.actors.adapters.agents.codex.connection import Connection, Disconnected, Refused
from crook.actors.adapters.agents.codex.protocol import Record
from crook.actors.adapters.agents.codex.threads import MAX_THREADS, OpenRequest, Thread, Threads
from crook.actors.adapters.agents.codex.tool_ports import TOOL_SERVER, configured_port
from crook.actors.support.errors import Conflict

RECENT_ITEMS = 20
SETTLE_DEADLINE = 5.0
UNCONFIRMED = "Codex did not confirm the answer: look at its terminal."
COMMENT_LOST = "Codex took the No, but not the comment: send that as a prompt."


class Session:
    """One connection's view of a server. Its methods raise Disconnected, except for `answer`."""

    def __init__(
        self, connection: Connection, threads: Threads, news: trio.lowlevel.ParkingLot
    ) -> None:
        """`news` is woken whenever something has been heard of the threads."""
        self.threads = threads
        self._connection = connection
        self._call = connection.call
        self._news = news

    async def list_threads(self) -> None:
        """Find the loaded threads, and have each conversation read again. Raises Refused."""
        before = set(self.threads.by_id)
        loaded = await self._call("thread/loaded/list", protocol.LoadedThreads, limit=MAX_THREADS)
        for thread_id in before - set(loaded.data):
            self.threads.by_id.pop(thread_id, None)
        for thread_id in loaded.data:
            if thread := self.threads.note_loaded(thread_id):
                thread.is_stale |= thread.is_conversation or thread.info is None

    async def read_stale(self) -> None:
        """Read each thread that is due, without its history."""
        for thread in [thread for thread in self.threads.by_id.values() if thread.is_stale]:
            thread.is_stale = False
            with contextlib.suppress(Refused):
                await self._read(thread)

    async def _read(self, thread: Thread) -> None:
        changes = thread.status_changes
        info = (await self._call("thread/read", protocol.ThreadRead, threadId=thread.id)).thread
        thread.info = info
        if changes == thread.status_changes:  # Or else a later status has been heard meanwhile.
            thread.note_status(info.status)
        if info.status.type == "notLoaded":
            self.threads.by_id.pop(thread.id, None)
        elif thread.is_conversation:
            servers = await self._call(
                "mcpServerStatus/list",
                protocol.McpServers,
                threadId=thread.id,
                serverName=TOOL_SERVER,  # Without a name, it would start all of the user's.
                detail="toolsAndAuthOnly",
            )
            thread.port = configured_port(servers)

    async def attend(self, shown: Container[str | None]) -> None:
        """Subscribe to those of these threads that are active, and to no others.

        A subscriber keeps a thread loaded, and makes the server ignore the settings with which a
        terminal resumes it. Every client hears of statuses, and subscribing replays the requests.
        """
        for thread in list(self.threads.by_id.values()):
            with contextlib.suppress(Refused):
                await self._set_subscribed(thread, thread.id in shown and thread.is_active)
            if thread.id in shown:
                with contextlib.suppress(Refused):
                    await self._fetch_patches(thread)
                with contextlib.suppress(Refused):
                    await self._fetch_messages(thread)

    async def _set_subscribed(self, thread: Thread, wanted: bool) -> None:
        if wanted == thread.is_subscribed:
            return
        if wanted:
            await self._call("thread/resume", Record, threadId=thread.id, excludeTurns=True)
            thread.is_subscribed = thread.lacks_messages = True
        else:
            thread.is_subscribed = False
            await self._call("thread/unsubscribe", Record, threadId=thread.id)
            thread.requests.clear()
            thread.patches.clear()

    async def _fetch_patches(self, thread: Thread) -> None:
        """A patch that was proposed before crook subscribed is only in the running turn."""
        if not (lacking := [opened for opened in thread.requests.values() if opened.lacks_patch]):
            return
        try:
            resumed = await self._call(
                "thread/resume",
                protocol.Resumed,
                threadId=thread.id,
                excludeTurns=True,
                initialTurnsPage={"limit": 1, "itemsView": "full"},
            )
        finally:
            for opened in lacking:
                opened.lacks_patch = False
        for turn in resumed.initial_turns_page.data if resumed.initial_turns_page else ():
            for item in turn.items:
                thread.note_patch(item)

    async def _fetch_messages(self, thread: Thread) -> None:
        if not thread.lacks_messages:
            return
        thread.lacks_messages = False
        items = await self._call(
            "thread/items/list",
            protocol.Items,
            threadId=thread.id,
            limit=RECENT_ITEMS,
            sortDirection="desc",
            deferOutput={"commandExecution": True, "mcpToolCall": True},
        )
        for entry in reversed(items.data):
            thread.note_message(entry.item)

    async def answer(self, thread: Thread, opened: OpenRequest, answer: Answer) -> bool:
        """Answer a request. False if it was already settled.

        Raises Conflict if the answer, or its comment, may not have arrived.
        """
        try:
            # The server does not say whose answer it took, so first hear all that it has sent.
            await self._call("thread/loaded/list", Record, limit=1)
        except (Disconnected, Refused):
            raise Conflict("Codex's server does not answer, so nothing was sent.") from None
        asked = opened.asked
        if asked is None or opened.is_answered or thread.requests.get(opened.id) is not opened:
            return False
        opened.is_answered = True
        choice, prompt = asked.choices[answer.option], thread.last_prompt
        with contextlib.suppress(Disconnected):
            await self._connection.send({"id": opened.id, "result": asked.result(answer)})
        if not await self._until(lambda: opened.is_settled):
            opened.is_answered = False
            raise Conflict(UNCONFIRMED)
        if answer.text.strip() and choice.option.takes_text:
            # No reply has room for a comment. A prompt that joined a dying turn would be dropped.
            if choice.ends_turn:
                await self._until(lambda: not thread.is_active or thread.last_prompt != prompt)
            await self._comment(thread, answer.text)
        return True

    async def _comment(self, thread: Thread, text: str) -> None:
        try:
            prompt = [{"type": "text", "text": text}]
            await self._call("turn/start", Record, threadId=thread.id, input=prompt)
        except (Disconnected, Refused):
            raise Conflict(COMMENT_LOST) from None

    async def _until(self, condition: Callable[[], bool]) -> bool:
        with trio.move_on_after(SETTLE_DEADLINE):
            while not condition():
                await self._news.park()
        return condition()
