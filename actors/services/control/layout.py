"""Opening and closing panes."""

import os
from collections.abc import Awaitable, Callable

import attrs
import trio

from crook.actors.adapters.herdr import ids
from crook.actors.adapters.herdr.client import HerdrClient, part
from crook.actors.adapters.herdr.groups import closed_along_with
from crook.actors.adapters.herdr.snapshot import text
from crook.actors.services.control.panes import PaneHandle, Panes
from crook.actors.support import events
from crook.actors.support.errors import Conflict, Invalid
from crook.actors.support.shapes import shape
from crook.actors.support.threads import in_thread
from crook.bus import Bus

PROMPT_WAIT = 8.0
POLL = 0.05  # No event says that a shell is at its prompt.


@attrs.frozen(kw_only=True)
class NewPane:
    """A pane to open beside `split_from`, or else in a new tab of `workspace_id`."""

    split_from: str = ""
    direction: str = ""
    workspace_id: str = ""
    label: str = ""
    cwd: str = ""


@shape
class PanePlace:
    """Where a pane is, in ids that name its session."""

    pane_id: str
    tab_id: str
    workspace_id: str


async def where_is(handle: PaneHandle) -> PanePlace:
    """Ask Herdr for the pane's tab and workspace."""
    record = part(await handle.call("pane.get"), "pane")
    keys = ("pane_id", "tab_id", "workspace_id")
    pane, tab, workspace = (ids.qualify(handle.pane.session, text(record, key)) for key in keys)
    return PanePlace(pane_id=pane, tab_id=tab, workspace_id=workspace)


async def check_directory(cwd: str, field: str = "cwd") -> None:
    """Raise Invalid unless `cwd` is a directory's normal, absolute path.

    Herdr would open the pane in the home directory instead, and say nothing.
    """
    if not os.path.isabs(cwd) or cwd.startswith("//") or os.path.normpath(cwd) != cwd:
        raise Invalid(
            f"{field} must be an absolute path with no . or .. or doubled or trailing slash."
        )
    with trio.move_on_after(PROMPT_WAIT):
        if await in_thread(lambda: os.path.isdir(cwd), key=cwd):
            return
    raise Invalid(f"{cwd} is not a directory.")


async def open_pane(bus: Bus, panes: Panes, new: NewPane) -> PaneHandle:
    """Open a pane, and announce it on the feed. Raises Invalid or HerdrError."""
    if not new.split_from and not new.workspace_id:
        raise Invalid("Give split_from or workspace_id.")
    if new.direction not in ("", "right", "down"):
        raise Invalid("direction must be right or down.")
    if new.cwd:
        await check_directory(new.cwd)
    session, local_id = ids.split(new.split_from or new.workspace_id)
    client = await panes.herdr.client(session)
    params = {"cwd": new.cwd} if new.cwd else {}
    if new.split_from:
        params |= {"target_pane_id": local_id, "direction": new.direction or "down"}
        record = part(await client.call("pane.split", params), "pane")
    else:
        params |= {"workspace_id": local_id} | ({"label": new.label} if new.label else {})
        record = part(await client.call("tab.create", params), "root_pane")
    handle = await panes.find(ids.qualify(session, text(record, "pane_id")))
    place = await where_is(handle)
    bus.feed.emit(
        events.PaneCreated(
            pane_id=place.pane_id, tab_id=place.tab_id, workspace_id=place.workspace_id
        )
    )
    return handle


async def check_closes_alone(client: HerdrClient, kind: str, local_id: object) -> None:
    """Raise Conflict if Herdr would close other workspaces with this "pane" or "tab"."""
    if others := await closed_along_with(client, kind, local_id):
        raise Conflict(
            f"This is its workspace's last {kind}, and Herdr would close the repo's other "
            f"workspaces with it: {', '.join(others)}. Open a new shell here first, or type "
            "“exit” in its shell, which leaves them open."
        )


async def close_pane(bus: Bus, handle: PaneHandle) -> None:
    """Close a pane and no other, and announce that on the feed. Raises Conflict or HerdrError."""
    await check_closes_alone(handle.client, "pane", handle.pane.local_id)
    await handle.call("pane.close")
    bus.feed.emit(events.PaneClosed(pane_id=handle.pane.id))


async def holds_within(seconds: float, condition: Callable[[], Awaitable[bool]]) -> bool:
    """Poll a condition, and return whether it came true in time."""
    with trio.move_on_after(seconds):
        while not await condition():  # noqa: ASYNC110
            await trio.sleep(POLL)
        return True
    return False


async def reaches_prompt(handle: PaneHandle) -> bool:
    """Wait for the pane's shell to be at its prompt, and return whether it was in time."""
    return await holds_within(PROMPT_WAIT, handle.at_prompt)
