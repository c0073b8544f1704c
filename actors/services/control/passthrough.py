"""The Herdr methods that clients may call as they are, with session-qualified ids."""

import contextlib

from crook.actors.adapters.herdr import ids
from crook.actors.adapters.herdr.client import REPLY_DEADLINE, HerdrClient, Unsupported, part
from crook.actors.services.control.layout import check_closes_alone
from crook.actors.support.errors import Invalid
from crook.actors.support.json_objects import Json

ALLOWED = frozenset(
    {"session.snapshot", "workspace.list", "workspace.get", "worktree.list", "tab.list", "tab.get"}
    | {"pane.list", "pane.get", "agent.list", "agent.get"}
    | {"worktree.create", "worktree.open", "worktree.remove"}
    | {"workspace.create", "tab.create", "tab.close", "tab.focus", "tab.rename"}
    | {"pane.split", "pane.close", "pane.focus", "agent.focus"}
)
SLOW_DEADLINE = 60.0  # Making a work tree checks files out.


def localise(params: Json, session: str) -> tuple[str, Json]:
    """The session that the call is for, and its parameters in that session's own ids."""
    sessions = {session} if session else set()

    def strip(qualified: str) -> str:
        named, local_id = ids.split(qualified)
        if local_id != qualified or not session:  # A bare id goes with an explicit session.
            sessions.add(named)
        return local_id

    local = ids.map_ids(params, strip, ids.ID_KEYS | {"target"})
    if len(sessions) > 1:
        raise Invalid(f"One call cannot name several sessions: {', '.join(sorted(sessions))}.")
    return next(iter(sessions), ids.DEFAULT_SESSION), local


async def call(client: HerdrClient, method: str, params: Json) -> Json:
    """Call an allowed method, to the same effect on any Herdr. Raises Conflict or HerdrError."""
    subject, _, verb = method.partition(".")
    if verb == "close":
        await check_closes_alone(client, subject, params.get(f"{subject}_id"))
    within = SLOW_DEADLINE if subject == "worktree" else REPLY_DEADLINE
    result = await client.call(method, params, within=within)
    if method == "agent.focus":  # From 0.9 each UI has its own view, which this may not move.
        with contextlib.suppress(Unsupported):
            await client.call("pane.focus", {"pane_id": part(result, "agent").get("pane_id")})
    return result
