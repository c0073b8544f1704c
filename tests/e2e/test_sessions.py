"""Following Herdr: sessions that come and go, and events that cannot be trusted."""

import contextlib
import os
import re

import pytest
import trio

from crook.actors.adapters.herdr.client import HerdrClient, Refused
from tests.support import schema
from tests.support.herdr import Pane


def test_an_absent_herdr_is_routine_and_later_sessions_are_found(start_herdr, start_daemon, repo):
    daemon = start_daemon()
    watcher = daemon.watch()
    assert watcher.sessions == {"default": "down"}
    assert daemon.get("/suggestions", pane="w1:p1").status_code == 502
    assert daemon.get("/suggestions", pane="lab/w1:p1").status_code == 404

    first, second = start_herdr().open(repo), start_herdr("lab").open(repo.parent)
    assert second.id == f"lab/{first.id}"
    watcher.kinds(first, "shell_idle")
    watcher.kinds(second)
    assert watcher.sessions == {"default": "live", "lab": "live"}
    assert daemon.log().count("waiting for Herdr") <= 2

    second.run("cd shop")
    assert watcher.kinds(second, "shell_idle")[0]["params"]["pane"] == second.id
    second.server.stop()
    watcher.until(lambda: watcher.sessions["lab"] == "down" and not watcher.rows.get(second.id))
    assert daemon.get("/suggestions", pane=second.id).status_code == 502
    assert len(daemon.row(first)) == 1


def test_a_socket_named_by_the_environment_is_followed(start_herdr, start_daemon, repo, home):
    (home / "odd").mkdir()
    daemon = start_daemon(env={"HERDR_SOCKET_PATH": str(home / "odd/place.sock")})
    pane = start_herdr(socket_path=home / "odd/place.sock").open(repo)
    daemon.watch().kinds(pane, "shell_idle")


def test_a_pane_made_a_moment_ago_is_already_known(herdr, daemon, repo):
    for _ in range(5):
        pane = Pane(herdr, herdr.call("workspace.create", cwd=str(repo))["root_pane"])
        assert daemon.get("/suggestions", pane=pane.id).status_code == 200


def test_closes_and_moves_are_seen_whatever_the_events_say(chaos, start_daemon, repo):
    herdr = chaos.herdr
    chaos.replay = chaos.reorder = True
    chaos.loss = chaos.stalls = 0.5
    daemon = start_daemon()
    watcher = daemon.watch()
    panes = [herdr.open(repo) for _ in range(5)]
    split = Pane(
        herdr, herdr.call("pane.split", target_pane_id=panes[0].id, direction="down")["pane"]
    )
    for pane in (*panes, split):
        watcher.kinds(pane, "shell_idle")

    herdr.call("workspace.close", workspace_id=split.record["workspace_id"])
    herdr.call("tab.close", tab_id=panes[1].record["tab_id"])
    panes[2].run("exit")
    panes[3].serve()
    destination = {"type": "new_tab", "workspace_id": panes[4].record["workspace_id"]}
    moved = Pane(herdr, panes[3].call("pane.move", destination=destination)["move_result"]["pane"])
    watcher.kinds(moved, "dev_server_local")
    watcher.until(lambda: watcher.rows.keys() == {moved.id, panes[4].id})

    chaos.loss = 0
    chaos.inject(b'{"id":"","error":{"code":"events_lost","message":"overflow"}}\n')
    (repo / "new.txt").touch()
    panes[4].start_agent()
    watcher.kinds(panes[4], "git_dirty")
    assert watcher.rows.keys() == {moved.id, panes[4].id}
    assert "session" not in [frame["type"] for frame in watcher.frames]


def test_a_restart_that_reuses_an_id_brings_nothing_of_the_old_pane(herdr, daemon, repo):
    old, watcher = herdr.open(repo), daemon.watch()
    old.serve()
    watcher.kinds(old, "dev_server_local")
    herdr.kill()
    watcher.until(lambda: watcher.sessions["default"] == "down")
    watcher.kinds(old)

    herdr.start()
    for workspace in herdr.call("workspace.list")["workspaces"]:  # Herdr may restore its layout.
        herdr.call("workspace.close", workspace_id=workspace["workspace_id"])
    watcher.kinds(herdr.open(repo), "shell_idle")


def test_a_pane_with_no_shell_pid_has_git_chips_and_holds_up_no_request(chaos, start_daemon, repo):
    chaos.rewrite = lambda reply: re.sub(rb'"shell_pid": ?\d+', b'"shell_pid":null', reply)
    (repo / "new.txt").touch()
    pane, daemon = chaos.herdr.open(repo).start_agent(), start_daemon()
    daemon.watch().kinds(pane, "git_dirty")
    assert daemon.json("/suggestions/all")["panes"] == {pane.id: daemon.row(pane)}
    # A request waits only for the inputs that a row lists as loading.
    rows = [fact for fact in daemon.json("/admin/facts")["facts"] if fact["table"] == "rows"]
    assert [row["value"]["loading"] for row in rows] == [[]]


@schema.needs_schema
@pytest.mark.skipif(bool(os.environ.get("HERDR_BIN")), reason="only the built-in host records")
@pytest.mark.parametrize(
    ("params", "fault"), [({"labl": "a"}, "has no {'labl'}"), ({"label": 1}, "is no request")]
)
def test_a_request_that_herdrs_schema_lacks_fails_any_test_as_its_host_stops(
    herdr, monkeypatch, params, fault
):
    with contextlib.suppress(Refused):
        trio.run(HerdrClient(herdr.socket_path).call, "workspace.create", params)
    for path in schema.herdr_schemas():
        monkeypatch.setenv("HERDR_SCHEMA", path)
        with pytest.raises(AssertionError, match=f"{fault} .. {re.escape(path)}"):
            herdr.stop()
    herdr.recording.unlink()
