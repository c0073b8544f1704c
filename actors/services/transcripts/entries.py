"""What a record says, at full length, and how that is cut down to an entry. No I/O.

Indexing makes every Content and reads none, so the costly work waits for `as_entry`.
"""

import difflib
import json
import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from crook.actors.services.transcripts import todos
from crook.actors.services.transcripts.shapes import (
    MAX_SUBTITLE,
    MAX_SUMMARY,
    MAX_WHOLE,
    STREAMED,
    Entry,
    Kind,
    Limits,
    Part,
    ToolCall,
    ToolResult,
)
from crook.actors.services.transcripts.todos import Todo
from crook.actors.services.transcripts.values import mapping, mappings, string
from crook.actors.support.json_objects import Json
from crook.actors.support.shapes import OMITTED, evolve, omit_empty

__all__ = [
    "Call", "Content", "Entry", "ToolCall", "image", "mapping", "mappings", "said", "string",
    "tool_call", "tool_result", "unrecognised",
]  # fmt: skip

MAX_PATHS, MAX_PATH = 50, 1024
MAX_COMPARED = 1_000_000  # Lines before times lines after. difflib's time can grow with that.
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)?|.?)")
# The inputs that a call's command or diff shows.
_SHOWN_ELSEWHERE = (
    *("command", "cmd", "content", "edits", "file_path", "filePath", "path"),
    *("old_string", "new_string", "oldString", "newString"),
)


class _Cutter:
    """Cuts the parts of one entry to their limits, and notes which did not fit."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.cut: set[Part] = set()

    def text(self, part: Part, text: str, limit: int) -> str:
        if len(text) > limit:
            self.cut.add(part)
        return text[:limit]

    def diff(self, diff: str) -> str:
        lines = diff[: self.limits.diff].split("\n")[: self.limits.diff_lines]
        return self.text("diff", diff, len("\n".join(lines)))

    def edits(self, edits: Sequence[tuple[str, str]]) -> str:
        """The diff of these replacements. Those past the limit are not compared."""
        diff = ""
        for edit in edits:
            if len(diff) > self.limits.diff:
                break
            before, after = (self.text("diff", text, MAX_WHOLE) for text in edit)
            diff = "\n".join(filter(None, (diff, _edit_diff(before, after))))
        return self.diff(diff)

    def todos(self, items: Sequence[Todo]) -> list[Todo]:
        """The first items, which share the limit of a text."""
        kept = items[: self.limits.todo_items]
        if len(kept) < len(items):
            self.cut.add("todos")
        each = self.limits.text // max(1, len(kept))
        return [evolve(item, text=self.text("todos", item.text, each)) for item in kept]


class Call(NamedTuple):
    """A call of a tool. Its change is a `diff`, or `edits`: each a text before and after."""

    id: str
    name: str
    inputs: Json
    command: str = ""
    diff: str = ""
    edits: Sequence[tuple[str, str]] = ()
    paths: Sequence[str] = ()  # If its inputs do not give them.
    plan: str = ""

    def _first(self, *keys: str) -> str:
        return next(filter(None, (string(self.inputs.get(key)) for key in keys)), "")

    @property
    def path(self) -> str:
        return self._first("file_path", "filePath", "notebook_path", "path")

    @property
    def subtitle(self) -> str:
        """What it is about, from the inputs that agents' tools commonly have."""
        asked = (string(one.get("question")) for one in mappings(self.inputs.get("questions")))
        about = self._first("description", "pattern", "query", "url") or self.path
        return _line(about or " ".join(asked), MAX_SUBTITLE)

    def on_wire(self, cutter: _Cutter) -> ToolCall:
        limits, inputs = cutter.limits, self.inputs
        diff = cutter.diff(self.diff) if self.diff else cutter.edits(self.edits)
        whole_input = ""
        if limits.is_whole:
            whole_input = cutter.text("input", _spelled_out(inputs), limits.text)
        else:
            shown = _SHOWN_ELSEWHERE if diff or self.command else ()
            if len(_summary({k: v for k, v in inputs.items() if k not in shown})) > MAX_SUMMARY:
                cutter.cut.add("input")
        paths = [path for path in self.paths or [self.path] if 0 < len(path) <= MAX_PATH]
        offset = inputs.get("offset")
        return ToolCall(
            id=self.id,
            name=self.name,
            title=omit_empty(self.name),
            subtitle=omit_empty(self.subtitle),
            command=omit_empty(cutter.text("command", self.command, limits.text)),
            file=omit_empty(os.path.basename(self.path)),
            diff=omit_empty(diff),
            diff_truncated=omit_empty("diff" in cutter.cut),
            input_summary=omit_empty(_line(_summary(inputs), MAX_SUMMARY)),
            input=omit_empty(whole_input),
            paths=omit_empty(paths[:MAX_PATHS]),
            line=offset if paths and type(offset) is int and 0 < offset < 2**31 else OMITTED,
            plan=omit_empty(cutter.text("plan", self.plan, limits.text)),
            todos=omit_empty(cutter.todos(todos.written_by(self.name, inputs))),
        )


