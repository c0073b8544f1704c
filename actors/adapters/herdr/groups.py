"""Herdr's groups: a repo's own workspace, and those of its work trees.

Closing the last pane or tab of a repo's own workspace closes its whole group, with every agent in
it. Herdr asks first only if `ui.confirm_close` is on, and 0.9's `close_group` guards only
`workspace.close`, which crook never calls.
"""

from crook.actors.adapters.herdr.client import HerdrClient, Unsupported, part
from crook.actors.adapters.herdr.snapshot import records, text
from crook.actors.support.json_objects import Json


async def closed_along_with(client: HerdrClient, kind: str, local_id: object) -> list[str]:
    """The labels of the other workspaces that would close with a "pane" or a "tab".

    Raises HerdrError.
    """
    try:
        workspaces = records(await client.call("workspace.list"), "workspaces")
    except Unsupported:
        return []
    heads = [one for one in workspaces if one.get(f"{kind}_count") == 1 and _led(one, workspaces)]
    if not heads:
        return []
    home = part(await client.call(f"{kind}.get", {f"{kind}_id": local_id}), kind).get(
        "workspace_id"
    )
    return [
        text(member, "label")
        for head in heads
        if head.get("workspace_id") == home
        for member in _led(head, workspaces)
    ]


def _led(head: Json, workspaces: list[Json]) -> list[Json]:
    """The rest of the group that a workspace heads. Empty if it heads none."""
    own = checkout_of(head)
    if not own or own.get("is_linked_worktree"):
        return []
    others = (one for one in workspaces if one is not head)
    return [one for one in others if text(checkout_of(one), "repo_key") == own.get("repo_key")]


def checkout_of(workspace: Json) -> Json:
    """The record of the work tree that a workspace stands for. Empty if none."""
    return checkout if isinstance(checkout := workspace.get("worktree"), dict) else {}
