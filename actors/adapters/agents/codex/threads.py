"""What one connection has heard of the server's threads. No I/O."""

import hashlib
from collections.abc import Iterable
from typing import Literal

import attrs
import msgspec

from crook.actors.adapters.agents.channel import Report
from crook.actors.adapters.agents.codex.matching import Candidate
from crook.actors.adapters.agents.codex.protocol import (
    Event,
    Item,
    Message,
    RequestId,
    ThreadInfo,
    ThreadStatus,
)
from crook.actors.adapters.agents.codex.questions import FILE_CHANGE, Asked, Request, understand
from crook.actors.support.json_objects import decoded

MAX_THREADS = 500
MAX_OPEN = 64  # Requests, and patches under way, of one thread.
MAX_NAME = 200
NO_ITEM = Item(type="", id="")


@attrs.define(eq=False)
class OpenRequest:
    """A request that nobody has settled yet."""

    id: RequestId
    request: Request
    asked: Asked | None
    lacks_patch: bool  # It came without its patch, and that has not been asked for yet.
    is_answered: bool = False  # By crook.
    is_settled: bool = False


@attrs.define(eq=False)
class Thread:
    """One loaded thread. `info` is None until it has been read."""

    id: str
    info: ThreadInfo | None = None
    status: ThreadStatus = attrs.Factory(lambda: ThreadStatus("idle"))
    status_changes: int = 0
    port: int | None = None
    is_stale: bool = True  # It is due to be read.
    lacks_messages: bool = True  # Some may have come while crook was not subscribed.
    is_subscribed: bool | None = None  # None if the server may have subscribed crook unasked.
    last_prompt: Item = NO_ITEM
    last_message: Item = NO_ITEM
    requests: dict[RequestId, OpenRequest] = attrs.Factory(dict)
    patches: dict[str, Item] = attrs.Factory(dict)

    @property
    def is_active(self) -> bool:
        return self.status.type == "active"

    @property
    def is_conversation(self) -> bool:
        """Whether it is neither a subagent's nor a passing one, such as that which finds a name."""
        return bool(self.info and not self.info.ephemeral and not self.info.parent_thread_id)

    def note_status(self, status: ThreadStatus) -> None:
        """Take in its status."""
        if status != self.status:
            was_active, self.status = self.is_active, status
            self.status_changes += 1
            if was_active != self.is_active:
                self.is_stale = self.lacks_messages = True
            if not self.is_active:
                self.settle(list(self.requests))

    def note_message(self, item: Item) -> None:
        """Take in a finished item. A listing may be behind what has been heard."""
        at = item.started_at_ms or 0
        if item.type == "userMessage" and at >= (self.last_prompt.started_at_ms or 0):
            self.last_prompt = item
        is_said = item.type in ("agentMessage", "plan") and item.text
        if is_said and at >= (self.last_message.started_at_ms or 0):
            self.last_message = item

    def note_patch(self, item: Item) -> None:
        """Take in an item under way. A request to apply a patch only names its item."""
        if item.type != "fileChange":
            return
        self.patches[item.id] = item
        if len(self.patches) > MAX_OPEN:
            del self.patches[next(iter(self.patches))]
        for opened in self.requests.values():
            if opened.asked is None and opened.request.params.get("itemId") == item.id:
                opened.asked = understand(attrs.evolve(opened.request, changes=item.changes))
                opened.lacks_patch = False

    def note_request(self, request_id: RequestId, message: Message, item_id: str | None) -> None:
        """Take in a request. The server sends the open ones again with each subscription."""
        if request_id in self.requests or len(self.requests) >= MAX_OPEN:
            return
        params = bytes(message.params)
        # The parameters name the turn and the item, so a restart of either side repeats no id.
        digest = hashlib.sha256(f"{request_id} ".encode() + params).hexdigest()
        request = Request(
            question_id=f"codex-{digest[:24]}",
            method=message.method,
            params=decoded(params) or {},
            cwd=self.info.cwd if self.info else "",
            changes=self.patches.get(item_id or "", NO_ITEM).changes,
        )
        lacks_patch = request.method == FILE_CHANGE and not request.changes
        self.requests[request_id] = OpenRequest(
            request_id, request, understand(request), lacks_patch
        )

    def settle(self, request_ids: Iterable[RequestId]) -> None:
        """These requests need no answer any more."""
        for request_id in request_ids:
            if opened := self.requests.pop(request_id, None):
                opened.is_settled = True


