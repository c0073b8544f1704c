"""The real Claude Code, through the API. The page's tests go through each kind of question."""

import json
import re
import signal
import threading

import pytest

from tests.support.daemon import crook
from tests.support.mock_model import Call
from tests.support.real_agents import runs, wait_for_rest
from tests.support.waiting import eventually_sync


def question(daemon, pane, after=None):
    def new():
        reply = daemon.get("/question", pane=pane.id)
        asked = reply.json()["question"] if reply.is_success else None
        return asked if asked and asked != after else None

    return eventually_sync(new, within=30)


def answer(daemon, pane, asked, effect="allow"):
    option = next(option["id"] for option in asked["options"] if option["effect"] == effect)
    return daemon.post("/answer", pane=pane.id, question=asked["id"], option=option).json()


@pytest.mark.parametrize("kind", ["claude", "claude with hooks", "codex"])
def test_reject_on_an_alert_in_gothalos_app_declines(
    push_service, agents, herdr, start_daemon, repo, model, kind
):
    kind, _, hooks = kind.partition(" ")
    if hooks:
        crook("integrate")
    daemon = start_daemon()
    push_service.subscribe(daemon)
    model.on("build", runs(kind, "touch built"))
    pane = agents.start(agents.open(herdr, repo), kind)
    agents.prompt_at_desk(pane, "build")
    question(daemon, pane)
    options = json.loads(push_service.wait_for(1)["options"])
    assert len(options) > 2
    keyed = [option for option in options if "key" in option]
    reject = (keyed or [option for option in options if not option["selected"]])[0]
    press = {"key": reject["key"]} if keyed else {"text": f"{reject['index']}\r"}
    daemon.post("/send", pane=pane.id, **press)
    wait_for_rest(daemon, pane)
    assert not (repo / "built").exists()


def test_queued_and_subagents_questions_reach_both_the_desk_and_the_phone(
    agents, herdr, daemon, repo, model, home
):
    crook("integrate")
    for name in ("one", "two"):
        (home / name).write_text(f"in {name}")
    model.on(
        "read both", [Call("Read", {"file_path": f"{home}/{name}"}) for name in ("one", "two")]
    )
    task = {"description": "Help", "prompt": "the errand", "run_in_background": True}
    model.on("delegate", Call("Agent", task))
    model.on("the errand", runs("claude", "touch by-subagent"))
    pane = agents.start(agents.open(herdr, repo), "claude")
    # Herdr lists an agent a moment after it starts. Until then its hooks are let go.
    eventually_sync(lambda: "idle" in daemon.get("/question", pane=pane.id).text)

    agents.prompt_at_desk(pane, "read both")
    eventually_sync(lambda: "1 of 2" in pane.screen())
    eventually_sync(lambda: question(daemon, pane)["body"] == f"file_path: {home}/one")
    first = question(daemon, pane)
    pane.answer_dialog("1", showing="1 of 2")
    second = question(daemon, pane, after=first)
    assert (second["body"], answer(daemon, pane, first)["applied"]) == (
        f"file_path: {home}/two",
        False,
    )
    assert answer(daemon, pane, second)["applied"]
    eventually_sync(lambda: any("in two" in result for result in model.results()))

    assert daemon.post("/prompt", pane=pane.id, text="delegate").json()["acknowledged"]
    eventually_sync(lambda: "Do you want to proceed?" in pane.screen())
    asked = question(daemon, pane)
    assert (asked["body"], answer(daemon, pane, asked)["applied"]) == ("touch by-subagent", True)
    eventually_sync((repo / "by-subagent").exists)


def test_a_prompt_for_a_working_agent_is_queued_and_acknowledged(
    agents, herdr, daemon, repo, model
):
    crook("integrate")
    model.on("slow", gate := threading.Event())
    pane = agents.start(agents.open(herdr, repo), "claude")
    agents.prompt_at_desk(pane, "slow")
    eventually_sync(lambda: "working" in daemon.get("/question", pane=pane.id).text)
    long = "\n".join(f"\tline {number} of 日本語" for number in range(300))
    assert daemon.post("/prompt", pane=pane.id, text=long).json()["acknowledged"]
    gate.set()
    eventually_sync(lambda: model.prompts("line 299 of 日本語"))


def test_with_crook_stopped_or_frozen_the_desk_sees_what_it_sees_without_hooks(
    agents, herdr, daemon, repo, model, cleanup
):
    def turn():
        """The screen at the dialog and after the turn, without its clock, tips and blinking."""
        (built := repo / "built").unlink(missing_ok=True)
        pane = agents.start(agents.open(herdr, repo), "claude")
        agents.prompt_at_desk(pane, "build")
        dialog = eventually_sync(
            lambda: re.search("Bash command.*esc to cancel", pane.screen(), re.DOTALL)
        )
        # Claude Code ignores keys in a dialog's first moments. At its box, Enter does nothing.
        eventually_sync(lambda: pane.call("pane.send_keys", keys=["enter"]) and built.exists())
        ended = r"❯ build.*All built.*?\n✻(?= \S+ for \d)"  # The spinner has that star too.
        after = eventually_sync(lambda: re.search(ended, pane.screen(), re.DOTALL))
        assert "hook" not in pane.screen().lower()
        pane.call("pane.close")
        return dialog[0], after[0]

    model.on("build", runs("claude", "touch built"), "All built.")
    without = turn()
    crook("integrate")
    daemon.process.send_signal(signal.SIGSTOP)
    cleanup.callback(daemon.process.send_signal, signal.SIGCONT)
    frozen = turn()
    daemon.process.send_signal(signal.SIGCONT)
    daemon.stop()
    assert frozen == without == turn()


