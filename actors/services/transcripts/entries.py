"""Transcript entries as the wire has them, within its limits. No I/O."""

import difflib
import os
import re
from typing import Literal, NamedTuple

from crook.actors.support.json_objects import Json
from crook.actors.support.shapes import OMITTED, Omittable, omit_empty, shape

MAX_TEXT, MAX_OUTPUT, MAX_SUBTITLE, MAX_SUMMARY = 20_000, 4000, 120, 200
MAX_DIFF_LINES, MAX_DIFF = 400, 12_000
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)?|.?)")


Kind = Literal["message", "thinking", "attachment", "tool_call", "tool_result"]


@shape
class ToolCall:
    """An agent's call of a tool."""

    id: str
    name: str
    title: Omittable[str] = OMITTED
    subtitle: Omittable[str] = OMITTED
    command: Omittable[str] = OMITTED
    file: Omittable[str] = OMITTED
    diff: Omittable[str] = OMITTED
    diff_truncated: Omittable[bool] = OMITTED
    input_summary: Omittable[str] = OMITTED


@shape
class ToolResult:
    """What came of the call whose id is `for_id`."""

    for_id: str
    ok: bool
    output_summary: Omittable[str] = OMITTED
    diff: Omittable[str] = OMITTED
    truncated: Omittable[bool] = OMITTED


@shape
class Entry:
    """One step of a conversation, numbered from 1. It has `text`, `tool` or `result`.

    `parsed` is false for a record that crook does not know.
    """

    id: str
    seq: int
    parent_id: Omittable[str] = OMITTED
    ts: Omittable[str] = OMITTED
    role: str
    kind: Kind
    parsed: bool
    text: Omittable[str] = OMITTED
    tool: Omittable[ToolCall] = OMITTED
    result: Omittable[ToolResult] = OMITTED


class Content(NamedTuple):
    """What an entry says, before it has a place in its conversation."""

    role: str
    kind: Kind
    parsed: bool = True
    text: Omittable[str] = OMITTED
    tool: Omittable[ToolCall] = OMITTED
    result: Omittable[ToolResult] = OMITTED
    block: int | None = None  # Its place in its record, for a format that has blocks.

    def as_entry(self, entry_id: str, seq: int, *, ts: str, parent_id: str = "") -> Entry:
        return Entry(
            id=entry_id,
            seq=seq,
            parent_id=omit_empty(parent_id),
            ts=omit_empty(ts),
            role=self.role,
            kind=self.kind,
            parsed=self.parsed,
            text=self.text,
            tool=self.tool,
            result=self.result,
        )


# The formats are the agents' own and change without notice, so nothing about a value is assumed.
def string(value: object) -> str:
    """The value if it is a string, and otherwise ""."""
    return value if isinstance(value, str) else ""


def mapping(value: object) -> Json:
    """The value if it is an object, and otherwise an empty one."""
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Json]:
    """The objects in the value, if it is a list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def text_of(content: object) -> str:
    """The text of a message's content, which is a string or a list of blocks."""
    return string(content) or "\n".join(
        filter(None, (string(b.get("text")) for b in mappings(content)))
    )


def _line(text: str, limit: int) -> str:
    return " ".join(text[: limit * 4].split())[:limit]


def _cut_diff(diff: str) -> tuple[str, bool]:
    cut = "\n".join(diff[:MAX_DIFF].split("\n")[:MAX_DIFF_LINES])
    return cut, len(cut) < len(diff)


def said(role: str, text: str, kind: Kind = "message") -> list[Content]:
    """An entry of text, or none if the text is blank."""
    return [Content(role, kind, text=text[:MAX_TEXT])] if text.strip() else []


def image(role: str) -> list[Content]:
    """An entry that stands for an image."""
    return said(role, "[image]", "attachment")


def unrecognised(what: str) -> list[Content]:
    """An entry that stands for a record which crook does not know, so that the gap shows."""
    return [Content("system", "message", parsed=False, text=f"[{_line(what, 80)}]")]


def edit_diff(before: str, after: str) -> str:
    """A unified diff of two texts, without its file header."""
    old, new = (text[:MAX_DIFF].splitlines()[: MAX_DIFF_LINES + 1] for text in (before, after))
    return "\n".join(list(difflib.unified_diff(old, new, lineterm=""))[2:])


def tool_call(
    call_id: str, name: str, inputs: Json, *, command: str = "", diff: str = ""
) -> list[Content]:
    """An entry for a call, summarised from the inputs that agents' tools commonly have."""

    def first(*keys: str) -> str:
        return next(filter(None, (string(inputs.get(key)) for key in keys)), "")

    path = first("file_path", "filePath", "notebook_path", "path")
    diff, diff_truncated = _cut_diff(diff)
    summary = ", ".join(f"{key}: {str(value)[:MAX_SUMMARY]}" for key, value in inputs.items())
    asked = (string(one.get("question")) for one in mappings(inputs.get("questions")))
    subtitle = first("description", "pattern", "query", "url") or path or " ".join(asked)
    tool = ToolCall(
        id=call_id,
        name=name,
        title=omit_empty(name),
        subtitle=omit_empty(_line(subtitle, MAX_SUBTITLE)),
        command=omit_empty(command[:MAX_TEXT]),
        file=omit_empty(os.path.basename(path)),
        diff=omit_empty(diff),
        diff_truncated=omit_empty(diff_truncated),
        input_summary=omit_empty(_line(summary, MAX_SUMMARY)),
    )
    return [Content("assistant", "tool_call", tool=tool)]


def tool_result(call_id: str, output: str, *, ok: bool, diff: str = "") -> list[Content]:
    """An entry for a call's output, without terminal escapes."""
    plain = _ESCAPES.sub("", output[: MAX_OUTPUT * 4])
    diff, diff_truncated = _cut_diff(diff)
    truncated = diff_truncated or len(plain) > MAX_OUTPUT or len(output) > MAX_OUTPUT * 4
    result = ToolResult(
        for_id=call_id,
        ok=ok,
        output_summary=omit_empty(plain[:MAX_OUTPUT]),
        diff=omit_empty(diff),
        truncated=omit_empty(truncated),
    )
    return [Content("user", "tool_result", result=result)]
