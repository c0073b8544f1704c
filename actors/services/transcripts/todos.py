"""The agents' to-do lists. No I/O.

Most tools write a whole list at each call. Claude Code's TaskCreate and TaskUpdate change one item,
so each change is noted as the transcript is indexed, and a list is those changes replayed.
"""

from collections.abc import Mapping
from typing import Literal

from crook.actors.services.transcripts.values import mapping, mappings, string
from crook.actors.support.json_objects import Json
from crook.actors.support.shapes import shape

Status = Literal["pending", "in_progress", "completed", "cancelled"]

_STATUSES: dict[str, Status] = {
    "in_progress": "in_progress",
    "completed": "completed",
    "cancelled": "cancelled",
}
# By tool: the input that holds the list, and the key of an item's text.
_WHOLE_LISTS = {"todowrite": ("todos", "content"), "update_plan": ("plan", "step")}
_CHANGE, _RENAMING = "todo ", "renaming "


@shape
class Todo:
    """One item of a to-do list."""

    text: str
    status: Status


def _todo(text: str, status: str) -> Todo:
    return Todo(text=text, status=_STATUSES.get(status, "pending"))


def written_by(tool: str, inputs: Json) -> list[Todo]:
    """The list that a call writes whole, if its tool does that."""
    if (keys := _WHOLE_LISTS.get(tool.lower())) is None:
        return []
    items = mappings(inputs.get(keys[0]))
    return [_todo(string(item.get(keys[1])), string(item.get("status"))) for item in items]


def note_change(block: Json, outcome: Json, notes: dict[str, str]) -> None:
    """Note what a block of Claude Code's does to its list. `outcome` is its `toolUseResult`."""
    if block.get("name") == "TaskUpdate":  # Its result does not repeat a new subject.
        if subject := string(mapping(block.get("input")).get("subject")):
            notes[f"{_RENAMING}{block.get('id')}"] = subject
        return
    if not (call := string(block.get("tool_use_id"))):
        return
    subject, created = notes.pop(_RENAMING + call, ""), mapping(outcome.get("task"))
    if string(block.get("content")).startswith(f"Task #{created.get('id')} created"):
        notes[_CHANGE + call] = f"{created.get('id')}\ncreated\n{string(created.get('subject'))}"
    elif outcome.get("success") and "updatedFields" in outcome:
        status = string(mapping(outcome.get("statusChange")).get("to"))
        notes[_CHANGE + call] = f"{outcome.get('taskId')}\n{status}\n{subject}"


def list_after(call_id: str, notes: Mapping[str, str]) -> list[Todo]:
    """The list as this call left it. Empty if the call did not change it."""
    if _CHANGE + call_id not in notes:
        return []
    items: dict[str, tuple[str, str]] = {}
    for key, change in notes.items():
        if not key.startswith(_CHANGE):
            continue
        number, status, subject = change.split("\n", 2)
        if status == "created" and all(old == "completed" for _, old in items.values()):
            items.clear()  # A finished list is not added to.
        old_subject, old_status = items.get(number, (f"Task {number}", ""))
        items[number] = subject or old_subject, status or old_status
        if status == "deleted":
            del items[number]
        if key == _CHANGE + call_id:
            break
    return [_todo(*item) for item in items.values()]