class Threads:
    """The loaded threads of one server."""

    def __init__(self) -> None:
        self.by_id: dict[str, Thread] = {}

    def note_loaded(self, thread_id: str) -> Thread | None:
        """The thread, which is added if it is new and there is room."""
        if thread_id not in self.by_id and len(self.by_id) < MAX_THREADS:
            self.by_id[thread_id] = Thread(thread_id)
        return self.by_id.get(thread_id)

    def hear(self, message: Message) -> bool:
        """Take in a notification or a request. Returns whether it may matter."""
        try:
            event = msgspec.json.decode(message.params, type=Event)
            if message.method == "thread/status/changed" and event.thread_id:
                self._note_status(event.thread_id, msgspec.convert(event.status, ThreadStatus))
                return True
        except (msgspec.DecodeError, RecursionError):
            return False
        if message.method == "thread/started" and event.thread:
            return self.note_loaded(event.thread.id) is not None
        thread = self.by_id.get(event.thread_id or "")
        return thread is not None and _hear_of(thread, message, event)

    def _note_status(self, thread_id: str, status: ThreadStatus) -> None:
        if thread := self.note_loaded(thread_id):
            thread.note_status(status)
        if status.type == "notLoaded":
            self.by_id.pop(thread_id, None)

    def candidates(self) -> list[Candidate]:
        """The threads that a terminal could show."""
        return [
            Candidate(
                id=thread.id,
                port=thread.port,
                names=tuple(name[:MAX_NAME] for name in (info.name, info.preview) if name),
                last_used=info.recency_at or 0,
            )
            for thread in self.by_id.values()
            if thread.is_conversation and (info := thread.info)
        ]

    def family(self, thread_id: str | None) -> list[Thread]:
        """A thread, and then its subagents' threads at any depth."""
        found = [self.by_id[thread_id]] if thread_id in self.by_id else []
        for parent in found:
            found += [
                thread
                for thread in self.by_id.values()
                if thread.info and thread.info.parent_thread_id == parent.id and thread not in found
            ]
        return found

    def report(self, thread_id: str | None) -> Report | None:
        """What a conversation says of itself. It waits when any of its subagents does.

        A subagent's question is left to the screen, because the terminal keeps that dialog open
        after another client has answered it.
        """
        if not (family := self.family(thread_id)):
            return None
        root = family[0]
        question = next((r.asked.question for r in root.requests.values() if r.asked), None)
        status: Literal["idle", "working", "waiting"] = "working" if root.is_active else "idle"
        if question or any(thread.status.active_flags for thread in family):
            status = "waiting"
        # Where an alert may be out, the stamp is one that a restart of crook arrives at again.
        if question:
            stamp = question.id
        elif status == "idle":
            stamp = f"idle {root.last_prompt.id} {root.last_message.id}"
        else:
            stamp = f"{status} {sum(thread.status_changes for thread in family)}"
        return Report(
            status=status,
            conversation=root.id,
            directory=root.info.cwd if root.info else "",
            last_message=root.last_message.text,
            question=question,
            receipt=root.last_prompt.id,
            stamp=stamp,
        )


def _hear_of(thread: Thread, message: Message, event: Event) -> bool:
    if message.id is not None:
        thread.note_request(message.id, message, event.item_id)
    elif message.method == "serverRequest/resolved" and event.request_id is not None:
        thread.settle([event.request_id])
    elif message.method in ("thread/name/updated", "thread/settings/updated"):
        thread.is_stale = True
    elif message.method == "turn/started" and thread.is_subscribed is False:
        thread.is_subscribed = None
    elif message.method == "item/started" and event.item:
        thread.note_patch(event.item)
        return event.item.type == "fileChange"
    elif message.method == "item/completed" and event.item:
        thread.patches.pop(event.item.id, None)
        thread.note_message(event.item)
        return event.item is thread.last_prompt or event.item is thread.last_message
    else:
        return False
    return True
