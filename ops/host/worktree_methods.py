"""The methods that list, create, open and remove git work trees.

A workspace that one of them has opened or used is a member of its repo's group: the parent, which
is in the main checkout, and one workspace for each linked checkout.
"""

import contextlib
import os
import secrets
from collections.abc import Callable, Iterator
from typing import TypeVar

import attrs

from crook.actors.adapters.herdr.client import Refused
from crook.actors.adapters.herdr.worktrees import trees_directory
from crook.actors.support.json_objects import Json
from crook.actors.support.threads import DiskTimeout, in_thread
from crook.ops.host import checkouts
from crook.ops.host.checkouts import Checkout, Entry, find_checkout
from crook.ops.host.layout import Membership, Workspace
from crook.ops.host.layout_methods import Method
from crook.ops.host.params import Params
from crook.ops.host.session import Session
from crook.ops.host.terminal import cwd_of

T = TypeVar("T")


async def _from_disk(read: Callable[[], T]) -> T:
    try:
        return await in_thread(read)
    except DiskTimeout as error:
        raise Refused("worktree_list_failed", str(error)) from None


async def _absolute(path: str) -> str:
    if "\0" in path or not os.path.isabs(path := os.path.expanduser(path)):
        raise Refused("invalid_request", "worktree path must be absolute")
    return await _from_disk(lambda: os.path.realpath(path))


async def _checkout_of(workspace: Workspace) -> Checkout | None:
    """The checkout that a workspace is a member for, or else the one that its first pane is in."""
    if workspace.membership:
        return workspace.membership.own
    cwd = cwd_of(workspace.tabs[0].panes[0].terminal.pid) if workspace.tabs else None
    return await _from_disk(lambda: find_checkout(cwd)) if cwd else None


async def _open_workspaces(session: Session) -> dict[str, Workspace]:
    """The first workspace in each checkout, by the checkout's path."""
    found = [(await _checkout_of(one), one) for one in list(session.layout.workspaces)]
    return {checkout.path: one for checkout, one in reversed(found) if checkout and one.tabs}


async def _source(session: Session, params: Params) -> tuple[Checkout, Workspace | None]:
    """The checkout that a request names, and the workspace if it names it by one."""
    workspace_id, cwd = params.optional("workspace_id", str), params.optional("cwd", str)
    if workspace_id is not None and cwd is not None:
        raise Refused("invalid_request", "give workspace_id or cwd, not both")
    if cwd is not None:
        path = await _absolute(cwd)
        checkout, workspace = await _from_disk(lambda: find_checkout(path)), None
    elif workspace_id is None and session.layout.focused is None:
        raise Refused("invalid_request", "give workspace_id or cwd, since no workspace is active")
    else:
        workspace = session.layout.workspace(workspace_id)
        checkout = await _checkout_of(workspace)
    if checkout is None:
        raise Refused("not_git_worktree", "that is not inside a git work tree")
    return checkout, workspace


async def _main_source(session: Session, params: Params) -> tuple[Checkout, Workspace | None]:
    checkout, workspace = await _source(session, params)
    if checkout.is_linked:
        raise Refused("linked_worktree_source", "start from the repo's main checkout")
    return checkout, workspace


@contextlib.contextmanager
def _sole_operation(session: Session, path: str) -> Iterator[None]:
    if path in session.changing_checkouts:
        raise Refused("worktree_operation_in_progress", "this checkout is being changed")
    session.changing_checkouts.add(path)
    try:
        yield
    finally:
        session.changing_checkouts.remove(path)


async def _join(
    session: Session, workspace: Workspace | None, membership: Membership, label: str | None = None
) -> Workspace:
    """Make a workspace a member, or with none, open one as that member."""
    if workspace is None or not workspace.tabs:
        workspace = session.layout.new_workspace(label or os.path.basename(membership.own.path))
        workspace.membership = membership
        await session.open_pane(workspace.new_tab(None), membership.own.path, {})
        return workspace
    if workspace.membership != membership:
        workspace.membership = membership
        record = session.layout.workspace_record(workspace)
        session.events.emit("workspace.updated", workspace=record)
    if label:
        workspace.label = label
        session.events.emit("workspace.renamed", workspace_id=workspace.id, label=label)
    return workspace


