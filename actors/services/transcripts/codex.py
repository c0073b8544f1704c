"""Codex's rollout files."""

import datetime
import functools
import glob
import os
import re
import shlex
import sys
from collections.abc import Iterator, Mapping
from typing import cast

from crook.actors.services.transcripts import entries as make
from crook.actors.services.transcripts.entries import Call, Content
from crook.actors.services.transcripts.jsonl import Format, JsonlLog, first_records, modified_ms
from crook.actors.services.transcripts.store import Candidate, NoTranscript, Source, Subagent
from crook.actors.services.transcripts.values import mapping, mappings, string, text_of
from crook.actors.support.json_objects import Json, decoded

MAX_SEARCHED = 1000  # The newest files, among which subagents are looked for.
TAIL = 64 * 1024
_INJECTED = (
    *("<environment_context>", "<user_instructions>", "# AGENTS.md instructions", "<skill>"),
    *("<user_shell_command>", "<turn_aborted>", "<subagent_notification>", "<image", "</image>"),
)
_BOOKKEEPING = ("additional_tools", "compaction", "ghost_snapshot")
_EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?[0-9]+)$", re.MULTILINE)
_STILL_RUNNING = re.compile(r"^Process running with session ID", re.MULTILINE)
_PLAN = re.compile(r"(?ms)^<proposed_plan>[ \t\r]*$(.*?)(?:^</proposed_plan>[ \t\r]*$|\Z)")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.*)", re.MULTILINE)
_TURN_EVENT = re.compile(rb'"type": ?"(?:task|turn)_(started|complete|aborted)"')


def _message(payload: Json) -> list[Content]:
    """Read a message, without the text that Codex puts in as the user's."""
    if (role := string(payload.get("role"))) not in ("user", "assistant"):
        return []
    blocks = mappings(payload.get("content"))
    own = [
        b
        for b in blocks
        if role != "user" or not string(b.get("text")).lstrip().startswith(_INJECTED)
    ]
    images = [entry for b in blocks if b.get("type") == "input_image" for entry in make.image(role)]
    return (make.said(role, text_of(own)) if role == "user" else _reply(text_of(own))) + images


def _reply(text: str) -> list[Content]:
    """A reply's entries: each plan that it proposes, and what it says around them."""
    if len(pieces := _PLAN.split(text)) == 1:
        return make.said("assistant", text)
    return [
        entry._replace(is_plan=at % 2 == 1)
        for at, piece in enumerate(pieces)
        for entry in make.said("assistant", piece.strip())
    ]


def _command(value: object) -> str:
    """A command as a person would type it, without any `bash -lc` around it."""
    if not isinstance(value, list):
        return string(value)
    words = list(map(str, value))
    return words[2] if len(words) == 3 and words[1] in ("-lc", "-c") else shlex.join(words)


def _call(payload: Json) -> list[Content]:
    name = string(payload.get("name")) or string(payload.get("type")).removesuffix("_call")
    inputs = decoded(string(payload.get("arguments"))) or mapping(payload.get("action"))
    free_text = string(payload.get("input")) or string(inputs.get("input"))
    command, diff = _command(inputs.get("cmd") or inputs.get("command")) or free_text, ""
    if paths := _PATCHED_FILE.findall(free_text):
        inputs, command = {"path": paths[0]}, ""
        diff = re.sub(r"(?m)^\*\*\* (Begin|End) Patch\n?", "", free_text).rstrip("\n")
    call_id = string(payload.get("call_id")) or string(payload.get("id"))
    return make.tool_call(Call(call_id, name, inputs, command, diff, paths=paths))


def _result(payload: Json) -> list[Content]:
    output, code = text_of(payload.get("output")), None
    header, marker, rest = output.partition("Output:\n")
    if (wrapped := decoded(output)) and "output" in wrapped:
        output, code = string(wrapped["output"]), mapping(wrapped.get("metadata")).get("exit_code")
    elif marker and (match := _EXIT_CODE.search(header)):
        output, code = rest, match[1]
    elif marker and _STILL_RUNNING.search(header):
        output = f"{rest}\n[Still running]".lstrip("\n")
    return make.tool_result(string(payload.get("call_id")), output, ok=code in (None, 0, "0"))


def entries_of(record: Json) -> list[Content]:
    """The entries that one line of a rollout holds."""
    if record.get("type") != "response_item":  # Bookkeeping, or the same text again.
        return []
    payload = mapping(record.get("payload"))
    kind = string(payload.get("type"))
    if kind == "message":
        return _message(payload)
    if kind == "reasoning":
        return make.said("assistant", text_of(payload.get("summary")), "thinking")
    if kind.endswith("_call"):
        return _call(payload)
    if kind.endswith("_output"):
        return _result(payload)
    return [] if kind in _BOOKKEEPING else make.unrecognised(f"{kind} item")