class Outcome(NamedTuple):
    """What came of a call. With `saved_as`, `output` is only the start of that file."""

    call_id: str
    output: str
    ok: bool
    diff: str = ""
    todos: Sequence[Todo] = ()
    saved_as: str = ""

    def on_wire(self, cutter: _Cutter) -> ToolResult:
        limit = cutter.limits.output
        if self.saved_as:
            cutter.cut.add("output")
        plain = _ESCAPES.sub("", cutter.text("output", self.output, limit * 4))
        output, diff = cutter.text("output", plain, limit), cutter.diff(self.diff)
        return ToolResult(
            for_id=self.call_id,
            ok=self.ok,
            output_summary=omit_empty(output),
            diff=omit_empty(diff),
            truncated=omit_empty(bool(cutter.cut)),
            todos=omit_empty(cutter.todos(self.todos)),
        )


class Content(NamedTuple):
    """What an entry says, before it has a place in its conversation."""

    role: str
    kind: Kind
    parsed: bool = True
    text: str = ""
    tool: Call | None = None
    result: Outcome | None = None
    is_plan: bool = False
    more: str = ""  # What follows the text, for whoever asks for it whole.
    block: int | None = None  # Its place in its record, for a format that has blocks.

    def as_entry(
        self, entry_id: str, seq: int, limits: Limits = STREAMED, *, ts: str, parent_id: str = ""
    ) -> Entry:
        cutter, text, room = _Cutter(limits), self.text, limits.text
        if self.more:
            text = f"{text}\n\n{self.more}"
            room = room if limits.is_whole else min(room, len(self.text))
        return Entry(
            id=entry_id,
            seq=seq,
            parent_id=omit_empty(parent_id),
            ts=omit_empty(ts),
            role=self.role,
            kind=self.kind,
            parsed=self.parsed,
            text=omit_empty(cutter.text("text", text, room)),
            tool=self.tool.on_wire(cutter) if self.tool else OMITTED,
            result=self.result.on_wire(cutter) if self.result else OMITTED,
            is_plan=omit_empty(self.is_plan),
            cut=omit_empty(sorted(cutter.cut)),
        )


def _line(text: str, limit: int) -> str:
    return " ".join(text[: limit * 4].split())[:limit]


def _summary(inputs: Json) -> str:
    return ", ".join(f"{key}: {str(value)[:MAX_SUMMARY]}" for key, value in inputs.items())


def _spelled_out(inputs: Json) -> str:
    """Each input under its name, with a string's lines as lines."""
    return "\n".join(
        f"{key}: {string(value) or json.dumps(value, indent=2, ensure_ascii=False)}"
        for key, value in inputs.items()
    )


def _edit_diff(before: str, after: str) -> str:
    """A unified diff of two texts, without its file header."""
    old, new = before.splitlines(), after.splitlines()
    if len(old) * len(new) <= MAX_COMPARED:
        return "\n".join(list(difflib.unified_diff(old, new, lineterm=""))[2:])
    lines = [*(f"-{line}" for line in old), *(f"+{line}" for line in new)]
    return "\n".join([f"@@ -1,{len(old)} +1,{len(new)} @@", *lines])


def said(role: str, text: str, kind: Kind = "message", *, more: str = "") -> list[Content]:
    """An entry of text, or none if the text is blank."""
    return [Content(role, kind, text=text, more=more)] if text.strip() else []


def image(role: str) -> list[Content]:
    """An entry that stands for an image."""
    return said(role, "[image]", "attachment")


def unrecognised(what: str) -> list[Content]:
    """An entry that stands for a record which crook does not know, so that the gap shows."""
    return [Content("system", "message", parsed=False, text=f"[{_line(what, 80)}]")]


def tool_call(call: Call) -> list[Content]:
    """An entry for a call."""
    return [Content("assistant", "tool_call", tool=call)]


def tool_result(
    call_id: str, output: str, *, ok: bool, diff: str = "", saved_as: str = ""
) -> list[Content]:
    """An entry for a call's output."""
    outcome = Outcome(call_id, output, ok, diff, saved_as=saved_as)
    return [Content("user", "tool_result", result=outcome)]
