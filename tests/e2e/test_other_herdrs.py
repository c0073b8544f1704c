"""Older Herdrs and ports of it, made by switching methods and event types off."""

import itertools

import pytest

from tests.support.waiting import eventually_sync

NEWER_EVENTS = {"pane.updated", "layout.updated", "workspace.reordered"}


@pytest.mark.parametrize(
    "missing",
    [
        {"session.snapshot", *NEWER_EVENTS},
        {"events.subscribe"},
        {"pane.agent_status_changed", "pane.closed"},
        {"session.snapshot", "events.subscribe", "agent.list", "tab.list", "pane.process_info"},
    ],
    ids=["0.7.0", "no-events", "fewer-events", "bare"],
)
def test_chips_keep_working(chaos, start_daemon, repo, missing):
    chaos.missing = missing
    watcher = start_daemon(env={"CROOK_BACKEND": "auto"}).watch()
    pane = chaos.herdr.open(repo)
    pane.run(f"HERDR_SOCKET_PATH={chaos.server_address} exec $SHELL")  # As if there were no proxy.
    watcher.kinds(pane, "shell_idle")
    pane.serve()
    watcher.kinds(pane, "dev_server_local")
    pane.interrupt()
    watcher.kinds(pane, "shell_idle")
    (repo / "new.txt").touch()
    pane.start_agent()
    watcher.kinds(pane, "git_dirty")
    pane.call("pane.close")
    watcher.until(lambda: not watcher.rows)


def test_a_route_that_cannot_be_served_names_the_missing_method(chaos, start_daemon, repo):
    chaos.missing = {"pane.split"}
    refused = start_daemon().post("/pane/new", split_from=chaos.herdr.open(repo).id)
    assert (refused.status_code, refused.text) == (502, "This Herdr has no method pane.split.\n")


def test_an_agent_starts_unnamed_where_herdr_cannot_name_one(chaos, start_daemon, repo):
    chaos.missing = {"agent.start", "agent.rename"}
    pane, daemon = chaos.herdr.open(repo), start_daemon()
    started = daemon.post("/agent/start", kind="claude", pane_id=pane.id, prompt="hello").json()
    assert (started["name"], eventually_sync(pane.heard)) == ("", ["hello"])


def test_the_sidebar_mirrors_the_top_chip_without_feeding_on_its_own_events(
    chaos, start_daemon, repo
):
    pane, daemon = chaos.herdr.open(repo), start_daemon(config="[chips]\nsidebar = true")

    def token():
        return pane.call("pane.get")["pane"].get("tokens", {}).get("chip")

    daemon.watch()
    eventually_sync(lambda: token() == "Start an agent: idle shell in shop")
    port = pane.serve()
    eventually_sync(lambda: token() == f"serving :{port}")
    daemon.stop()
    eventually_sync(lambda: token() is None)
    reported = [call["params"]["tokens"] for call in chaos.calls("pane.report_metadata")]
    assert all(earlier != later for earlier, later in itertools.pairwise(reported))
