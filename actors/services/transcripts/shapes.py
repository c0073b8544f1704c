"""Transcript entries as the wire has them, and their limits."""

from typing import Literal, NamedTuple

from crook.actors.services.transcripts.todos import Todo
from crook.actors.support.shapes import OMITTED, Omittable, shape

MAX_TEXT, MAX_OUTPUT, MAX_SUBTITLE, MAX_SUMMARY = 20_000, 4000, 120, 200
MAX_DIFF_LINES, MAX_DIFF = 400, 12_000
MAX_WHOLE, MAX_WHOLE_LINES = 1_000_000, 20_000

Kind = Literal["message", "thinking", "attachment", "tool_call", "tool_result"]
Part = Literal["text", "command", "input", "diff", "output", "plan", "todos"]


class Limits(NamedTuple):
    """How much of each part an entry holds, in characters unless the name says otherwise."""

    text: int
    output: int
    diff: int
    diff_lines: int
    todo_items: int
    is_whole: bool  # It adds a call's input, and what the agent keeps apart from the entry.


STREAMED = Limits(MAX_TEXT, MAX_OUTPUT, MAX_DIFF, MAX_DIFF_LINES, todo_items=50, is_whole=False)
WHOLE = Limits(MAX_WHOLE, MAX_WHOLE, MAX_WHOLE, MAX_WHOLE_LINES, todo_items=2000, is_whole=True)


@shape
class ToolCall:
    """An agent's call of a tool.

    `paths` are the files that it names, as it names them, and `line` is where it starts to read.
    `plan` is a plan that it proposes, in Markdown, and `todos` a list that it writes.
    Only an entry that was asked for whole has `input`.
    """

    id: str
    name: str
    title: Omittable[str] = OMITTED
    subtitle: Omittable[str] = OMITTED
    command: Omittable[str] = OMITTED
    file: Omittable[str] = OMITTED
    diff: Omittable[str] = OMITTED
    diff_truncated: Omittable[bool] = OMITTED
    input_summary: Omittable[str] = OMITTED
    input: Omittable[str] = OMITTED
    paths: Omittable[list[str]] = OMITTED
    line: Omittable[int] = OMITTED
    plan: Omittable[str] = OMITTED
    todos: Omittable[list[Todo]] = OMITTED


@shape
class ToolResult:
    """What came of the call whose id is `for_id`. `todos` is the list, if it changed one item."""

    for_id: str
    ok: bool
    output_summary: Omittable[str] = OMITTED
    diff: Omittable[str] = OMITTED
    truncated: Omittable[bool] = OMITTED
    todos: Omittable[list[Todo]] = OMITTED


@shape
class Entry:
    """One step of a conversation, numbered from 1. It has `text`, `tool` or `result`.

    `parsed` is false for a record that crook does not know. With `is_plan`, the text is a plan.
    `cut` names the parts of which this is only the start: /agent-transcript/entry has the rest.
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
    is_plan: Omittable[bool] = OMITTED
    cut: Omittable[list[Part]] = OMITTED