async def _show(
    session: Session, main: Checkout, parent: Workspace | None, entry: Entry, params: Params
) -> tuple[Json, bool]:
    """Give a checkout and its parent a workspace each. Returns the records, and if it had one."""
    layout = session.layout
    async with session.opening_checkouts:  # Else two requests would each open a parent.
        opened = await _open_workspaces(session)
        was_open = entry.path in opened
        opened[main.path] = await _join(
            session, parent or opened.get(main.path), Membership(main, main)
        )
        own = attrs.evolve(main, path=entry.path, is_linked=entry.path != main.path)
        label = params.optional("label", str)
        workspace = await _join(session, opened.get(own.path), Membership(main, own), label)
    if (tab := workspace.active) is None:
        raise Refused("worktree_open_failed", "the workspace closed as it was opened")
    if params.optional("focus", bool):
        session.focus(tab.active or tab.panes[0])
    records = {
        "workspace": layout.workspace_record(workspace),
        "tab": layout.tab_record(tab),
        "root_pane": layout.pane_record(tab.panes[0]),
        "worktree": entry.record(main, workspace.id),
    }
    return records, was_open


async def worktree_list(session: Session, params: Params) -> Json:
    main, parent = await _source(session, params)
    entries = await checkouts.list_entries(main.repo_key)
    if main.is_linked:
        first = await _from_disk(lambda: find_checkout(entries[0].path))
        main, parent = first or main, None
    ids = {path: workspace.id for path, workspace in (await _open_workspaces(session)).items()}
    source = {
        "repo_key": main.repo_key,
        "repo_name": main.repo_name,
        "repo_root": main.path,
        "source_checkout_path": main.path,
    }
    if parent_id := parent.id if parent else ids.get(main.path):
        source["source_workspace_id"] = parent_id
    worktrees = [entry.record(main, ids.get(entry.path)) for entry in entries]
    return {"type": "worktree_list", "source": source, "worktrees": worktrees}


async def create(session: Session, params: Params) -> Json:
    """Add a checkout and open it. It goes on if the client leaves."""
    branch, base = params.optional("branch", str), params.optional("base", str) or "HEAD"
    branch = f"worktree/{secrets.token_hex(4)}" if branch is None else branch.strip()
    if not branch:
        raise Refused("invalid_request", "branch is required")
    main, parent = await _main_source(session, params)
    if (path := params.optional("path", str)) is None:
        directory = await _from_disk(trees_directory)
        path = os.path.join(directory, main.repo_name, checkouts.folder_name(branch))
    path = await _absolute(path)
    with _sole_operation(session, path):
        await checkouts.add(main, path, branch, base)
    records, _ = await _show(session, main, parent, Entry(path=path, branch=branch), params)
    session.events.emit(
        "worktree.created", workspace=records["workspace"], worktree=records["worktree"]
    )
    return {"type": "worktree_created", **records}


async def worktree_open(session: Session, params: Params) -> Json:
    path, branch = params.optional("path", str), params.optional("branch", str)
    if (path is None) == (branch is None):
        raise Refused("invalid_request", "exactly one of path or branch is required")
    main, parent = await _main_source(session, params)
    path = None if path is None else await _absolute(path)
    found = [
        entry
        for entry in await checkouts.list_entries(main.path)
        if (entry.path == path if path else entry.branch == branch)
        and not (entry.is_bare or entry.is_prunable)
    ]
    if not found:
        raise Refused("worktree_not_found", "there is no such worktree to open")
    if len(found) > 1:
        raise Refused("ambiguous_worktree_branch", "several worktrees have that branch")
    records, was_open = await _show(session, main, parent, found[0], params)
    told = {"workspace": records["workspace"], "worktree": records["worktree"]}
    session.events.emit("worktree.opened", **told, already_open=was_open)
    return {"type": "worktree_opened", **records, "already_open": was_open}


async def remove(session: Session, params: Params) -> Json:
    """Delete a member's linked checkout, close its workspace, and focus the parent."""
    layout, force = session.layout, bool(params.optional("force", bool))
    workspace = layout.workspace(params.required("workspace_id", str))
    if workspace.membership is None or not workspace.membership.own.is_linked:
        raise Refused("not_linked_worktree", "the workspace was not opened as a linked worktree")
    main, path = workspace.membership.main, workspace.membership.own.path
    record = layout.workspace_record(workspace)
    with _sole_operation(session, path):
        entries = await checkouts.list_entries(main.path)
        await checkouts.remove(main, path, force=force)
    entry = next((entry for entry in entries if entry.path == path), Entry(path=path))
    if workspace.tabs:
        for pane in workspace.panes():
            session.remove(pane)
        session.events.emit("workspace.closed", workspace_id=workspace.id, workspace=record)
        for parent in layout.workspaces:
            if parent.membership == Membership(main, main) and parent.active:
                session.focus(parent.active.active or parent.active.panes[0])
                break
    outcome = {"workspace_id": workspace.id, "forced": force}
    session.events.emit(
        "worktree.removed", **outcome, workspace=record, worktree=entry.record(main, None)
    )
    return {"type": "worktree_removed", **outcome, "path": path}


METHODS: dict[str, Method] = {
    "worktree.list": worktree_list,
    "worktree.create": create,
    "worktree.open": worktree_open,
    "worktree.remove": remove,
}
