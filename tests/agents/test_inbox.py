"""What the inbox makes of the real agents' titles and transcripts."""

import threading

import pytest

from tests.support.inbox import InboxClient
from tests.support.mock_model import TITLE_REQUEST, Call
from tests.support.real_agents import reaches

WAITS = "until [ -e go ]; do sleep 0.1; done"
CALLS = {"claude": Call("Bash", {"command": WAITS}), "codex": Call("exec_command", {"cmd": WAITS})}


@pytest.mark.parametrize("kind", ["claude", "codex"])
def test_a_turn_from_its_prompt_to_being_opened(agents, herdr, daemon, repo, model, kind):
    reply_to, thought = model.reply_to, threading.Event()

    def with_a_title(body):
        is_turn = body.get("tools") and TITLE_REQUEST not in str(body)
        return reply_to(body) if is_turn else ['{"title": "Fix login redirect"}']

    model.reply_to = with_a_title
    model.on("login", thought, CALLS[kind], "I **fixed** `login.ts`.")
    options = ["--allowedTools", "Bash"] if kind == "claude" else ["-s", "danger-full-access"]
    pane = agents.start(agents.open(herdr, repo), kind, *options)
    reaches(daemon, pane, "idle")
    inbox = InboxClient(daemon)
    inbox.shows(pane.id, project="shop", task=None, says=None, runs=None, unread=None)

    agents.prompt_at_desk(pane, "the login goes round in a loop")
    inbox.shows(pane.id, task="Fix login redirect", doing="Thinking")
    thought.set()
    inbox.shows(pane.id, doing=f"Running {WAITS}")
    (repo / "go").touch()
    done = inbox.shows(pane.id, says="I fixed login.ts.", doing=None, unread="done")

    daemon.stop()
    daemon.start()
    inbox = InboxClient(daemon)
    inbox.shows(pane.id, **done)

    destination = {"type": "new_workspace"}
    moved = pane.call("pane.move", destination=destination, focus=False)["move_result"]["pane"]
    assert moved["pane_id"] != pane.id
    inbox.shows(moved["pane_id"], **done)
    daemon.post("/inbox/read", pane=moved["pane_id"], unread_id=done["unread_id"])
    inbox.shows(moved["pane_id"], unread=None, since=done["since"])
    assert (inbox.count, pane.id in inbox.panes) == (0, False)
