import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor

from crook.ops.demo import agent
from tests.support.daemon import TOKEN
from tests.support.waiting import eventually_sync


def test_send_types_into_a_shell(herdr, daemon, home):
    pane = herdr.open(home)
    assert daemon.post("/send", pane=pane.id, text="echo $((6*7)); cat\r\n\r").json() == {
        "ok": True
    }
    eventually_sync(lambda: "\n42\n" in pane.screen() and not pane.at_prompt())
    daemon.post("/send", pane=pane.id, text="ignored", key="ctrl+c")
    eventually_sync(pane.at_prompt)
    assert "ignored" not in pane.screen()
    for status, body in [
        (400, {"pane": pane.id}),
        (400, {"pane": pane.id, "key": "nonsense"}),
        (400, {"pane": pane.id, "text": "x" * 200_000}),
        (404, {"pane": "nowhere/w1:p1", "text": "x"}),
        (502, {"pane": "w9:p9", "text": "x"}),
    ]:
        assert daemon.post("/send", **body).status_code == status


def test_concurrent_sends_never_merge_and_text_stays_in_its_paste(herdr, daemon, home):
    pane = herdr.open(home).start_agent()
    texts = {
        f"message {n}\x1b[20\x1b[201~1~\r\x03line two": f"message {n}[201~\nline two"
        for n in range(6)
    }

    def send(numbered):
        number, text = numbered
        return daemon.post(
            ("/send", "/prompt")[number % 2], pane=pane.id, text=f"{text}\r"
        ).status_code

    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(send, enumerate(texts))) == {200}
    eventually_sync(lambda: len(pane.heard()) >= 6)
    assert sorted(pane.heard()) == sorted(texts.values())


def test_a_prompt_never_answers_a_dialog_or_reaches_a_shell(herdr, daemon, home):
    pane = herdr.open(home)
    assert daemon.post("/prompt", pane=pane.id, text="touch ran").status_code == 409
    pane.start_agent().block_agent()
    refused = daemon.post("/prompt", pane=pane.id, text="1")
    assert (refused.status_code, "waiting for an answer" in refused.text) == (409, True)
    daemon.post("/send", pane=pane.id, text="2")
    assert eventually_sync(lambda: pane.heard("answer")) == ["2"]
    assert not (home / "ran").exists()


def test_a_prompt_never_reaches_a_nested_shell_whose_agent_has_left(herdr, daemon, home):
    pane = herdr.open(home)
    pane.nest_shell()
    pane.pose_as("claude")  # Herdr goes on listing it there for many seconds.
    assert daemon.post("/prompt", pane=pane.id, text="touch ran").status_code == 409
    assert "touch" not in pane.screen()


def test_a_prompt_is_refused_at_what_the_status_does_not_show(chaos, start_daemon, home):
    pane, daemon = chaos.herdr.open(home).start_agent(), start_daemon()
    chaos.rewrite = lambda reply: re.sub(rb'(skip_state_update": ?)false', rb"\1true", reply)
    assert "menu open" in daemon.post("/prompt", pane=pane.id, text="hello").text
    pane.block_agent()
    chaos.rewrite = lambda reply: re.sub(rb'(agent_status": ?)"blocked"', rb'\1"working"', reply)
    assert "waiting for an answer" in daemon.post("/prompt", pane=pane.id, text="hello").text
    assert chaos.calls("pane.send_input") == []


def test_a_prompt_is_refused_at_a_dialog_that_herdr_has_no_rule_for(herdr, daemon, home):
    pane = herdr.open(home)
    pane.run("clear; echo 'Not answered yet, esc to' decline; cat")
    eventually_sync(lambda: pane.screen().rstrip().endswith("to decline") and not pane.at_prompt())
    pane.pose_as("claude")
    refused = daemon.post("/prompt", pane=pane.id, text="hello")
    assert (refused.status_code, "menu open" in refused.text) == (409, True)


def test_a_prompt_waits_to_learn_whether_a_new_agent_opened_with_a_dialog(
    chaos, start_daemon, home
):
    pane, daemon = chaos.herdr.open(home), start_daemon()
    pane.run("cat")
    eventually_sync(lambda: not pane.at_prompt())
    pane.pose_as("claude", "unknown")
    with ThreadPoolExecutor() as pool:
        sent = pool.submit(daemon.post, "/prompt", pane=pane.id, text="hello")
        eventually_sync(lambda: len(chaos.calls("agent.get")) > 1)
        pane.pose_as("claude", "blocked")
    assert (sent.result().status_code, chaos.calls("pane.send_input")) == (409, [])


def test_a_start_is_not_taken_in_by_the_last_agents_status(chaos, start_daemon, home):
    """Just after an agent has left, Herdr goes on calling the pane idle."""
    chaos.rewrite = lambda reply: reply.replace(b'"unknown"', b'"idle"').replace(
        b'"interactive_ready"', b'"launch_pending"'
    )
    pane, daemon = chaos.herdr.open(home), start_daemon()
    with ThreadPoolExecutor() as pool:
        started = pool.submit(daemon.post, "/agent/start", kind="claude", pane_id=pane.id)
        pane.wait_for_agent()
        asked = len(chaos.calls("agent.get"))
        eventually_sync(lambda: started.done() or len(chaos.calls("agent.get")) > asked + 2)
        answered_early = started.done()
        chaos.rewrite = lambda reply: reply
    assert (answered_early, started.result().status_code) == (False, 200)


def test_a_start_outlives_its_request(chaos, start_daemon, home):
    pane, daemon = chaos.herdr.open(home), start_daemon()
    body = json.dumps({"kind": "claude", "pane_id": pane.id, "prompt": "hello"})
    head = f"POST /agent/start?token={TOKEN} HTTP/1.1\r\nHost: box\r\nContent-Length: {len(body)}"
    with socket.create_connection(daemon.address) as phone:
        phone.sendall(f"{head}\r\n\r\n{body}".encode())
        eventually_sync(lambda: chaos.calls("agent.start"))
    assert eventually_sync(pane.heard) == ["hello"]


def test_an_agent_that_exits_at_once_is_reported_and_can_be_tried_again(herdr, daemon, home):
    pane = herdr.open(home)

    def start():
        return daemon.post("/agent/start", kind="claude", pane_id=pane.id, timeout_ms=6000)

    (home / "bin/claude").write_text("#!/bin/sh\nexit 1\n")
    failed = start()
    assert (failed.status_code, "it exited" in failed.text) == (502, True)
    agent.install(home / "bin")
    eventually_sync(lambda: start().status_code == 200)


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
    }
    assert eventually_sync(pane.heard) == ["hello"]
    assert not (repo / "claude").exists()
    assert daemon.post("/agent/start", kind="claude", pane_id=pane.id).status_code == 409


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
