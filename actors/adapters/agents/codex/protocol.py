"""The parts of the app-server's messages that crook reads.

Decoding into these skips all else, such as commands' output, without building it.
"""

from typing import Any

import msgspec

RequestId = int | str

# Streamed or bulky, and never read here.
UNWANTED_NOTIFICATIONS = (
    "item/agentMessage/delta",
    "item/commandExecution/outputDelta",
    "item/commandExecution/terminalInteraction",
    "item/fileChange/outputDelta",
    "item/fileChange/patchUpdated",
    "item/mcpToolCall/progress",
    "item/plan/delta",
    "item/reasoning/summaryPartAdded",
    "item/reasoning/summaryTextDelta",
    "item/reasoning/textDelta",
    "app/list/updated",
    "thread/realtime/item/transcript/delta",
    "thread/realtime/outputAudio/delta",
    "thread/realtime/transcript/delta",
    "thread/tokenUsage/updated",
    "turn/completed",
    "turn/diff/updated",
    "turn/plan/updated",
)


class Record(msgspec.Struct, frozen=True, rename="camel"):
    """An object whose keys are in camel case. By itself, a reply whose content is not needed."""


class Failure(Record, frozen=True):
    """Why a call was refused."""

    message: str = ""


class Message(Record, frozen=True):
    """A request has an `id` and a `method`, a notification no `id`, and a reply no `method`."""

    id: RequestId | None = None
    method: str = ""
    params: msgspec.Raw = msgspec.Raw(b"{}")
    result: msgspec.Raw = msgspec.Raw(b"{}")
    error: Failure | None = None


class ThreadStatus(Record, frozen=True):
    """An "active" thread has flags while it waits for the person."""

    type: str
    active_flags: tuple[str, ...] = ()


class ThreadInfo(Record, frozen=True):
    """A conversation. `preview` is its first prompt, and `name` comes a moment after that."""

    id: str
    status: ThreadStatus
    cwd: str = ""
    name: str | None = None
    preview: str = ""
    recency_at: int | None = None
    ephemeral: bool = False
    parent_thread_id: str | None = None


class ChangeKind(msgspec.Struct, frozen=True):
    """What happens to a file: "add", "delete" or "update"."""

    type: str
    move_path: str | None = None


class FileChange(Record, frozen=True):
    """`diff` is the hunks of an update, and the bare content of a file that is added or deleted."""

    path: str
    kind: ChangeKind
    diff: str


class Item(Record, frozen=True):
    """One step of a turn."""

    type: str
    id: str
    text: str = ""
    changes: tuple[FileChange, ...] = ()
    started_at_ms: int | None = None


class Event(Record, frozen=True):
    """The parameters of any notification or request, as far as they concern a thread's state."""

    thread_id: str | None = None
    item_id: str | None = None
    request_id: RequestId | None = None
    thread: ThreadInfo | None = None
    item: Item | None = None
    status: Any = None  # A ThreadStatus in `thread/status/changed`, and other things elsewhere.


class LoadedThreads(Record, frozen=True):
    """The reply to `thread/loaded/list`."""

    data: tuple[str, ...]


class ThreadRead(Record, frozen=True):
    """The reply to `thread/read`."""

    thread: ThreadInfo


class ItemEntry(Record, frozen=True):
    """One row of `Items`."""

    item: Item


class Items(Record, frozen=True):
    """The reply to `thread/items/list`."""

    data: tuple[ItemEntry, ...]


class Turn(Record, frozen=True):
    """A prompt and all that followed from it."""

    items: tuple[Item, ...] = ()


class Turns(Record, frozen=True):
    """A page of turns."""

    data: tuple[Turn, ...] = ()


class Resumed(Record, frozen=True):
    """The reply to `thread/resume`."""

    initial_turns_page: Turns | None = None


class McpServer(Record, frozen=True):
    """One of a thread's MCP servers."""

    name: str
    http_origin: str | None = None


class McpServers(Record, frozen=True):
    """The reply to `mcpServerStatus/list`."""

    data: tuple[McpServer, ...]
