"""Transcript entries as the wire has them, within its limits. No I/O."""

import difflib
import os
import re

from crook.actors.support.json_objects import Json

MAX_TEXT, MAX_OUTPUT, MAX_SUBTITLE, MAX_SUMMARY = 20_000, 4000, 120, 200
MAX_DIFF_LINES, MAX_DIFF = 400, 12_000
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)?|.?)")


# The formats are the agents' own and change without notice, so nothing about a value is assumed.
def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def text_of(content: object) -> str:
    """Content is a string, or a list of blocks."""
    return string(content) or "\n".join(
        filter(None, (string(b.get("text")) for b in mappings(content)))
    )


def compact(record: Json) -> Json:
    return {key: value for key, value in record.items() if value or key == "ok"}


def _line(text: str, limit: int) -> str:
    return " ".join(text[: limit * 4].split())[:limit]


def _cut_diff(diff: str) -> tuple[str, bool]:
    cut = "\n".join(diff[:MAX_DIFF].split("\n")[:MAX_DIFF_LINES])
    return cut, len(cut) < len(diff)


def said(role: str, text: str, kind: str = "message") -> list[Json]:
    """None for no text."""
    return (
        [{"role": role, "kind": kind, "parsed": True, "text": text[:MAX_TEXT]}]
        if text.strip()
        else []
    )


def image(role: str) -> list[Json]:
    return said(role, "[image]", "attachment")


def unrecognised(what: str) -> list[Json]:
    return [{"role": "system", "kind": "message", "parsed": False, "text": f"[{_line(what, 80)}]"}]


def edit_diff(before: str, after: str) -> str:
    old, new = (text[:MAX_DIFF].splitlines()[: MAX_DIFF_LINES + 1] for text in (before, after))
    return "\n".join(list(difflib.unified_diff(old, new, lineterm=""))[2:])


def tool_call(
    call_id: str, name: str, inputs: Json, *, command: str = "", diff: str = ""
) -> list[Json]:
    def first(*keys: str) -> str:
        return next(filter(None, (string(inputs.get(key)) for key in keys)), "")

    path = first("file_path", "filePath", "notebook_path", "path")
    diff, diff_truncated = _cut_diff(diff)
    summary = ", ".join(f"{key}: {str(value)[:MAX_SUMMARY]}" for key, value in inputs.items())
    tool = {
        "title": name,
        "subtitle": _line(first("description", "pattern", "query", "url") or path, MAX_SUBTITLE),
        "command": command[:MAX_TEXT],
        "file": os.path.basename(path),
        "diff": diff,
        "diff_truncated": diff_truncated,
        "input_summary": _line(summary, MAX_SUMMARY),
    }
    named = {"id": call_id, "name": name, **compact(tool)}
    return [{"role": "assistant", "kind": "tool_call", "parsed": True, "tool": named}]


def tool_result(call_id: str, output: str, *, ok: bool, diff: str = "") -> list[Json]:
    plain = _ESCAPES.sub("", output[: MAX_OUTPUT * 4])
    diff, diff_truncated = _cut_diff(diff)
    truncated = diff_truncated or len(plain) > MAX_OUTPUT or len(output) > MAX_OUTPUT * 4
    result = {"ok": ok, "output_summary": plain[:MAX_OUTPUT], "diff": diff, "truncated": truncated}
    answer = {"for_id": call_id, **compact(result)}
    return [{"role": "user", "kind": "tool_result", "parsed": True, "result": answer}]
