from tests.support.repos import git
from tests.support.waiting import eventually_sync


def test_sessions_are_merged_with_qualified_ids_branches_and_ranks(
    herdr, start_herdr, daemon, repo
):
    idle = herdr.open(repo.parent).start_agent()
    blocked = start_herdr("lab").open(repo).start_agent()
    blocked.block_agent()
    eventually_sync(lambda: daemon.json("/agent-state", pane=blocked.id).get("blocked"))
    body = daemon.json("/snapshot")
    snapshot = body["result"]["snapshot"]
    assert (body["id"], snapshot["sessions"]) == ("gothalo:snapshot", ["default", "lab"])
    keys = ("pane_id", "session", "branch", "attention_rank")
    assert [tuple(agent[key] for key in keys) for agent in snapshot["agents"]] == [
        (blocked.id, "lab", "main", 0),
        (idle.id, "default", "", 3),
    ]
    assert sorted(agent["recency_rank"] for agent in snapshot["agents"]) == [0, 1]
    assert snapshot["workspaces"][1]["active_tab_id"] == "lab/w1:t1"
    assert snapshot["focused_pane_id"] == idle.id


def test_with_no_session_the_snapshot_is_502(start_daemon):
    assert start_daemon().get("/snapshot").status_code == 502


def test_events_are_told_once_in_unbroken_order_however_herdr_tells_them(chaos, start_daemon, repo):
    chaos.replay = chaos.reorder = True
    daemon = start_daemon()
    events = daemon.socket("/events")
    assert events.next()["snapshot"]["id"] == "gothalo:snapshot"
    pane = chaos.herdr.open(repo)
    assert events.until("pane_created")["payload"]["session"] == "default"
    chaos.inject(b'{"error":{"code":"events_lost"}}\n')  # The new subscription gets a replay.
    pane.start_agent().block_agent()
    status = events.until(lambda frame: frame["payload"].get("agent_status") == "blocked")
    assert (status["source"], status["type"]) == ("herdr", "pane_agent_status_changed")
    git(repo, "switch", "--quiet", "--create", "other")
    events.until(lambda frame: frame["payload"].get("pane", {}).get("branch") == "other")
    daemon.pair()
    assert events.until("device_paired")["source"] == "gothalo"
    chaos.herdr.call("workspace.close", workspace_id=pane.record["workspace_id"])
    events.until("workspace_closed")
    chaos.inject(b"")
    events.until("herdr_resync")

    types = [frame["type"] for frame in events.frames]
    for once in ("pane_created", "pane_closed", "tab_closed", "herdr_disconnected"):
        assert types.count(once) == 1
    first = events.frames[0]["seq"]
    assert [frame["seq"] for frame in events.frames] == list(range(first, first + len(types)))
