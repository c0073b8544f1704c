"""The real Codex and its app-server, through the API."""

import json
import os
import signal
import threading

import psutil
from websockets import InvalidStatus

from tests.support.herdr import PYTHON, free_port, server_command
from tests.support.mock_model import Call
from tests.support.real_agents import patches, runs
from tests.support.repos import make_repo
from tests.support.waiting import eventually_sync

TURN_WAIT = 30
CHOICES = [
    {"label": "Percent", "description": "A share of the price"},
    {"label": "Fixed", "description": "A sum of money"},
]
# Rules for a real Herdr, by which it has no word for an idle Codex, as after 0.9.1.
NEVER_IDLE = """
id = "codex"
rules = [
  { id = "spins", state = "working", priority = 2, region = "osc_title", regex = ['[⠁-⣿]'] },
  { id = "else", state = "unknown", priority = 1, region = "whole_recent", regex = ['.*'] },
]
"""
MCP_SERVER = """
import json, sys
about = {"protocolVersion": "2025-06-18", "serverInfo": {"name": "post", "version": "1"}}
results = {
    "initialize": {**about, "capabilities": {"tools": {}}},
    "tools/list": {"tools": [{"name": "ship", "inputSchema": {"type": "object"}}]},
    "tools/call": {"content": [{"type": "text", "text": "shipped"}]},
}
for call in map(json.loads, sys.stdin):
    if "id" in call:
        reply = {"jsonrpc": "2.0", "id": call["id"], "result": results.get(call["method"], {})}
        print(json.dumps(reply), flush=True)
"""


class Codex:
    """One Codex in a pane of its own, as a client of crook sees it."""

    def __init__(self, agents, herdr, daemon, folder, *arguments):
        self.agents, self.daemon = agents, daemon
        self.pane = agents.start(agents.open(herdr, folder), "codex", *arguments)
        self._asked = set()
        self.reaches("idle")

    def state(self):
        reply = self.daemon.get("/question", pane=self.pane.id)
        return reply.json() if reply.is_success else {}

    def until(self, condition):
        try:
            return eventually_sync(condition, within=TURN_WAIT)
        except AssertionError:
            raise AssertionError(f"{self.state()}\n{self.pane.screen()}") from None

    def reaches(self, *statuses):
        self.until(lambda: self.state().get("status") in statuses)

    def says(self, message):
        def has_finished():
            state = self.daemon.json("/agent-state", pane=self.pane.id)
            return state["agent_status"] in ("idle", "done") and state["detail"] == message

        self.until(has_finished)

    def prompt(self, text):
        reply = self.daemon.post("/prompt", pane=self.pane.id, text=text)
        assert reply.is_success, reply.text
        assert reply.json()["acknowledged"], self.pane.screen()

    def question(self, source="codex"):
        """The next question that has not been seen, from the app-server or from the "screen"."""

        def new():
            asked = self.state().get("question")
            # A subagent is said to wait before its dialog is drawn, and so before it has options.
            is_new = asked and asked["options"] and asked["id"] not in self._asked
            return is_new and asked["id"].startswith(source) and asked

        asked = self.until(new)
        self._asked.add(asked["id"])
        return asked

    def answer(self, asked, effect="allow", **more):
        option = next(option["id"] for option in asked["options"] if option["effect"] == effect)
        body = {"pane": self.pane.id, "question": asked["id"], "option": option, **more}
        reply = self.daemon.post("/answer", **body)
        assert reply.is_success, reply.text
        return reply.json()["applied"]

    def press(self, key, *, at):
        self.until(lambda: at in self.pane.screen())
        self.pane.call("pane.send_keys", keys=[key])

    def conversation(self):
        """The id of the transcript that the pane shows, or None."""
        try:
            socket = self.daemon.socket(f"/agent-transcript?pane={self.pane.id}")
            with socket.connection:
                return socket.next()["session_id"]
        except InvalidStatus:
            return None

    def ports(self):
        found = self.daemon.json("/ports", pane=self.pane.id)["ports"]
        return [server["port"] for server in found if server["proc"] != "codex"]


def app_server(home):
    def is_it(process):
        return "app-server" in (process.info["cmdline"] or ()) and (
            process.info["environ"] or {}
        ).get("HOME") == str(home)

    return next(filter(is_it, psutil.process_iter(["cmdline", "environ"])))


