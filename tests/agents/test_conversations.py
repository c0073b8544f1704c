"""What follows a real Claude Code: its conversation, its chips and its reviews."""

import json

from tests.support.mock_model import Call
from tests.support.repos import git
from tests.support.waiting import eventually_sync


def follow(daemon, pane):
    eventually_sync(lambda: daemon.get("/agent-transcript", pane=pane.id).status_code == 426)
    socket = daemon.socket(f"/agent-transcript?pane={pane.id}")
    socket.until("backlog_complete")
    return socket


def hears(socket, text):
    socket.until(lambda frame: frame.get("entry", {}).get("text") == text)


def prompts_in(socket):
    entries = [frame["entry"] for frame in socket.frames if frame["type"] == "entry"]
    return [
        entry["text"] for entry in entries if (entry["role"], entry["kind"]) == ("user", "message")
    ]


def take_turn(agents, daemon, pane, text):
    """Returns a socket that was open on the pane throughout."""
    socket = follow(daemon, pane)
    agents.model.on(text, f"Heard {text}")
    agents.prompt_at_desk(pane, text)
    hears(socket, f"Heard {text}")
    return socket


def test_each_pane_shows_its_own_conversation_and_no_other(agents, herdr, daemon, repo):
    first, second = (agents.start(agents.open(herdr, repo), "claude") for _ in range(2))
    firsts = take_turn(agents, daemon, first, "apples")
    assert prompts_in(take_turn(agents, daemon, second, "pears")) == ["pears"]

    second.call("pane.close")
    eventually_sync(lambda: len(daemon.json("/snapshot")["result"]["snapshot"]["agents"]) == 1)
    assert prompts_in(follow(daemon, first)) == ["apples"]

    agents.prompt_at_desk(first, "/clear")
    firsts.until("session_changed")
    assert "apples" not in prompts_in(take_turn(agents, daemon, first, "plums"))

    restarted = daemon.post("/agent/restart", pane_id=first.id)
    assert restarted.status_code == 200, restarted.text
    agents.wait_for_box(first, "claude")
    assert prompts_in(take_turn(agents, daemon, first, "figs")) == ["figs"]


def test_to_do_lists_and_an_output_that_claude_cut(agents, herdr, daemon, repo, home, model):
    """Both agents leave their to-do tools off for these models."""
    settings = {"env": {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"}}
    settings["permissions"] = {"defaultMode": "default", "allow": ["Bash(seq:*)"]}
    (home / ".claude/settings.json").write_text(json.dumps(settings))
    with (home / ".codex/config.toml").open("a") as config:
        config.write("\n[tools.update_plan]\nenabled = true\n")
    todos = [{"text": "One", "status": "in_progress"}, {"text": "Two", "status": "pending"}]
    steps = [{"step": todo["text"], "status": todo["status"]} for todo in todos]
    calls = {
        "codex": [Call("update_plan", {"plan": steps})],
        "claude": [
            *(Call("TaskCreate", {"subject": it, "description": it}) for it in ("One", "Old")),
            Call("TaskUpdate", {"taskId": "2", "subject": "Two"}),
            Call("TaskUpdate", {"taskId": "9", "status": "completed"}),
            Call("TaskUpdate", {"taskId": "1", "status": "in_progress"}),
            Call("Bash", {"command": "seq 1 30000"}),
        ],
    }
    for kind, script in calls.items():
        model.on("listing", *script, "Listed")
        pane = agents.start(agents.open(herdr, repo), kind)
        agents.prompt_at_desk(pane, "listing")
        eventually_sync(lambda pane=pane: "Listed" in pane.screen())
        socket = follow(daemon, pane)
        if "Listed" not in str(socket.frames):
            hears(socket, "Listed")
        entries = [frame["entry"] for frame in socket.frames if frame["type"] == "entry"]
        parts = [entry.get("tool") or entry.get("result") or {} for entry in entries]
        assert [part["todos"] for part in parts if "todos" in part][-1] == todos

    [cut] = [entry for entry in entries if entry.get("cut") == ["output"]]
    named = {"session": socket.frames[0]["session_id"], "seq": cut["seq"], "id": cut["id"]}
    whole = daemon.json("/agent-transcript/entry", pane=pane.id, **named)
    assert whole["result"]["output_summary"].split() == [str(n) for n in range(1, 30001)]


def test_chips_diff_and_reviews_follow_it_into_another_work_tree(
    agents, herdr, daemon, repo, model
):
    tree = repo / "fix"
    git(repo, "worktree", "add", "--quiet", "-b", "fix", tree)
    (repo / ".git/info/exclude").write_text("fix\n")
    (tree / "new.txt").write_text("new\n")
    model.on("move", Call("Bash", {"command": "cd fix"}), "Moved")
    pane = agents.start(agents.open(herdr, repo, columns=47), "claude")
    socket = follow(daemon, pane)
    agents.prompt_at_desk(pane, "move")
    hears(socket, "Moved")
    daemon.watch().kinds(pane, "git_dirty", "create_pr")
    diff = daemon.json("/diff", pane=pane.id)
    assert (diff["branch"], [file["path"] for file in diff["files"]]) == ("fix", ["new.txt"])

    review = {"url": f"diff:{pane.id}", "selections": [], "pageNotes": [{"comment": "Tidy up"}]}
    sent = daemon.post("/review/send", paneId=pane.id, confirm=True, **review).json()
    eventually_sync(lambda: daemon.json("/review/pick", id=sent["pickId"])["status"] == "done")
    assert "delivery_note" not in daemon.json("/review/pick", id=sent["pickId"])
    assert model.prompts(f"@{sent['notePath']}")

    # This moves its transcript to another folder.
    model.on("branch off", Call("EnterWorktree", {"name": "next"}), "Entered")
    agents.prompt_at_desk(pane, "branch off")
    hears(socket, "Entered")
    eventually_sync(lambda: daemon.json("/diff", pane=pane.id)["branch"].endswith("next"))


def test_a_restart_goes_back_to_the_work_tree_that_its_flag_named(
    agents, herdr, daemon, repo, model
):
    pane = agents.start(agents.open(herdr, repo), "claude", "-w", "feat")
    take_turn(agents, daemon, pane, "apples")
    for resume in (True, False):
        restarted = daemon.post("/agent/restart", pane_id=pane.id, resume=resume, prompt="pears")
        assert restarted.status_code == 200, restarted.text
        expected = ["apples"] if resume else []
        eventually_sync(lambda e=expected: model.prompts("pears") and model.prompts("apples") == e)
        eventually_sync(lambda: daemon.json("/diff", pane=pane.id)["branch"].endswith("feat"))
