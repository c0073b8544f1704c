"""Claude Code's transcripts."""

import contextlib
import datetime
import glob
import os
import re
import sys
from collections.abc import Mapping
from functools import partial
from typing import cast

from crook.actors.services.diffs.disk import read_regular
from crook.actors.services.transcripts import entries as make
from crook.actors.services.transcripts import todos
from crook.actors.services.transcripts.entries import Call, Content
from crook.actors.services.transcripts.jsonl import Format, JsonlLog, first_records, modified_ms
from crook.actors.services.transcripts.shapes import MAX_WHOLE
from crook.actors.services.transcripts.store import Candidate, Source, Subagent
from crook.actors.services.transcripts.values import mapping, mappings, string, text_of
from crook.actors.support.json_objects import Json, decoded

LONGEST_NAME = 200  # Claude Code cuts a longer folder name, and adds a hash.
_TAG = re.compile(r"</?[a-z][a-z_-]*>")
_NOTIFICATION = re.compile(
    r"<task-notification>((?:(?!<task-notification>).)*?)</task-notification>", re.DOTALL
)
_REPORT = re.compile(r"<result>(.*)</result>", re.DOTALL)
_SHELL_INPUT = re.compile(r"<bash-input>(.*)</bash-input>", re.DOTALL)
_PASTE_TAG = re.compile(r'\A\n*<pasted_content id="\w+">\n|\n?</?pasted_content id="\w+">(?:\n\Z)?')
_SAVED_TO = re.compile(r"<persisted-output>\n.*? saved to: (.+)")
_INJECTED = ("<local-command-", "<task-notification>", "<system-reminder>", "<bash-std")
_INTERRUPTIONS = ("[Request interrupted by user]", "[Request interrupted by user for tool use]")


def _tagged(name: str, text: str) -> list[str]:
    """The text inside each <name> tag."""
    return [value.strip() for value in re.findall(f"<{name}>([^<]*)</{name}>", text)]


def _user_text(text: str) -> list[Content]:
    """Read a user's message, which may be a slash command or text that Claude Code put in."""
    if text.startswith("<command-") and (names := _tagged("command-name", text)):
        return make.said("user", " ".join([names[0], *_tagged("command-args", text)]).strip())
    if shell := _SHELL_INPUT.fullmatch(text):
        return make.said("user", f"!{shell[1]}")
    if text.startswith(_INJECTED):
        if summary := "\n".join(_tagged("summary", text)):
            return make.said("system", summary, more="\n".join(_REPORT.findall(text)))
        return make.said("system", _TAG.sub("", text).strip())
    if text in _INTERRUPTIONS:
        return make.said("system", "Interrupted")
    return make.said("user", _PASTE_TAG.sub("", text))


def _call(block: Json) -> list[Content]:
    name, inputs = string(block.get("name")), mapping(block.get("input"))
    edits = [
        (string(edit.get("old_string")), string(edit.get("new_string") or edit.get("content")))
        for edit in mappings(inputs.get("edits")) or [inputs]
        if name in ("Edit", "MultiEdit", "Write")
    ]
    command = string(inputs.get("command"))
    plan = string(inputs.get("plan")) if name == "ExitPlanMode" else ""
    call = Call(string(block.get("id")), name, inputs, command, edits=edits, plan=plan)
    return make.tool_call(call)


def _hunk(hunk: Json) -> str:
    old, new = (f"{hunk.get(f'{side}Start')},{hunk.get(f'{side}Lines')}" for side in ("old", "new"))
    lines = hunk.get("lines")
    return "\n".join(
        [f"@@ -{old} +{new} @@", *(map(string, lines) if isinstance(lines, list) else ())]
    )


def _result(block: Json, richer: object) -> list[Content]:
    """Read a tool's result. `richer` is the record's own, fuller account of it."""
    details = mapping(richer)
    stderr = string(details.get("stderr"))
    streams = (string(details.get("stdout")), f"[stderr] {stderr}" if stderr else "")
    told = text_of(block.get("content"))
    output = string(richer) or "\n".join(filter(None, streams)) or told
    saved = _SAVED_TO.match(told)
    return make.tool_result(
        string(block.get("tool_use_id")),
        output,
        ok=not (block.get("is_error") or details.get("interrupted")),
        diff="\n".join(map(_hunk, mappings(details.get("structuredPatch")))),
        saved_as=os.path.basename(saved[1]) if saved else "",
    )


def _block(role: str, block: Json, record: Json) -> list[Content]:
    match block.get("type"):
        case "text" if role == "user":
            return _user_text(string(block.get("text")))
        case "text":
            return make.said(role, string(block.get("text")))
        case "thinking" | "redacted_thinking":
            return make.said(role, string(block.get("thinking")), "thinking")
        case "tool_use":
            return _call(block)
        case "tool_result":
            return _result(block, record.get("toolUseResult"))
        case "image":
            return make.image(role)
        case other:
            return make.unrecognised(f"{other} block")


def _content(record: Json) -> object:
    """A record's content: a string, a list of blocks, or None."""
    attachment = mapping(record.get("attachment"))
    if attachment.get("type") == "queued_command":  # What is typed while it works is stored so.
        return attachment.get("prompt")
    return mapping(record.get("message")).get("content")


def entries_of(record: Json) -> list[Content]:
    """The entries that one line of a transcript holds."""
    kind, content = string(record.get("type")), _content(record)
    if kind == "system":
        text = string(record.get("content"))
        is_command = text.startswith("<command-")
        return _user_text(text) if is_command else make.said("system", _TAG.sub("", text).strip())
    # Bookkeeping, of which there are ever more kinds.
    if record.get("isMeta") or content is None or kind.startswith("api-request"):
        return []
    if kind not in ("user", "assistant", "attachment"):
        return make.unrecognised(f"{kind} record")
    role = "assistant" if kind == "assistant" else "user"
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else mappings(content)
    return [
        entry._replace(block=at)
        for at, block in enumerate(blocks)
        for entry in _block(role, block, record)
    ]


