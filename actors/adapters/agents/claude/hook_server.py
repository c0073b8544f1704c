"""The private socket that Claude Code's hooks call.

A hook sends two lines: its agent's pid, and its event. To a permission request it gets blank lines
while it is held, and then one line with the decision, or only the end of the stream.
"""

import contextlib
import itertools
import json
import os
import socket
import stat
import uuid
from collections.abc import Mapping
from functools import partial
from typing import NoReturn

import msgspec
import trio

from crook.actors.adapters.agents.claude.holds import Hold
from crook.actors.adapters.agents.claude.link import ClaudeLink
from crook.actors.adapters.agents.claude.requests import Request, question_for
from crook.actors.support.lines import LineReader, LineTooLong
from crook.actors.support.threads import in_thread
from crook.bus.facts.questions import Question

MAX_EVENT = 2 * 1024 * 1024  # A larger request is left to the desk.
MAX_CONNECTIONS = 256
READ_DEADLINE = SEND_DEADLINE = 2.0
HEARTBEAT = 0.5
ACCEPT_RETRY = 0.1
OWN_PROMPT = "<task-notification>"  # Claude Code prompts itself so when a subagent ends.
STREAM_ERRORS = (trio.BrokenResourceError, trio.ClosedResourceError)


def listen(path: str) -> socket.socket:
    """Listen at `path`, in place of what an earlier daemon left there. Raises OSError."""
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)
    with contextlib.ExitStack() as opened:
        listener = opened.enter_context(socket.socket(socket.AF_UNIX))
        listener.bind(path)
        os.chmod(path, 0o600)  # Before anyone can connect.
        listener.listen(MAX_CONNECTIONS)
        opened.pop_all()
    return listener


async def serve(listening: socket.socket, links: Mapping[int, ClaudeLink]) -> NoReturn:
    """Hand each hook to the link with its agent's pid. Any other is let go at once."""
    listener = trio.SocketListener(trio.socket.from_stdlib_socket(listening))
    async with listener, trio.open_nursery() as nursery:
        for order in itertools.count():
            try:
                stream = await listener.accept()
            except OSError:  # Out of descriptors.
                await trio.sleep(ACCEPT_RETRY)
                continue
            if len(nursery.child_tasks) < MAX_CONNECTIONS:
                nursery.start_soon(_handle, stream, order, links)
            else:
                await stream.aclose()
    raise AssertionError("unreachable")


async def _handle(stream: trio.SocketStream, order: int, links: Mapping[int, ClaudeLink]) -> None:
    unusable = (LineTooLong, ValueError, RecursionError, msgspec.DecodeError, trio.TooSlowError)
    async with stream:
        with contextlib.suppress(OSError, *unusable, *STREAM_ERRORS):
            lines = LineReader(stream, MAX_EVENT)
            with trio.fail_after(READ_DEADLINE):
                pid, line = await lines.read(), await lines.read()
            if (link := links.get(int(pid or ""))) is None:
                return
            event = msgspec.convert(json.loads(line or ""), Request)
            if event.hook_event_name == "PermissionRequest":
                describe = partial(_describe, event)
                question = await in_thread(describe, key=stream, within=READ_DEADLINE)
                await _hold(stream, link, Hold(event, question, order))
            elif event.hook_event_name == "UserPromptSubmit":
                link.prompts_heard += not event.prompt.startswith(OWN_PROMPT)
            else:
                link.holds.note_tools_ended(event, order)
            link.changed()


def _describe(request: Request) -> Question:
    """The request's question. It reads the file that a Write would replace, so use a thread."""
    replaced = None
    path = request.tool_input.get("file_path")
    if request.tool_name == "Write" and isinstance(path, str) and os.path.exists(path):
        found = os.stat(path)
        if not stat.S_ISREG(found.st_mode) or found.st_size > MAX_EVENT:
            raise ValueError("What it would replace cannot be shown.")
        with open(path, errors="replace", newline="") as file:
            replaced = file.read(MAX_EVENT)
    return question_for(request, f"claude-{uuid.uuid4().hex}", replaced)


async def _hold(stream: trio.SocketStream, link: ClaudeLink, hold: Hold) -> None:
    """Keep the hook waiting until it is answered, stale or gone."""

    async def end_when_it_hangs_up() -> None:
        with contextlib.suppress(*STREAM_ERRORS):
            await stream.receive_some(1)
        link.holds.end(hold)

    try:
        link.holds.add(hold)
        link.changed()
        async with trio.open_nursery() as nursery:
            nursery.start_soon(end_when_it_hangs_up)
            with contextlib.suppress(trio.TooSlowError, *STREAM_ERRORS):
                await _keep_alive(stream, hold)
                if hold.decision:
                    with trio.fail_after(SEND_DEADLINE):
                        await stream.send_all(json.dumps(hold.decision).encode() + b"\n")
                    hold.was_delivered = True
            nursery.cancel_scope.cancel()
    finally:
        link.holds.end(hold)
        hold.closed.set()
        link.changed()


async def _keep_alive(stream: trio.SocketStream, hold: Hold) -> None:
    while not hold.ended.is_set() and not hold.is_overdue:
        with trio.fail_after(SEND_DEADLINE):
            await stream.send_all(b"\n")
        with trio.move_on_after(HEARTBEAT):
            await hold.ended.wait()
