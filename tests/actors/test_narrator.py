"""LayoutNarrator: each real change is told once."""

import pytest

from crook.actors.adapters.herdr.snapshot import parse_panes, with_every_list
from crook.actors.projectors.events.narrator import LayoutNarrator
from crook.bus import Status
from crook.bus.facts.git import Repo
from tests.support.actors import make_shell


class Listener:
    def __init__(self, rig):
        self.rig, self._events = rig, []
        rig.nursery.start_soon(self._listen)
        self.narrator = rig.start(LayoutNarrator, rig.bus)

    async def _listen(self):
        with self.rig.bus.feed.reading() as feed:
            while True:
                self._events.append(await feed.next())

    def herdr_shows(self, status):
        pane = {"pane_id": "p", "terminal_id": "t", "agent": "claude", "agent_status": status}
        snapshot = with_every_list({"panes": [pane]})
        self.rig.show_panes(*parse_panes("default", snapshot).values())
        self.rig.writers.snapshots.put("default", snapshot)

    async def heard(self):
        await self.rig.settle()
        events = list(self._events)
        self._events.clear()
        return list(map(summary, events))


def summary(event):
    if event.type == "pane_updated":
        return event.payload["pane"]["foreground_cwd"], event.payload["pane"]["branch"]
    return event.payload["agent_status"] if event.type.endswith("status_changed") else event.type


@pytest.fixture
async def listener(rig):
    listener = Listener(rig)
    await rig.settle()
    listener.herdr_shows("idle")
    rig.writers.shells.put("p", make_shell("/shop"))
    assert await listener.heard() == ["herdr_connected", "herdr_resync"]
    return listener


async def test_a_status_too_brief_for_any_task_to_run_is_told(rig, listener):
    before = rig.bus.feed.seq
    for status in ("working", "working", "blocked", "idle"):
        listener.herdr_shows(status)
    await rig.bus.projected()
    assert rig.bus.feed.seq == before + 3
    assert await listener.heard() == ["working", "blocked", "idle"]


async def test_a_brief_outage_is_told_and_what_changed_in_it_is_left_to_the_resync(rig, listener):
    rig.writers.snapshots.mark("default", Status.UNAVAILABLE)
    listener.herdr_shows("working")
    assert await listener.heard() == ["herdr_disconnected", "herdr_connected", "herdr_resync"]


async def test_cd_and_a_new_branch_are_told_and_an_edit_is_not(rig, listener):
    rig.writers.shells.put("p", make_shell("/docs"))
    assert await listener.heard() == [("/docs", "")]
    rig.writers.repos.put("/docs", Repo(root="/docs", branch="fix"))
    assert await listener.heard() == [("/docs", "fix")]
    rig.writers.repos.put("/docs", Repo(root="/docs", branch="fix", changed=1))
    assert await listener.heard() == []


async def test_a_restart_tells_of_what_changed_meanwhile_only(rig, listener):
    await rig.crash(listener.narrator)
    await rig.restart(listener.narrator)
    assert await listener.heard() == []
    await rig.crash(listener.narrator)
    listener.herdr_shows("working")
    rig.writers.shells.put("p", make_shell("/docs"))
    await rig.restart(listener.narrator)
    assert await listener.heard() == ["working", ("/docs", "")]
    await rig.crash(listener.narrator)
    rig.writers.snapshots.drop("default")
    await rig.restart(listener.narrator)
    assert await listener.heard() == ["herdr_disconnected"]
