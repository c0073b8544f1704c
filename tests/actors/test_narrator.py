"""LayoutNarrator: each real change is told once, and the snapshot agrees."""

import pytest

from crook.actors.adapters.herdr.snapshot import parse_panes, with_every_list
from crook.actors.projectors.events.narrator import LayoutNarrator
from crook.actors.services.snapshot import merged_snapshot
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

    def herdr_shows(self, status, /, **agent_fields):
        pane = {"pane_id": "p", "terminal_id": "t", "agent": "claude", "agent_status": status}
        pane |= {"tab_id": "tab", "workspace_id": "w", "agent_session": {"value": "stale"}}
        containers = {"tabs": [{"tab_id": "tab"}], "workspaces": [{"workspace_id": "w"}]}
        agents = [pane | {"state_change_seq": 0}]
        snapshot = with_every_list({"panes": [pane], "agents": agents, **containers})
        self.rig.writers.snapshots.put("default", snapshot)
        self.rig.show_panes(*parse_panes("default", snapshot).values(), **agent_fields)

    def snapshot(self):
        """The statuses of the pane, its tab and its workspace, and the agents' records."""
        merged = merged_snapshot(self.rig.bus, {})
        statuses = {merged[array][0]["agent_status"] for array in ("panes", "tabs", "workspaces")}
        assert ("agent" in merged["panes"][0]) == bool(merged["agents"])
        return statuses, merged["agents"]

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
    assert await listener.heard() == [
        "herdr_connected",
        "herdr_resync",
        "pane_agent_detected",
        "idle",
    ]
    return listener


async def test_a_status_too_brief_for_any_task_to_run_is_told(rig, listener):
    before = rig.bus.feed.seq
    for status in ("working", "working", "blocked", "idle"):
        listener.herdr_shows(status)
    await rig.bus.projected()
    assert rig.bus.feed.seq == before + 3
    assert await listener.heard() == ["working", "blocked", "idle"]


async def test_a_brief_outage_is_told(rig, listener):
    rig.writers.snapshots.mark("default", Status.UNAVAILABLE)
    listener.herdr_shows("idle")
    assert await listener.heard() == ["herdr_disconnected", "herdr_connected", "herdr_resync"]


async def test_the_table_is_believed_over_herdr_and_a_new_seq_is_a_change(listener):
    for seq in (70, 71):
        listener.herdr_shows("done", status="blocked", seq=seq, conversation="own")
        assert await listener.heard() == ["blocked"]
    listener.herdr_shows("idle", status="blocked", seq=71, conversation="own", last_message="Hm")
    assert await listener.heard() == []
    statuses, (agent,) = listener.snapshot()
    assert (statuses, agent["state_change_seq"], agent["attention_rank"]) == ({"blocked"}, 71, 0)
    assert "agent_session" not in agent


async def test_an_agent_that_has_gone_is_not_shown_though_herdr_lists_it(rig, listener):
    rig.writers.agents.replace("p", {})
    assert await listener.heard() == ["pane_agent_detected", "unknown"]
    assert listener.snapshot() == ({"unknown"}, [])


async def test_an_agent_is_unknown_and_not_gone_while_the_observer_is_down(rig, listener):
    rig.writers.agents.owner_stopped()
    assert await listener.heard() == ["unknown"]
    statuses, agents = listener.snapshot()
    assert (statuses, len(agents)) == ({"unknown"}, 1)
    listener.herdr_shows("idle")
    assert await listener.heard() == ["idle"]


async def test_a_move_to_another_work_tree_is_told(listener):
    listener.herdr_shows("idle", directory="/shop-fix")
    assert await listener.heard() == [("/shop-fix", "")]
    assert listener.snapshot()[1][0]["foreground_cwd"] == "/shop-fix"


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
