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

    eventually_sync(lambda: daemon.get("/question", pane=pane.id).is_success)

    def send(text):
        return daemon.post("/send", pane=pane.id, text=f"{text}\r").status_code

    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(send, texts)) == {200}
    eventually_sync(lambda: len(pane.heard()) >= 6)
    assert sorted(pane.heard()) == sorted(texts.values())


def test_a_prompt_never_answers_a_dialog_or_reaches_a_shell(herdr, daemon, home):
    pane = herdr.open(home)
    assert daemon.post("/prompt", pane=pane.id, text="touch ran").status_code == 409
    pane.start_agent().block_agent()
    refused = daemon.post("/prompt", pane=pane.id, text="1")
    assert (refused.status_code, "waiting for an answer" in refused.text) == (409, True)
    assert daemon.post("/send", pane=pane.id, text="a message\r").status_code == 409
    daemon.post("/send", pane=pane.id, text="2\r")
    assert eventually_sync(lambda: pane.heard("answer")) == ["2"]
    eventually_sync(lambda: pane.status() in ("idle", "done"))
    assert daemon.post("/prompt", pane=pane.id, text="see @/a.md").json()["acknowledged"]
    assert (pane.heard(), (home / "ran").exists()) == (["ask", "see @/a.md "], False)


def test_a_prompt_never_reaches_a_nested_shell_whose_agent_has_left(herdr, daemon, home):
    pane = herdr.open(home)
    pane.nest_shell()
    pane.pose_as("claude")  # Herdr goes on listing it there for many seconds.
    assert daemon.post("/prompt", pane=pane.id, text="touch ran").status_code == 409
    assert "touch" not in pane.screen()


def test_a_prompt_never_reaches_the_program_that_follows_an_agent(herdr, daemon, repo):
    pane = herdr.open(repo)
    (repo / "new").touch()
    pane.run("claude; tee out")
    pane.wait_for_agent()
    eventually_sync(lambda: daemon.row(pane))
    pane.call("pane.send_text", text="\x03\x03")
    eventually_sync((repo / "out").exists)
    assert daemon.post("/prompt", pane=pane.id, text="secret").status_code == 409
    assert (daemon.row(pane), "secret" in pane.screen()) == ([], False)
