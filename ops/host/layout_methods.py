"""The methods that read and arrange workspaces, tabs and panes."""

import os
from collections.abc import Awaitable, Callable

from crook import __version__
from crook.actors.adapters.herdr.client import Refused
from crook.actors.support.json_objects import Json
from crook.ops.host.layout import Pane, Tab, Workspace
from crook.ops.host.params import Params
from crook.ops.host.session import Session, usable_directory
from crook.ops.host.terminal import cwd_of

Method = Callable[[Session, Params], Awaitable[Json]]

IDENTITY = {"version": f"crook-{__version__}", "protocol": 20}
OK = {"type": "ok"}


async def ping(session: Session, params: Params) -> Json:
    return {"type": "pong", **IDENTITY, "capabilities": {"live_handoff": False}}


async def snapshot(session: Session, params: Params) -> Json:
    return {"type": "session_snapshot", "snapshot": IDENTITY | session.layout.snapshot()}


async def _open(session: Session, tab: Tab, params: Params, beside: Pane | None) -> Pane:
    """Open a pane in `tab`. Without a `cwd` in `params`, it starts in the directory of `beside`."""
    cwd = params.optional("cwd", str) or (cwd_of(beside.terminal.pid) if beside else None)
    focus = params.optional("focus", bool)
    pane = await session.open_pane(tab, cwd, params.environment())
    if focus:
        session.focus(pane)
    return pane


def _workspace(session: Session, params: Params) -> Workspace:
    return session.layout.workspace(params.required("workspace_id", str))


def _emit_if_closed(session: Session, workspace: Workspace) -> Json:
    """Announce that the workspace has closed if it has no tabs left, and return the OK reply."""
    if not workspace.tabs:
        session.events.emit("workspace.closed", workspace_id=workspace.id)
    return OK


def _spare_group(session: Session, workspace: Workspace, closing: list[Pane]) -> None:
    """Refuse to close the last panes of a workspace that would take work trees' along."""
    if workspace.panes() == closing and len(session.layout.closing_with(workspace)) > 1:
        raise Refused("confirmation_required", "closing this would close a worktree group")


async def workspace_create(session: Session, params: Params) -> Json:
    layout = session.layout
    folder = os.path.basename(usable_directory(params.optional("cwd", str)).rstrip("/"))
    workspace = layout.new_workspace(params.optional("label", str) or folder or "/")
    pane = await _open(session, workspace.new_tab(None), params, None)
    return {
        "type": "workspace_created",
        "workspace": layout.workspace_record(workspace),
        "tab": layout.tab_record(pane.tab),
        "root_pane": layout.pane_record(pane),
    }


async def workspace_list(session: Session, params: Params) -> Json:
    records = map(session.layout.workspace_record, session.layout.workspaces)
    return {"type": "workspace_list", "workspaces": list(records)}


async def workspace_get(session: Session, params: Params) -> Json:
    record = session.layout.workspace_record(_workspace(session, params))
    return {"type": "workspace_info", "workspace": record}


async def workspace_close(session: Session, params: Params) -> Json:
    workspace = _workspace(session, params)
    for member in session.layout.closing_with(workspace):
        for pane in member.panes():
            session.remove(pane)
    return _emit_if_closed(session, workspace)


async def tab_create(session: Session, params: Params) -> Json:
    layout = session.layout
    workspace = layout.workspace(params.optional("workspace_id", str))
    beside = workspace.active.active if workspace.active else None
    pane = await _open(session, workspace.new_tab(params.optional("label", str)), params, beside)
    records = {"tab": layout.tab_record(pane.tab), "root_pane": layout.pane_record(pane)}
    return {"type": "tab_created", **records}


def _tabs(session: Session, params: Params) -> list[Tab]:
    """Return the tabs of the workspace that `params` names, or of all workspaces."""
    if params.optional("workspace_id", str):
        return _workspace(session, params).tabs
    return session.layout.tabs()


async def tab_list(session: Session, params: Params) -> Json:
    return {
        "type": "tab_list",
        "tabs": list(map(session.layout.tab_record, _tabs(session, params))),
    }


async def tab_get(session: Session, params: Params) -> Json:
    tab = session.layout.tab(params.required("tab_id", str))
    return {"type": "tab_info", "tab": session.layout.tab_record(tab)}


