"""What one server supports, found out by asking: older Herdrs and ports have only a subset."""

import contextlib
import re
from collections.abc import AsyncIterator

from crook.actors.adapters.herdr.client import Connection, HerdrClient, Refused, Unsupported, part
from crook.actors.support.json_objects import Json

EVENT_TYPES = [
    f"{subject}.{change}"
    for subject, changes in {
        "workspace": "created updated metadata_updated renamed moved reordered closed focused",
        "worktree": "created opened removed",
        "tab": "created closed focused renamed moved",
        "pane": "created closed updated focused moved exited agent_detected",
        "layout": "updated",
    }.items()
    for change in changes.split()
]
STATUS_EVENT = "pane.agent_status_changed"
# Without any one of these, some change to a row would go unannounced.
NEEDED = frozenset(
    {"events.subscribe", STATUS_EVENT, "workspace.closed", "tab.closed"}
    | {f"pane.{change}" for change in ("created", "closed", "moved", "exited", "agent_detected")}
)
_UNKNOWN_VARIANT = re.compile(r"unknown variant `([^`]*)`")


class Dialect:
    """Takes snapshots and subscribes with whatever one server supports.

    Keep it for one connection's life only: the next server on the socket may be another version.
    """

    def __init__(self, client: HerdrClient) -> None:
        self._client = client
        self.missing: set[str] = set()

    @property
    def announces_everything(self) -> bool:
        """Whether the server has an event for every change that matters to a row."""
        return self.missing.isdisjoint(NEEDED)

    async def snapshot(self) -> Json:
        """The session's snapshot, put together from lists if the server has no such method."""
        if "session.snapshot" not in self.missing:
            try:
                return part(await self._client.call("session.snapshot"), "snapshot")
            except Unsupported:
                self.missing.add("session.snapshot")
        pong = await self._client.call("ping")
        snapshot = {key: pong.get(key) for key in ("version", "protocol")}
        snapshot["panes"] = (await self._client.call("pane.list")).get("panes")
        for kind in ("workspace", "tab", "agent"):
            snapshot[f"{kind}s"] = []
            with contextlib.suppress(Unsupported):
                snapshot[f"{kind}s"] = (await self._client.call(f"{kind}.list")).get(f"{kind}s")
        return snapshot

    @contextlib.asynccontextmanager
    async def subscribe(self, entries: list[dict[str, str]]) -> AsyncIterator[Connection | None]:
        """Subscribe to as many of these as the server knows. Gives None if it knows none."""
        async with contextlib.AsyncExitStack() as stack:
            events = None
            while events is None and "events.subscribe" not in self.missing:
                if not (known := [entry for entry in entries if entry["type"] not in self.missing]):
                    break
                try:
                    events = await stack.enter_async_context(self._client.subscribe(known))
                except Unsupported:
                    self.missing.add("events.subscribe")
                except Refused as refusal:
                    if refusal.code != "invalid_request":
                        raise
                    self.missing |= await self._unknown_among(known, str(refusal))
            yield events

    async def _unknown_among(self, entries: list[dict[str, str]], refusal_text: str) -> set[str]:
        """Find which event types the server refused, by trying each if need be.

        One unknown type fails the whole request. Herdr names it; other servers may not.
        """
        types = {entry["type"] for entry in entries}
        if named := types.intersection(_UNKNOWN_VARIANT.findall(refusal_text)):
            return named
        unknown = set()
        for entry in {entry["type"]: entry for entry in entries}.values():
            try:
                async with self._client.subscribe([entry]):
                    pass
            except Refused:
                unknown.add(entry["type"])
        return unknown or types