def test_commands_are_asked_and_answered_through_the_app_server(agents, herdr, daemon, repo, model):
    """crook runs first, so the app-server starts after it has found the agent."""
    codex = Codex(agents, herdr, daemon, repo)
    script = "if true; then\n    echo 'ran' >> count\nfi"
    again = runs("codex", script, "To count")
    model.on("twice", gate := threading.Event(), again, again, "Counted:\n\n- **two**")
    codex.prompt("twice")
    codex.reaches("working")
    gate.set()
    first = codex.question()
    assert (first["kind"], first["body"]) == ("command", script)
    assert first["context"] == f"To count\nIn {repo}"
    assert codex.answer(first)
    second = codex.question()
    assert not codex.answer(first)
    assert (second["body"], (repo / "count").read_text()) == (script, "ran\n")
    assert codex.answer(second)
    codex.says("Counted:\n\n- **two**")
    assert (repo / "count").read_text() == "ran\nran\n"

    model.on("race", runs("codex", "touch by-desk"), runs("codex", "touch declined"))
    model.on("Use the Makefile", "As you say.")
    codex.prompt("race")
    lost = codex.question()
    codex.press("enter", at="Yes, proceed")
    asked = codex.question()
    assert not codex.answer(lost)
    assert codex.answer(asked, "decline", text="Use the Makefile")
    codex.says("As you say.")
    assert ((repo / "by-desk").exists(), (repo / "declined").exists()) == (True, False)

    model.on("tag", tag := runs("codex", "git tag granted"), tag, "Tagged.")
    codex.prompt("tag")
    asked = codex.question()
    assert "Every command that starts with: git tag granted" in asked["options"][1]["scope"]
    assert codex.answer(asked, "grant")
    codex.says("Tagged.")
    assert "already exists" in model.results()[-1]


def test_patches_and_forms_are_typed_data(agents, herdr, daemon, start_daemon, repo, model):
    codex = Codex(agents, herdr, daemon, repo)
    model.on("edit", patches("app.txt", "one", "two"), patches("new.txt", "", "fresh"))
    codex.prompt("edit")
    asked = codex.question()
    assert asked["kind"] == "edit"
    assert asked["body"] == "--- app.txt\n+++ app.txt\n@@ -1 +1 @@\n-one\n+two\n"
    daemon.stop()
    codex.daemon = start_daemon()
    codex.until(lambda: codex.state().get("question") == asked)
    assert codex.answer(asked)
    asked = codex.question()
    assert asked["body"] == "--- /dev/null\n+++ new.txt\n@@ -0,0 +1,1 @@\n+fresh\n"
    assert codex.answer(asked, "decline")
    codex.reaches("idle", "done")
    assert ((repo / "app.txt").read_text(), (repo / "new.txt").exists()) == ("two\n", False)

    fields = [
        {"id": name, "header": name.title(), "question": f"Which {name}?", "options": CHOICES}
        for name in ("kind", "first")
    ]
    model.on("discount", form := Call("request_user_input", {"questions": fields}), form)
    model.on("Pick for me", "Picked.")
    agents.prompt_at_desk(agents.wait_for_box(codex.pane, "codex"), "/plan")
    codex.until(lambda: "Model changed" in codex.pane.screen())
    codex.prompt("discount")
    asked = codex.question()
    assert [(field["question"], field["choices"]) for field in asked["fields"]] == [
        ("Which kind?", CHOICES),
        ("Which first?", CHOICES),
    ]
    assert codex.answer(asked, fields=[{"chosen": [1]}, {"text": "Ask sales"}])
    asked = codex.question()
    assert all(words in model.results()[-1] for words in ('["Fixed"]', "Ask sales"))
    assert codex.answer(asked, "decline", text="Pick for me")
    codex.says("Picked.")


def test_tools_permissions_and_subagents_ask_too(agents, herdr, daemon, repo, home, model):
    config = home / ".codex/config.toml"
    features = "[features]\nrequest_permissions_tool = true"
    tools = f'[mcp_servers.post]\nrequired = true\ncommand = "{PYTHON}"\n'
    tools += f"args = {json.dumps(['-c', MCP_SERVER])}\n"
    config.write_text(config.read_text().replace("[features]", features) + tools)
    wanted = {"network": {"enabled": True}, "file_system": {"write": [f"{home}/out"]}}
    model.on(
        "deliver",
        Call("mcp__post.ship", {"to": "Oslo"}),
        Call("request_permissions", {"permissions": wanted}),
        Call("multi_agent_v1.spawn_agent", {"message": "the errand"}),
    )
    model.on("the errand", runs("codex", "touch by-subagent"))
    codex = Codex(agents, herdr, daemon, repo)
    codex.prompt("deliver")
    asked = codex.question()
    assert asked["body"] == 'Allow the post MCP server to run tool "ship"?\n\n{\n  "to": "Oslo"\n}'
    assert codex.answer(asked)
    asked = codex.question()
    assert "shipped" in model.results()[-1]
    assert asked["body"] == f"Use the network\nWrite {home}/out"
    assert codex.answer(asked, "decline")
    asked = codex.question("screen")
    assert (asked["body"], codex.answer(asked)) == ("touch by-subagent", True)
    codex.until((repo / "by-subagent").exists)
    codex.reaches("idle", "done")


