"""Starting and restarting the stand-in agent."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

from crook.ops.demo import agent
from tests.support.daemon import TOKEN
from tests.support.waiting import eventually_sync, text_in


def test_a_start_outlives_its_request(chaos, start_daemon, home):
    pane, daemon = chaos.herdr.open(home), start_daemon()
    body = json.dumps({"kind": "claude", "pane_id": pane.id, "prompt": "hello"})
    head = f"POST /agent/start?token={TOKEN} HTTP/1.1\r\nHost: box\r\nContent-Length: {len(body)}"
    with socket.create_connection(daemon.address) as phone:
        phone.sendall(f"{head}\r\n\r\n{body}".encode())
        eventually_sync(lambda: chaos.calls("pane.send_input"))
    assert eventually_sync(pane.heard) == ["hello"]


def test_an_agent_that_exits_at_once_is_reported_and_can_be_tried_again(herdr, daemon, home):
    pane = herdr.open(home)

    def start():
        return daemon.post("/agent/start", kind="claude", pane_id=pane.id)

    (home / "bin/claude").write_text("#!/bin/sh\nexit 1\n")
    failed = start()
    assert (failed.status_code, "it exited" in failed.text) == (502, True)
    agent.install(home / "bin")
    assert start().status_code == 200


def test_an_agent_starts_in_an_idle_shell_despite_a_half_typed_command(herdr, daemon, repo):
    pane = herdr.open(repo)
    offer = daemon.json("/agents/available")
    assert "codex" in offer["known_kinds"]
    assert {
        "kind": "claude",
        "path": f"{repo.parent}/bin/claude",
        "state_reporting": True,
    } in offer["agents"]
    pane.call("pane.send_text", text="touch ")
    assert daemon.post("/agent/start", kind="claude", pane_id=pane.id, prompt="hello").json() == {
        "pane_id": pane.id,
        "tab_id": "w1:t1",
        "workspace_id": "w1",
        "kind": "claude",
        "name": "claude-w1-p1",
        "created_pane": False,
        "prompt_sent": True,
        "prompt_acknowledged": True,
        "prompt_waiting": False,
    }
    assert eventually_sync(pane.heard) == ["hello"]
    assert not (repo / "claude").exists()
    assert daemon.post("/agent/start", kind="claude", pane_id=pane.id).status_code == 409
    twin = daemon.post("/agent/start", kind="claude", split_from=pane.id, name="claude-w1-p1")
    assert (twin.status_code, len(herdr.call("pane.list")["panes"])) == (409, 1)


def test_a_bad_start_is_refused_before_any_pane_opens(herdr, daemon, repo):
    pane = herdr.open(repo)
    pane.run("cat")
    eventually_sync(lambda: not pane.at_prompt())
    beside = {"kind": "claude", "split_from": pane.id}
    for status, body in [
        (400, {"kind": "claude"}),
        (400, beside | {"pane_id": pane.id}),
        (400, beside | {"kind": "nonsense"}),
        (400, beside | {"name": "Bad Name"}),
        (400, beside | {"direction": "up"}),
        *(
            (400, beside | {"cwd": cwd})
            for cwd in ("shop", f"{repo}/", f"{repo}/../shop", "/no/such")
        ),
        (404, beside | {"split_from": "w9:p9"}),
        (409, beside | {"kind": "maki"}),
        (409, {"kind": "claude", "pane_id": pane.id}),
    ]:
        assert daemon.post("/agent/start", **body).status_code == status, body
    assert daemon.get("/agent/start").status_code == 405
    assert len(herdr.call("pane.list")["panes"]) == 1


def test_starts_that_race_start_one_agent(herdr, daemon, repo):
    pane = herdr.open(repo)

    def start(_):
        return daemon.post("/agent/start", kind="claude", pane_id=pane.id).status_code

    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(start, range(3))) == [200, 409, 409]
    assert pane.heard() == []


def test_a_restart_neither_doubles_an_aliases_flags_nor_loses_a_wrapper(herdr, daemon, repo):
    pane = herdr.open(repo)
    pane.run("alias claude='claude --verbose'")
    pane.run("claude --model 'a b' deploy")
    pane.wait_for_agent()
    assert daemon.post("/agent/restart", pane_id=pane.id).status_code == 200
    assert pane.job().cmdline()[-4:] == [
        f"{repo.parent}/bin/claude",
        "--verbose",
        "--model",
        "a b",
    ]

    assert daemon.post("/agent/stop", pane_id=pane.id).status_code == 200
    pane.run("sh -c 'claude --verbose; true'")
    pane.wait_for_agent()
    job = pane.job()
    refused = daemon.post("/agent/restart", pane_id=pane.id)
    assert (refused.status_code, "through sh" in refused.text) == (409, True)
    assert job.children()


def test_a_restart_types_nothing_at_the_shells_next_command(herdr, daemon, repo):
    pane = herdr.open(repo)
    pane.run("claude; tee out")
    pane.wait_for_agent()
    refused = daemon.post("/agent/restart", pane_id=pane.id)
    assert (refused.status_code, "has stopped" in refused.text) == (409, True)
    pane.wait_for_job("tee")
    pane.run("from the desk")
    assert text_in(repo / "out") == "from the desk\n"
    pane.interrupt()
    eventually_sync(pane.at_prompt)
    assert daemon.post("/agent/start", kind="claude", pane_id=pane.id).status_code == 200