def take_notes(record: Json, notes: dict[str, str]) -> None:
    """Note which call spawned which thread."""
    payload = mapping(record.get("payload"))
    spawned = payload.get("new_thread_id")
    if (output := string(payload.get("output"))).startswith('{"agent_id"'):
        spawned = (decoded(output) or {}).get("agent_id")
    if spawned:
        notes[f"spawn {spawned}"] = string(payload.get("call_id"))


@functools.lru_cache(4 * MAX_SEARCHED)
def _written_meta(path: str) -> Json:
    """Read what a rollout's first line says of its thread.

    Until that line is whole it raises LookupError, which is not cached.
    """
    payload = mapping([*first_records(path, 1)][0].get("payload"))  # noqa: RUF015
    source = mapping(payload.get("source"))
    spawn = mapping(mapping(source.get("subagent")).get("thread_spawn"))
    fields = ("id", "parent_thread_id", "agent_role", "agent_nickname", "depth")
    return {key: payload.get(key) or spawn.get(key) for key in fields}


def _meta(path: str) -> Json:
    """As `_written_meta`, but empty until the first line is whole."""
    try:
        return _written_meta(path)
    except LookupError:
        return {}


class CodexStore:
    """The Store for Codex, which has a folder of rollouts for each day."""

    def __init__(self) -> None:
        self._home = os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")
        self._sessions = os.path.join(self._home, "sessions")

    def _rollouts(self, pattern: str = "*") -> list[str]:
        """The paths of the latest rollouts, newest first, going by their names."""
        paths = glob.glob(f"{glob.escape(self._sessions)}/*/*/*/rollout-{pattern}.jsonl")
        return sorted(paths, reverse=True)[:MAX_SEARCHED]

    def by_reference(self, reference: str, cwd: str) -> Source | None:
        thread = string(_meta(reference).get("id")) if os.path.isabs(reference) else reference
        if not re.fullmatch(r"[\w-]{1,200}", thread):
            return None
        archived = glob.glob(f"{glob.escape(self._home)}/archived_sessions/*-{thread}.jsonl")
        paths = [*self._rollouts(f"*-{thread}"), *self._rollouts(f"*-{thread}_*"), *archived]
        return Source(
            "codex", thread, max(paths, key=lambda path: modified_ms(path) or 0, default="")
        )

    def written_since(self, cwd: str, since: float) -> list[Candidate]:
        raise NoTranscript(
            "crook cannot tell which conversation is this Codex's. If it has just started, send it "
            "a message."
        )

    def directories(self, source: Source | None, cwd: str) -> set[str]:
        today = os.path.join(self._sessions, f"{datetime.date.today():%Y/%m/%d}")
        days = sorted(glob.glob(f"{glob.escape(self._sessions)}/*/*/*"))[-2:]
        days += [today, *([os.path.dirname(source.path)] if source and source.path else [])]
        months = {os.path.dirname(day) for day in days}
        return {self._sessions, *days, *months, *map(os.path.dirname, months)}

    def open(self, source: Source) -> JsonlLog:
        return JsonlLog(source.path, cast(Format, sys.modules[__name__]))

    def children(self, source: Source) -> Mapping[str, Source]:
        return {child.session_id: child for child in self._descendants(source)}

    def _descendants(self, source: Source) -> Iterator[Source]:
        """The threads that this one spawned, at every depth. One may come twice."""
        family = {source.session_id}
        metas = [(path, _meta(path)) for path in self._rollouts() if source.path]
        for _ in range(2):  # Names are only exact to the second, so a child may sort first.
            for path, meta in reversed(metas):
                if string(meta.get("parent_thread_id")) in family:
                    family.add(string(meta["id"]))
                    yield Source("codex", string(meta["id"]), path)

    def describe_child(self, agent_id: str, child: Source, notes: Mapping[str, str]) -> Subagent:
        meta = _meta(child.path)
        with open(child.path, "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - TAIL))
            turns = _TURN_EVENT.findall(file.read(TAIL))
        return Subagent(
            agent_id=agent_id,
            tool_use_id=notes.get(f"spawn {agent_id}", ""),
            agent_type=string(meta.get("agent_role")),
            description=string(meta.get("agent_nickname")),
            spawn_depth=int(depth) if isinstance(depth := meta.get("depth"), int) else 1,
            done=bool(turns) and turns[-1] != b"started",
        )