def test_each_pane_has_its_own_conversation_questions_and_servers(
    agents, herdr, daemon, repo, home, model
):
    agents.trust(blog := make_repo(home / "blog"))
    panes = first, twin, other = [Codex(agents, herdr, daemon, at) for at in (repo, repo, blog)]
    ports, questions = {codex: free_port() for codex in panes}, {}
    for codex, port in ports.items():  # The same first prompt gives each the same title.
        command = f"setsid {server_command('127.0.0.1', port)} >/dev/null 2>&1 & sleep 0.2"
        model.on("serve", runs("codex", command), "Serving.")
        codex.prompt("serve")
        questions[codex] = codex.question()
        assert questions[codex]["body"] == command
    assert not first.answer(questions[twin])
    for codex, port in ports.items():
        assert codex.answer(questions[codex])
        codex.until(lambda codex=codex, port=port: codex.ports() == [port])
        codex.says("Serving.")
    seen = {codex.conversation() for codex in panes}
    assert len(seen - {None}) == 3

    def begins_anew(codex, word):
        codex.until(lambda: "Serving." not in daemon.get("/agent-state", pane=codex.pane.id).text)
        model.on(word, runs("codex", f"touch {word}"), f"Made {word}.")
        codex.prompt(word)
        assert codex.answer(codex.question())
        codex.says(f"Made {word}.")
        assert codex.conversation() not in {None, *seen}
        seen.add(codex.conversation())
        assert codex.ports() == [ports[codex]]

    kept = first.conversation()
    agents.prompt_at_desk(twin.pane, "/new")
    twin.press("down", at="Create new Git worktree")
    twin.press("enter", at="› 2.")
    twin.until(lambda: "Working directory changed" in twin.pane.screen())
    begins_anew(twin, "renewed")
    twin.until(lambda: daemon.why_not(twin.pane, "git_dirty") is None)  # In its new work tree.
    assert daemon.why_not(first.pane, "git_dirty")
    assert daemon.post("/agent/restart", pane_id=other.pane.id).is_success
    begins_anew(other, "restarted")
    assert (first.conversation(), first.ports()) == (kept, [ports[first]])

    kept = twin.conversation()
    first.pane.call("pane.close")  # The one that started the app-server.
    twin.prompt("renewed again")
    asked = twin.question()
    assert (twin.conversation(), twin.ports()) == (kept, [ports[twin]])

    agents.prompt_at_desk(other.pane, f"/resume {kept}")  # Now it really is in both.
    other.pane.answer_dialog("enter", showing="Use session directory")
    assert other.question() == asked
    assert other.answer(asked)
    twin.says("Made renewed.")


def test_without_the_app_server_the_screen_takes_over(agents, herdr, daemon, repo, model):
    model.on("build", runs("codex", "touch built"), "Built.")
    shared = Codex(agents, herdr, daemon, repo)
    shared.prompt("build")
    waiting = shared.question()
    alone = Codex(agents, herdr, daemon, repo, "--no-daemon")
    agents.prompt_at_desk(alone.pane, "build")
    asked = alone.question("screen")
    assert alone.conversation() not in (None, shared.conversation())
    assert alone.answer(asked)
    alone.until((repo / "built").exists)
    alone.says("Built.")
    agents.prompt_at_desk(alone.pane, "/new")
    alone.press("enter", at="Create new Git worktree")
    alone.reaches("idle")
    alone.until(lambda: "Built." not in daemon.get("/agent-state", pane=alone.pane.id).text)
    assert shared.state()["question"] == waiting


def test_an_unheard_codex_has_turns_although_herdr_never_calls_it_idle(
    agents, start_herdr, start_daemon, repo, home, model
):
    (rules := home / ".config/herdr/agent-detection").mkdir()
    (rules / "codex.toml").write_text(NEVER_IDLE)
    herdr = start_herdr(environment=agents.environment)
    model.latency = 1.5
    model.on("greet", "Hello.")
    codex = Codex(agents, herdr, start_daemon(), repo, "--no-daemon")
    codex.prompt("greet")
    codex.says("Hello.")
    codex.reaches("done")
    assert codex.pane.status() == ("unknown" if os.environ.get("HERDR_BIN") else "idle")


def test_a_question_dies_with_the_app_server_and_the_next_one_is_heard(
    agents, herdr, daemon, repo, home, model
):
    model.on("build", runs("codex", "touch built"), "Built.")
    codex = Codex(agents, herdr, daemon, repo)
    codex.prompt("build")
    asked, conversation = codex.question(), codex.conversation()
    app_server(home).send_signal(signal.SIGKILL)
    codex.until(lambda: codex.state()["question"] != asked)
    assert not codex.answer(asked)
    Codex(agents, herdr, daemon, repo)  # Only a new terminal starts another server.
    codex.until(lambda: "Conversation interrupted" in codex.pane.screen())
    codex.until(lambda: codex.conversation() == conversation)
    assert not (repo / "built").exists()
    codex.prompt("build again")
    assert codex.answer(codex.question())
    codex.says("Built.")