async def tab_focus(session: Session, params: Params) -> Json:
    tab = session.layout.tab(params.required("tab_id", str))
    session.focus(tab.active or tab.panes[0])
    return await tab_get(session, params)


async def tab_rename(session: Session, params: Params) -> Json:
    tab = session.layout.tab(params.required("tab_id", str))
    tab.label = params.required("label", str)
    session.events.emit(
        "tab.renamed", tab_id=tab.id, workspace_id=tab.workspace.id, label=tab.label
    )
    return await tab_get(session, params)


async def tab_close(session: Session, params: Params) -> Json:
    tab = session.layout.tab(params.required("tab_id", str))
    _spare_group(session, tab.workspace, tab.panes)
    for pane in list(tab.panes):
        session.remove(pane)
    session.events.emit("tab.closed", tab_id=tab.id, workspace_id=tab.workspace.id)
    return _emit_if_closed(session, tab.workspace)


def named_pane(session: Session, params: Params) -> Pane:
    """Return the pane that `pane_id` names."""
    return session.layout.pane(params.required("pane_id", str))


def _pane_info(session: Session, pane: Pane) -> Json:
    return {"type": "pane_info", "pane": session.layout.pane_record(pane)}


async def pane_list(session: Session, params: Params) -> Json:
    panes = (pane for tab in _tabs(session, params) for pane in tab.panes)
    return {"type": "pane_list", "panes": list(map(session.layout.pane_record, panes))}


async def pane_get(session: Session, params: Params) -> Json:
    return _pane_info(session, named_pane(session, params))


async def pane_focus(session: Session, params: Params) -> Json:
    session.focus(named_pane(session, params))
    return await pane_get(session, params)


async def pane_split(session: Session, params: Params) -> Json:
    params.choice("direction", "right", "down")
    beside = session.layout.pane(params.optional("target_pane_id", str))
    return _pane_info(session, await _open(session, beside.tab, params, beside))


async def pane_close(session: Session, params: Params) -> Json:
    pane = named_pane(session, params)
    _spare_group(session, pane.tab.workspace, [pane])
    session.remove(pane)
    session.events.emit("pane.closed", pane_id=pane.id, workspace_id=pane.tab.workspace.id)
    return _emit_if_closed(session, pane.tab.workspace)


async def pane_move(session: Session, params: Params) -> Json:
    """Move a pane to another tab. In another workspace it gets a new id, as in Herdr."""
    layout, pane = session.layout, named_pane(session, params)
    destination = Params(params.required("destination", dict))
    kind = destination.choice("type", "tab", "new_tab", "new_workspace")
    label, source = destination.optional("label", str), pane.tab
    if kind == "tab":
        tab = layout.tab(destination.required("tab_id", str))
    elif kind == "new_tab":
        workspace_id = destination.optional("workspace_id", str) or source.workspace.id
        tab = layout.workspace(workspace_id).new_tab(label)
    else:
        tab = layout.new_workspace(label or source.workspace.label).new_tab(None)
    previous = {
        "previous_pane_id": pane.id,
        "previous_workspace_id": source.workspace.id,
        "previous_tab_id": source.id,
    }
    layout.detach(pane)
    pane.tab = tab
    if tab.workspace is not source.workspace:
        pane.id = tab.workspace.new_pane_id()
    session.place(pane)
    moved = {**previous, "pane": layout.pane_record(pane)}
    session.events.emit("pane.moved", **moved)
    _emit_if_closed(session, source.workspace)
    outcome = {"target_layout": layout.layout_record(tab), "focused_pane_id": layout.pane(None).id}
    return {"type": "pane_move", "move_result": {"changed": True, **moved, **outcome}}


METHODS: dict[str, Method] = {
    "ping": ping,
    "session.snapshot": snapshot,
    "workspace.create": workspace_create,
    "workspace.list": workspace_list,
    "workspace.get": workspace_get,
    "workspace.close": workspace_close,
    "tab.create": tab_create,
    "tab.list": tab_list,
    "tab.get": tab_get,
    "tab.focus": tab_focus,
    "tab.rename": tab_rename,
    "tab.close": tab_close,
    "pane.list": pane_list,
    "pane.get": pane_get,
    "pane.focus": pane_focus,
    "pane.split": pane_split,
    "pane.close": pane_close,
    "pane.move": pane_move,
}
