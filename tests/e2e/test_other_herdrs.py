"""Other Herdrs and ports of it, made by switching methods off and by changing replies."""

import itertools
import json
import os
import shutil
import sys

import pytest
from websockets.exceptions import ConnectionClosedError

from tests.support.fake_herdr import LINE_TOO_LONG
from tests.support.herdr import HERDR_CONFIG, open_after_update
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


def test_a_line_that_herdr_refuses_gets_its_reason_and_no_enter(chaos, start_daemon, repo):
    pane, daemon, long = chaos.herdr.open(repo), start_daemon(), "x" * 5000
    chaos.intercept = lambda request: long in json.dumps(request) and LINE_TOO_LONG
    refused = daemon.post("/send", pane=pane.id, text=f"{long}\r")
    assert (refused.status_code, "Send shorter lines" in refused.text) == (409, True)
    socket = daemon.socket(f"/attach?pane={pane.id}")
    socket.connection.send(f"\x1b[200~{long}\x1b[201~\r".encode())
    with pytest.raises(ConnectionClosedError, match=r"1011.*Send shorter lines"):
        socket.until("never")
    assert chaos.calls("pane.send_keys") == chaos.calls("pane.send_text") == []


def test_closing_a_repos_last_pane_leaves_its_work_trees_open(
    start_herdr, start_daemon, repo, home
):
    (home / ".config/herdr/config.toml").write_text(f"{HERDR_CONFIG}[ui]\nconfirm_close = false\n")
    herdr = start_herdr()
    pane, daemon = herdr.open(repo), start_daemon()
    tree = herdr.call("worktree.create", cwd=str(repo), branch="fix")["root_pane"]["pane_id"]
    refused = daemon.post("/pane/close", pane_id=pane.id)
    assert (refused.status_code, "“exit”" in refused.text) == (409, True)
    tab = {"tab_id": pane.record["tab_id"]}
    assert daemon.post("/herdr", method="tab.close", params=tab).status_code == 409
    shell = daemon.post("/pane/new", workspace_id=pane.record["workspace_id"]).json()["pane_id"]
    assert daemon.post("/pane/close", pane_id=pane.id).is_success
    assert daemon.post("/send", pane=shell, text="exit\r").is_success
    eventually_sync(lambda: [one["pane_id"] for one in herdr.call("pane.list")["panes"]] == [tree])


def test_after_an_update_there_is_a_stream_from_the_servers_own_file_or_a_notice(
    start_herdr, start_daemon, home, monkeypatch
):
    if real := os.environ.get("HERDR_BIN"):
        monkeypatch.setenv("HERDR_BIN", str(shutil.copy(real, home / "bin/herdr")))
    pane = open_after_update(start_herdr(), home)
    socket = start_daemon().socket(f"/attach?pane={pane.id}&mirror=1")
    socket.connection.send(json.dumps({"type": "resize", "cols": 50, "rows": 20}))
    if real and sys.platform == "linux":
        socket.until(lambda frame: frame == {"type": "size", "cols": 50, "rows": 20})
    else:
        assert "herdr server stop" in socket.until("notice")["text"]
    assert (home / "bin/herdr.ran").exists()