@pytest.mark.parametrize("kind", ["claude", "codex"])
def test_a_slash_command_runs_only_under_its_whole_name(agents, herdr, daemon, repo, model, kind):
    (repo / ".claude/commands").mkdir(parents=True)
    (repo / ".claude/commands/tidy.md").write_text("---\nargument-hint: [a folder]\n---\nTidy up")
    pane = agents.start(agents.open(herdr, repo, columns=47), kind)

    def send(text):
        wait_for_rest(daemon, pane)
        return daemon.post("/prompt", pane=pane.id, text=text)

    if kind == "claude":
        pane.call("pane.send_text", text="half typed")
        eventually_sync(lambda: "half typed" in pane.screen())
    assert send("app\u200bles").json()["acknowledged"]
    for unknown in ("/cle", "/cle it all" if kind == "codex" else "/cle\n"):
        assert "no command /cle just now. Nothing was sent." in send(unknown).text
    assert send("/rename the cart").is_success
    if kind == "claude":
        assert send("/tidy").is_success
        eventually_sync(lambda: model.prompts("Tidy up") and model.prompts("apples"))
    assert send("/clear").is_success
    assert send("pears").json()["acknowledged"]
    eventually_sync(lambda: model.prompts("pears") and not model.prompts("apples"))
    eventually_sync(lambda: kind == "codex" or "half typed" in pane.screen())


@pytest.mark.parametrize("kind", ["claude", "codex"])
def test_text_of_disputed_width_is_submitted(agents, herdr, daemon, repo, model, kind):
    pane = agents.start(agents.open(herdr, repo, columns=47), kind)
    for text in (
        "⚠️ ship ✔️ it ❤️",
        "👨\u200d👩\u200d👧 ask 👩🏽\u200d💻",
        "क्षत्रिय की किताबें पढ़िए " * 4 + "now",
    ):
        wait_for_rest(daemon, pane)
        reply = daemon.post("/prompt", pane=pane.id, text=text)
        assert reply.json().get("acknowledged"), (reply.text, pane.screen())
    eventually_sync(lambda: model.prompts("ship") and model.prompts("ask") and model.prompts("now"))


@pytest.mark.parametrize("kind", ["claude", "codex"])
def test_a_prompt_of_any_length_is_submitted_in_a_small_pane(
    agents, herdr, daemon, repo, model, kind
):
    """The box wraps the first few, scrolls for the next, and abridges the last."""
    pane = agents.start(agents.open(herdr, repo, columns=47, rows=24), kind)
    words = " ".join(f"step {number} of the plan," for number in range(99))
    for text in ("Z", *(words[:size].strip() for size in (280, 560, 790, 990, 1500))):
        wait_for_rest(daemon, pane)
        reply = daemon.post("/send" if text == "Z" else "/prompt", pane=pane.id, text=f"{text}\r")
        assert reply.is_success, (reply.text, pane.screen())
        eventually_sync(lambda text=text: model.prompts(text))


def test_a_status_line_below_the_box_is_no_shells(agents, herdr, daemon, repo, home):
    settings = home / ".claude/settings.json"
    line = {"type": "command", "command": "echo '$ main'; echo 'second row'", "padding": 0}
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"statusLine": line}))
    pane = agents.start(agents.open(herdr, repo), "claude")
    eventually_sync(lambda: "second row" in pane.screen())
    wait_for_rest(daemon, pane)
    assert daemon.post("/prompt", pane=pane.id, text="hello").json()["acknowledged"]


def test_one_interrupt_ends_the_turn_in_vims_insert_mode(agents, herdr, daemon, repo, model, home):
    settings = home / ".claude/settings.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"editorMode": "vim"}))
    model.on("ponder", threading.Event())
    pane = agents.start(agents.open(herdr, repo), "claude")
    agents.prompt_at_desk(pane, "ponder")
    eventually_sync(lambda: "working" in daemon.get("/question", pane=pane.id).text)
    assert "-- INSERT --" in pane.screen()
    assert daemon.post("/agent/interrupt", pane_id=pane.id).json()["interrupted"]


def test_a_dialog_that_changes_its_hint_is_still_a_question(agents, herdr, daemon, repo, home):
    pane = agents.open(herdr, repo)
    pane.run(f"claude --add-dir {home}/bin")
    question(daemon, pane)
    pane.call("pane.send_text", text="a")
    eventually_sync(lambda: "To add it" in pane.screen())
    assert daemon.json("/question", pane=pane.id)["status"] == "blocked"
