"""The methods that read a pane, type into it, and report on it."""

import re

from crook.actors.adapters.herdr.client import Refused
from crook.actors.support.json_objects import Json
from crook.ops.host.detection import describe_group
from crook.ops.host.layout_methods import OK, Method, named_pane
from crook.ops.host.params import Params
from crook.ops.host.session import Session

RECENT_LINES, MAX_LINES = 80, 1000
TOKEN_KEY = re.compile(r"[A-Za-z0-9_-]{1,32}")
MAX_TOKENS, MAX_TOKEN_LENGTH = 32, 80


async def process_info(session: Session, params: Params) -> Json:
    pane = session.layout.pane(params.optional("pane_id", str))
    group = pane.terminal.foreground_group()
    info = {
        "pane_id": pane.id,
        "shell_pid": pane.terminal.pid,
        "foreground_process_group_id": group,
        "foreground_processes": describe_group(group, pane.terminal.pid),
    }
    return {"type": "pane_process_info", "process_info": info}


async def read(session: Session, params: Params) -> Json:
    """Return the visible rows or the recent ones, as text or with colours."""
    source = params.choice("source", "visible", "recent", "recent_unwrapped", "detection")
    form = params.choice("format", "text", "ansi", default="text")
    pane = named_pane(session, params)
    screen, ansi = pane.terminal.screen, form == "ansi" and source != "detection"
    recent = source.startswith("recent")
    wanted = params.optional("lines", int) or (RECENT_LINES if recent else screen.lines)
    wanted = max(1, min(wanted, MAX_LINES if recent else screen.lines))
    rows = screen.rows(ansi=ansi, last=wanted, unwrap=source == "recent_unwrapped")
    while rows and not rows[-1]:
        rows.pop()
    result = {
        "pane_id": pane.id,
        "workspace_id": pane.tab.workspace.id,
        "tab_id": pane.tab.id,
        "source": source,
        "format": form,
        "text": "".join(row + ("\r\n" if ansi else "\n") for row in rows),
        "revision": 0,
        "truncated": recent and screen.history_rows + screen.lines > wanted,
    }
    return {"type": "pane_read", "read": result}


async def send_text(session: Session, params: Params) -> Json:
    """Write the text as it is."""
    text = params.required("text", str)
    named_pane(session, params).terminal.write(text)
    return OK


async def send_keys(session: Session, params: Params) -> Json:
    params.required("keys", list)
    terminal = named_pane(session, params).terminal
    terminal.write(terminal.as_keys(params.strings("keys")))
    return OK


async def send_input(session: Session, params: Params) -> Json:
    """Write the text as a paste, and then the keys."""
    terminal = named_pane(session, params).terminal
    text = terminal.as_paste(params.optional("text", str) or "")
    terminal.write(text + terminal.as_keys(params.strings("keys")))
    return OK


async def report_agent(session: Session, params: Params) -> Json:
    """Take an agent's own word for its kind and state, over what its screen shows."""
    state = params.choice("state", "idle", "working", "blocked", "unknown")
    await report_agent_session(session, params)
    pane = named_pane(session, params)
    pane.reported = params.required("agent", str), state
    session.update_status(pane)
    return OK


async def report_agent_session(session: Session, params: Params) -> Json:
    """Record the id or the path of the agent's conversation."""
    who = {"source": params.required("source", str), "agent": params.required("agent", str)}
    pane = named_pane(session, params)
    for kind in ("id", "path"):
        if value := params.optional(f"agent_session_{kind}", str):
            if pane.session != (record := {**who, "kind": kind, "value": value}):
                pane.session = record
                session.touch(pane)
            break
    return OK


async def release_agent(session: Session, params: Params) -> Json:
    """Forget what the agent reported, and go by its process and screen again."""
    pane = named_pane(session, params)
    pane.reported = None
    session.update_status(pane)
    return OK


def _with_tokens(tokens: dict[str, str], params: Params) -> dict[str, str]:
    """Return `tokens` with those in `params` merged in. An empty value removes one."""
    params.required("source", str)
    merged = tokens | (params.optional("tokens", dict) or {})
    merged = {key: str(text)[:MAX_TOKEN_LENGTH] for key, text in merged.items() if text}
    if len(merged) > MAX_TOKENS or not all(map(TOKEN_KEY.fullmatch, merged)):
        raise Refused("invalid_metadata_token", "invalid metadata token")
    return merged


async def report_metadata(session: Session, params: Params) -> Json:
    """Update the pane's tokens."""
    pane = named_pane(session, params)
    if (tokens := _with_tokens(pane.tokens, params)) != pane.tokens:
        pane.tokens = tokens
        session.touch(pane)
    return OK


METHODS: dict[str, Method] = {
    "pane.process_info": process_info,
    "pane.read": read,
    "pane.send_text": send_text,
    "pane.send_keys": send_keys,
    "pane.send_input": send_input,
    "pane.report_agent": report_agent,
    "pane.report_agent_session": report_agent_session,
    "pane.release_agent": release_agent,
    "pane.report_metadata": report_metadata,
}
