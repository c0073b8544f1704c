import re
from concurrent.futures import ThreadPoolExecutor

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
