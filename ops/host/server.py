"""The host's socket: one request to a connection, as in Herdr."""

import contextlib
import json
import os
import shlex
import socket
import sys
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from pathlib import Path

import structlog
import trio

from crook.actors.adapters.herdr.client import Refused
from crook.actors.adapters.herdr.discovery import host_program
from crook.actors.support.json_objects import Json, decoded
from crook.actors.support.lines import LineReader, LineTooLong
from crook.actors.support.private_files import write_private
from crook.ops.daemon.pane_source import is_served
from crook.ops.errors import UserError
from crook.ops.host import agent_methods, layout_methods, pane_methods, streaming, worktree_methods
from crook.ops.host.params import Params, invalid
from crook.ops.host.session import Session

MAX_REQUEST = 1024 * 1024
REQUEST_DEADLINE = 5.0
WRITE_DEADLINE = 5.0
METHODS = (
    layout_methods.METHODS | pane_methods.METHODS | agent_methods.METHODS | worktree_methods.METHODS
)
SUBSCRIBE = "events.subscribe"
WAITS = (SUBSCRIBE, "agent.wait")  # These end when the client leaves.

log = structlog.get_logger()


async def run_host(
    socket_path: str,
    shell_in: str | None,
    task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED,
) -> None:
    """Serve on `socket_path` until cancelled. `shell_in` opens a first shell there."""
    if await is_served(socket_path):
        raise UserError(f"A pane host is already listening on {socket_path}.")
    with _listening(socket_path) as listener, _cli_program(socket_path) as program:
        async with trio.open_nursery() as nursery:
            session = Session(socket_path, program, nursery)
            if shell_in:
                try:
                    await layout_methods.workspace_create(session, Params({"cwd": shell_in}))
                except Refused as error:
                    raise UserError(f"The pane host {error}.") from None
            task_status.started()
            await trio.serve_listeners(partial(_serve, session), [listener])


@contextlib.contextmanager
def _listening(path: str) -> Iterator[trio.SocketListener]:
    """Listen on a Unix socket that only this user can reach, and remove it afterwards."""
    with socket.socket(socket.AF_UNIX) as raw:
        try:
            os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
            if os.path.exists(path) and not os.path.isfile(path):
                os.unlink(path)  # A killed host leaves its socket behind.
            raw.bind(path)
            os.chmod(path, 0o600)  # Nobody can connect before `listen`.
            raw.listen(1024)
        except OSError as error:
            raise UserError(f"Cannot listen on {path}: {error.strerror or error}.") from None
        try:
            yield trio.SocketListener(trio.socket.from_stdlib_socket(raw))
        finally:
            with contextlib.suppress(OSError):
                os.unlink(path)


@contextlib.contextmanager
def _cli_program(socket_path: str) -> Iterator[str]:
    """Keep a program beside the socket during the block, for panes to name in HERDR_BIN_PATH."""
    program = Path(host_program(socket_path))
    command = shlex.join([sys.executable, "-IS", str(Path(__file__).with_name("terminal_cli.py"))])
    write_private(program, f'#!/bin/sh\nexec {command} "$@"\n'.encode())
    program.chmod(0o700)
    try:
        yield str(program)
    finally:
        program.unlink(missing_ok=True)


async def _serve(session: Session, stream: trio.SocketStream) -> None:
    """Read one request from a connection and answer it. No error leaves this function."""

    async def send(message: Json) -> None:
        with trio.fail_after(WRITE_DEADLINE):
            await stream.send_all(json.dumps(message).encode() + b"\n")

    lines = LineReader(stream, MAX_REQUEST)

    async def end_with_client() -> None:
        await stream.receive_some()
        nursery.cancel_scope.cancel()

    try:
        with trio.fail_after(REQUEST_DEADLINE):
            line = await lines.read()
        if not line or not line.decode().strip():
            return
        async with trio.open_nursery() as nursery:
            await _answer(session, line, lines, send, lambda: nursery.start_soon(end_with_client))
            nursery.cancel_scope.cancel()
    except* (trio.TooSlowError, trio.BrokenResourceError, LineTooLong, UnicodeDecodeError):
        pass
    except* Exception:
        log.exception("a request crashed")


async def _answer(
    session: Session,
    line: bytes,
    later_lines: LineReader,
    send: Callable[[Json], Awaitable[None]],
    watch_client: Callable[[], None],
) -> None:
    """Run a request's method, and send its reply, its stream or its refusal."""
    request_id = ""
    try:
        request = Params(_parse(line))
        request_id = request.required("id", str)
        method = request.choice("method", SUBSCRIBE, streaming.METHOD, *METHODS)
        params = Params(request.required("params", dict))
        if method in WAITS:
            watch_client()
        if method == streaming.METHOD:
            pane = layout_methods.named_pane(session, params)
            return await streaming.stream(pane, params, later_lines, send)
        if method != SUBSCRIBE:
            return await send({"id": request_id, "result": await METHODS[method](session, params)})
        with session.events.subscribe(params) as events:
            await send({"id": request_id, "result": {"type": "subscription_started"}})
            async for event in events:
                await send(event)
    except Refused as refusal:
        error = {"code": refusal.code, "message": str(refusal)}
        await send({"id": "" if refusal.code == "invalid_request" else request_id, "error": error})


def _parse(line: bytes) -> Json:
    if (request := decoded(line)) is None:
        raise invalid("expected a JSON object")
    return request
