from concurrent.futures import ThreadPoolExecutor

from crook.ops.demo import agent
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
    chaos.rewrite = lambda reply: reply.replace(b'"unknown"', b'"idle"')
    agent.install(home / "slow")
    (home / "bin/claude").write_text(f"#!/bin/sh\nsleep 0.5\nexec {home}/slow/claude\n")
    pane = chaos.herdr.open(home)
    started = start_daemon().post("/agent/start", kind="claude", pane_id=pane.id, prompt="hello")
    assert started.json()["prompt_sent"]
    assert eventually_sync(pane.heard) == ["hello"]


def test_an_agent_that_cannot_start_gives_its_pane_back(herdr, daemon, home):
    pane = herdr.open(home)
    (home / "bin/claude").write_text("#!/bin/sh\nexit 1\n")
    failed = daemon.post("/agent/start", kind="claude", pane_id=pane.id, timeout_ms=5000)
    assert (failed.status_code, "claude did not start" in failed.text) == (502, True)
    assert herdr.call("agent.list")["agents"] == []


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
