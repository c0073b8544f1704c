"""The little that a list shows of a conversation, gathered from its entries in order. No I/O."""

import contextlib
import datetime
import re
from collections.abc import Iterator

import attrs

from crook.actors.services.inbox import wording
from crook.actors.services.inbox.titles import MAX_TASK, task_in_prompt
from crook.actors.services.transcripts.entries import Entry, mapping, mappings, string
from crook.actors.support.json_objects import Json, decoded
from crook.actors.support.markdown import plain_start
from crook.actors.support.text import one_line

MAX_TRACKED = 100  # Of open calls, and of to-dos.
_CREATED = re.compile(r"Task #(\w+) created")
_NOT_ITS_WORDS = ("No response requested.",)


@attrs.frozen(kw_only=True)
class Gist:
    """What a conversation is about, and how far it has got. The times are in Unix ms."""

    title: str = ""
    first_prompt: str = ""
    says: str = ""
    doing: str = ""  # It means something only while the agent works.
    prompted_at: int | None = None
    acted_at: int | None = None


class Gatherer:
    """Takes in records and entries. It copes with starting in the middle."""

    def __init__(self) -> None:
        self.title = self.first_prompt = self.last_message = ""
        self._is_named_by_hand = False
        self._open_calls: dict[str, str] = {}
        self._todo = ""
        self._todos: dict[str, str] = {}  # By id, or by the call that is creating it.
        self._prompted = self._acted = ""

    def gist(self) -> Gist:
        return Gist(
            title=self.title,
            first_prompt=self.first_prompt,
            says=plain_start(self.last_message),
            doing=next(reversed(self._open_calls.values()), self._todo or "Thinking"),
            prompted_at=_unix_ms(self._prompted),
            acted_at=_unix_ms(self._acted),
        )

    def skip(self) -> None:
        """Something was not read, and may have been a call's result."""
        self._open_calls.clear()

    def take_entry(self, entry: Entry) -> None:
        if entry.role == "assistant" or entry.result:
            self._acted = entry.ts or ""
        if entry.tool:
            _put(self._open_calls, entry.tool.id, wording.doing(entry.tool))
        elif entry.result:
            self._open_calls.pop(entry.result.for_id, None)
            if created := _CREATED.match(entry.result.output_summary or ""):
                self._todos[created[1]] = self._todos.pop(entry.result.for_id, "")
        elif entry.kind == "message" and entry.text:
            self._take_message(entry.role, entry.text, entry.ts or "")

    def _take_message(self, role: str, text: str, ts: str) -> None:
        if role == "assistant" and text not in _NOT_ITS_WORDS:
            self.last_message = text
        elif role == "user":
            self.first_prompt = self.first_prompt or task_in_prompt(text)
            self._prompted, self._todo = ts, ""
            self._open_calls.clear()
        elif role == "system":  # Such as a subagent's end, which may begin a turn by itself.
            self._prompted = ""

    def take_record(self, record: Json) -> None:
        """Take what entries leave out: Claude Code's titles, and both agents' to-do lists."""
        if named := string(record.get("customTitle")):
            self.title, self._is_named_by_hand = one_line(named, MAX_TASK), True
        elif (named := string(record.get("aiTitle"))) and not self._is_named_by_hand:
            self.title = one_line(named, MAX_TASK)
        for call_id, name, inputs in _calls_in(record):
            self._take_todos(call_id, name, inputs)

    def _take_todos(self, call_id: str, name: str, inputs: Json) -> None:
        if name in ("TodoWrite", "update_plan"):
            todos = mappings(inputs.get("todos") or inputs.get("plan"))
            self._todo = next((_words(t) for t in todos if t.get("status") == "in_progress"), "")
        elif name == "TaskCreate":
            _put(self._todos, call_id, _words(inputs))
        elif name == "TaskUpdate" and (status := inputs.get("status")):
            words = self._todos.get(str(inputs.get("taskId")), "")
            if status == "in_progress":
                self._todo = words
            elif words == self._todo:
                self._todo = ""


def _calls_in(record: Json) -> Iterator[tuple[str, str, Json]]:
    """The id, name and whole input of each call that may be about to-dos."""
    if record.get("type") == "assistant":
        for block in mappings(mapping(record.get("message")).get("content")):
            yield string(block.get("id")), string(block.get("name")), mapping(block.get("input"))
    elif (payload := mapping(record.get("payload"))).get("name") == "update_plan":
        yield "", "update_plan", decoded(string(payload.get("arguments"))) or {}


def _words(todo: Json) -> str:
    texts = (string(todo.get(key)) for key in ("activeForm", "content", "subject", "step"))
    return one_line(next(filter(None, texts), ""), wording.MAX_DOING)


def _put(tracked: dict[str, str], key: str, value: str) -> None:
    tracked[key] = value
    while len(tracked) > MAX_TRACKED:
        del tracked[next(iter(tracked))]


def _unix_ms(ts: str) -> int | None:
    with contextlib.suppress(ValueError, OverflowError):
        return int(datetime.datetime.fromisoformat(ts).timestamp() * 1000)
    return None
