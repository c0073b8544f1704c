"""Keeps Herdr's workspaces right while a work tree's panes are closed one by one.

Herdr's own `worktree.remove` will not do. It deletes the folder while the panes still run in it,
and then closes one whole workspace, wherever its panes are by now.
"""

import contextlib
from collections.abc import Sequence

from crook.actors.adapters.git.reader import printable
from crook.actors.adapters.herdr import ids
from crook.actors.adapters.herdr.client import HerdrError, part
from crook.actors.adapters.herdr.groups import checkout_of
from crook.actors.adapters.herdr.snapshot import text
from crook.actors.services.cleanup.occupancy import Occupancy
from crook.actors.services.herdr import HerdrSessions
from crook.actors.support.json_objects import Json
from crook.bus import Bus
from crook.bus.facts.herdr import Pane


def _checkout_of(bus: Bus, pane: Pane) -> Json:
    """Herdr's record of the work tree that the pane's workspace stands for. Empty if none."""
    records = (bus.snapshots.get(pane.session) or {}).get("workspaces", ())
    return next((checkout_of(w) for w in records if w.get("workspace_id") == pane.workspace), {})


async def spare_parents(bus: Bus, herdr: HerdrSessions, occupancy: Occupancy) -> None:
    """Open a shell in each repo's own workspace that would lose its last pane. Raises HerdrError.

    With that workspace, Herdr would close those of all the repo's other work trees.
    """
    surviving = {pane.workspace for pane in occupancy.neighbours}
    for workspace, pane in {pane.workspace: pane for pane in occupancy.panes}.items():
        checkout = _checkout_of(bus, pane)
        if checkout and not checkout.get("is_linked_worktree") and workspace not in surviving:
            place = {
                "workspace_id": ids.split(workspace)[1],
                "cwd": text(checkout, "checkout_path"),
            }
            await (await herdr.client(pane.session)).call("tab.create", place)


async def rehouse(bus: Bus, herdr: HerdrSessions, panes: Sequence[Pane], root: str) -> None:
    """Move these panes out of any workspace that stands for a tree that has gone, which ends it.

    Herdr would go on listing that as the work tree, and reuse it for a new one in the same folder.
    A pane that cannot be moved stays where it is.
    """
    homes: dict[str, str] = {}  # The new workspace for each old one.
    for pane in [
        p for p in panes if printable(text(_checkout_of(bus, p), "checkout_path")) == root
    ]:
        home = homes.get(pane.workspace)
        to = {"type": "new_tab", "workspace_id": home} if home else {"type": "new_workspace"}
        with contextlib.suppress(HerdrError):
            client = await herdr.client(pane.session)
            reply = await client.call("pane.move", {"pane_id": pane.local_id, "destination": to})
            homes[pane.workspace] = text(part(part(reply, "move_result"), "pane"), "workspace_id")