def take_notes(record: Json, notes: dict[str, str]) -> None:
    """Note each change to the to-do list, and which subagents have finished.

    One finishes by a notification, or by returning from a call.
    """
    content, outcome = _content(record), mapping(record.get("toolUseResult"))
    for block in mappings(content):
        todos.note_change(block, outcome, notes)
        if block.get("name") in ("Task", "Agent"):
            if mapping(block.get("input")).get("run_in_background") is False:
                notes[f"call {block.get('id')}"] = "running"
        elif (call := f"call {block.get('tool_use_id')}") in notes:
            notes[call] = "returned"
    if outcome.get("status") == "completed" and (agent_id := string(outcome.get("agentId"))):
        notes[f"task {agent_id}"] = "completed"
    text = (
        ""
        if record.get("type") == "assistant"
        else text_of(content) or string(record.get("content"))
    )
    for notification in _NOTIFICATION.findall(text):
        for status in _tagged("status", notification)[:1]:
            notes.update({f"task {task}": status for task in _tagged("task-id", notification)})


def home() -> str:
    """Claude Code's configuration directory."""
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")


def folder_name(cwd: str) -> str:
    """The name of the folder in which Claude Code keeps a directory's sessions.

    JavaScript replaces each UTF-16 unit, so a character beyond them becomes two dashes.
    """
    return re.sub("[^A-Za-z0-9]", lambda match: "--" if match[0] > "\uffff" else "-", cwd)


class ClaudeStore:
    """The Store for Claude Code, which has a folder of sessions for each directory."""

    def __init__(self) -> None:
        self._projects = os.path.join(home(), "projects")

    def _folder(self, cwd: str) -> str:
        name = folder_name(cwd)
        folder = os.path.join(self._projects, name[:LONGEST_NAME])
        hashed = glob.glob(f"{glob.escape(folder)}-*") if len(name) > LONGEST_NAME else []
        return min(hashed, default=folder)

    def by_reference(self, reference: str, cwd: str) -> Source | None:
        session = os.path.basename(reference).removesuffix(".jsonl")
        if not re.fullmatch(r"[\w-]{1,200}", session):
            return None
        path = os.path.join(self._folder(cwd), f"{session}.jsonl")
        if not os.path.exists(path):  # It began in another directory, or has moved to one.
            path = min(glob.glob(f"{glob.escape(self._projects)}/*/{session}.jsonl"), default=path)
        return Source("claude", session, path)

    def written_since(self, cwd: str, since: float) -> list[Candidate]:
        found = []
        for path in glob.glob(f"{glob.escape(self._folder(cwd))}/*.jsonl"):
            session = os.path.basename(path).removesuffix(".jsonl")
            written = (modified_ms(path) or 0) / 1000
            if written < since or session.startswith("agent-"):
                continue
            # /a/b-c and /a/b/c share a folder, so believe only what the file says.
            first = next((record for record in first_records(path, 50) if record.get("cwd")), {})
            if first.get("cwd") == cwd:
                found.append(Candidate(Source("claude", session, path), written, _time_of(first)))
        return found

    def directories(self, source: Source | None, cwd: str) -> set[str]:
        own = {os.path.dirname(source.path), _subagents(source)} if source else set()
        return {self._projects, self._folder(cwd), *own}

    def open(self, source: Source) -> JsonlLog:
        form = cast(Format, sys.modules[__name__])
        return JsonlLog(source.path, form, partial(_saved_output, source))

    def children(self, source: Source) -> Mapping[str, Source]:
        paths = glob.glob(f"{glob.escape(_subagents(source))}/agent-*.jsonl")
        return {
            os.path.basename(path).removeprefix("agent-").removesuffix(".jsonl"): source._replace(
                path=path
            )
            for path in paths
        }

    def describe_child(self, agent_id: str, child: Source, notes: Mapping[str, str]) -> Subagent:
        meta: Json = {}
        with contextlib.suppress(OSError), open(f"{child.path[:-6]}.meta.json", "rb") as file:
            meta = decoded(file.read(1024 * 1024)) or {}
        call, depth = string(meta.get("toolUseId")), meta.get("spawnDepth")
        status = notes.get(f"task {agent_id}") or notes.get(f"call {call}", "running")
        return Subagent(
            agent_id=agent_id,
            tool_use_id=call,
            agent_type=string(meta.get("agentType")),
            description=string(meta.get("description")),
            spawn_depth=int(depth) if isinstance(depth, int) else 1,
            done=status != "running",
        )


def _time_of(record: Json) -> float:
    """When a record was written, in Unix seconds. 0 if it does not say."""
    try:
        return datetime.datetime.fromisoformat(string(record.get("timestamp"))).timestamp()
    except (ValueError, OverflowError):
        return 0


def _saved_output(source: Source, name: str) -> str | None:
    """Read an output from the session's own folder, wherever the transcript says that it is."""
    project = os.path.dirname(source.path).removesuffix(f"/{source.session_id}/subagents")
    path = f"{source.session_id}/tool-results/{name}"
    limit = 4 * MAX_WHOLE + 1  # A character has up to four bytes.
    saved = None if "\0" in name else read_regular(project, path, limit)
    return None if saved is None else saved.decode(errors="replace")


def _subagents(source: Source) -> str:
    """The folder of a session's subagents."""
    return os.path.join(source.path.removesuffix(".jsonl"), "subagents")
