import json

import psutil
import pytest
from websockets.exceptions import ConnectionClosedOK

from tests.support import needs
from tests.support.repos import git
from tests.support.transcripts import Claude, Opencode, Opencode2
from tests.support.waiting import eventually_sync

WRITERS = [Claude, Opencode, Opencode2]  # Only its server names Codex's: see actors/test_tail.py.


def follow(daemon, pane, query=""):
    socket = daemon.socket(f"/agent-transcript?pane={pane.id}{query}")
    socket.until("backlog_complete")
    return socket


def texts(socket):
    return [frame["entry"].get("text") for frame in socket.frames if frame["type"] == "entry"]


def hears(socket, text):
    return socket.until(lambda frame: frame.get("entry", {}).get("text") == text)


@pytest.mark.parametrize("writer", WRITERS)
def test_backlog_pages_and_the_tail(herdr, daemon, repo, home, writer):
    store, pane = writer(home, repo), herdr.open(repo).pose_as(writer.kind)
    for number in range(1, 201):
        store.say("user" if number % 2 else "assistant", str(number))
    socket = follow(daemon, pane)
    expected = {
        "protocol": 5,
        "session_id": "one",
        "total": 200,
        "oldest_loaded_seq": 51,
        "has_older": True,
    }
    assert socket.frames[0].items() >= expected.items()
    socket.connection.send(json.dumps({"type": "load_older", "before_seq": 51}))
    assert socket.until("page_complete")["has_older"] is False
    assert texts(socket) == [*map(str, range(51, 201)), *map(str, range(1, 51))]

    store.run("make", "\x1b[31mno rule\x1b[0m")
    call, result = (socket.until("entry") for _ in range(2))
    assert (call["live"], call["entry"]["seq"], call["entry"]["tool"]["command"]) == (
        True,
        201,
        "make",
    )
    assert result["entry"]["result"] == {"for_id": "run", "ok": False, "output_summary": "no rule"}
    eventually_sync(lambda: daemon.json("/agent-state", pane=pane.id)["headline"] == "200")

    store.say("assistant", "long " * 5000)
    cut = socket.until("entry")["entry"]
    assert (len(cut["text"]), cut["cut"]) == (20_000, ["text"])
    named = {"pane": pane.id, "session": "one", "seq": cut["seq"], "id": cut["id"]}
    whole = daemon.json("/agent-transcript/entry", **named)
    assert (whole["text"], "cut" in whole) == ("long " * 5000, False)
    for other in ({"session": "two"}, {"id": "x"}, {"seq": 0}, {"seq": -1}, {"seq": 10**9}):
        assert daemon.get("/agent-transcript/entry", **named | other).status_code == 404
    socket.connection.send("anything else")
    with pytest.raises(ConnectionClosedOK):
        socket.until("never")


@pytest.mark.parametrize("writer", WRITERS)
def test_subagents(herdr, daemon, repo, home, writer):
    store, pane = writer(home, repo), herdr.open(repo).pose_as(writer.kind)
    store.say("user", "go")
    socket, child = follow(daemon, pane), store.spawn()
    child.say("assistant", "first")
    row = {"agent_id": "child", "tool_use_id": "spawn", "agent_type": "explorer", "done": False}
    socket.until(
        lambda frame: any(row.items() <= one.items() for one in frame.get("subagents", ()))
    )

    def with_subagents():  # A snapshot leaves them out if the disk is slow.
        (agent,) = daemon.json("/snapshot")["result"]["snapshot"]["agents"]
        return "subagents" in agent and agent

    agent = eventually_sync(with_subagents)
    assert (agent["subagents"], "last_activity_ts" in agent) == (
        {"total": 1, "running": 1},
        writer is Claude,
    )

    inner = follow(daemon, pane, "&subagent=child")
    child.say("assistant", "second")
    hears(inner, "second")
    store.finish(child)
    socket.until(lambda frame: any(one["done"] for one in frame.get("subagents", ())))
    assert (texts(inner), "second" in texts(socket)) == (["first", "second"], False)
    assert daemon.get("/agent-transcript", pane=pane.id, subagent="../one").status_code == 404


def test_a_file_that_is_late_half_written_strange_cut_short_and_then_cleared(
    herdr, daemon, repo, home
):
    store, socket = Claude(home, repo), follow(daemon, herdr.open(repo).pose_as("claude"))
    assert socket.frames[0]["total"] == 0
    store.say("user", "late")
    hears(socket, "late")

    line = json.dumps(store.record("assistant", "日本"), ensure_ascii=False).encode() + b"\n"
    cut = line.index("日".encode()) + 1
    with store.path.open("ab", buffering=0) as file:
        file.write(b'not json\n{"type":"new-bookkeeping"}\n' + line[:cut])
        assert socket.until("entry")["entry"]["parsed"] is False
        file.write(line[cut:])
    assert hears(socket, "日本")["entry"]["seq"] == 3

    store.path.write_text(json.dumps(store.record("user", "replaced")) + "\n")
    socket.until("session_changed")
    assert hears(socket, "replaced")["entry"]["seq"] == 1
    Claude(home, repo, "two").say(
        "user", "<command-name>/clear</command-name><command-args></command-args>"
    )
    socket.until(lambda frame: frame.get("to") == "two")
    hears(socket, "/clear")


def test_one_agents_conversation_never_shows_under_another(herdr, daemon, repo, home):
    first, second = (herdr.open(repo).pose_as("claude") for _ in range(2))
    Claude(home, repo, "one").say("user", "the first's")
    refused = daemon.get("/agent-transcript", pane=second.id)
    assert (refused.status_code, "cannot be sure" in refused.text) == (404, True)
    first.call("pane.close")
    assert daemon.get("/agent-transcript", pane=second.id).status_code == 404

    named, other = herdr.open(repo).start_agent(), herdr.open(repo).start_agent()
    socket = follow(daemon, named)
    named.tell_agent("hello")
    hears(socket, "hello")
    assert texts(follow(daemon, other)) == []

    for name in ("a-b", "a/b"):  # These share one of Claude Code's folders.
        (home / name).mkdir(parents=True)
    pane = herdr.open(home / "a/b").pose_as("claude")
    Claude(home, home / "a-b").say("user", "a neighbour's")
    assert texts(follow(daemon, pane)) == []


def test_opencodes_parts_are_sent_once_final_and_its_files_are_untouched(herdr, daemon, repo, home):
    store, pane = Opencode(home, repo), herdr.open(repo).pose_as("opencode")
    store.say("user", "go")
    store.message("assistant")
    part = store.part(type="text", text="Hal", time={"start": 1})
    before = {path: path.read_bytes() for path in store.path.parent.iterdir()}
    socket = follow(daemon, pane)
    assert {path: path.read_bytes() for path in store.path.parent.iterdir()} == before
    store.part(part, type="text", text="Half and whole", time={"start": 1, "end": 2})
    hears(socket, "Half and whole")
    assert texts(socket) == ["go", "Half and whole"]


@needs.linux_only("a count of the bytes that a process reads")
def test_reading_opencodes_store_does_not_wake_the_tail_again(herdr, daemon, repo, home):
    store, pane = Opencode(home, repo), herdr.open(repo).pose_as("opencode")
    store.say("user", "go")
    socket = follow(daemon, pane)
    assert texts(socket) == ["go"]
    process = psutil.Process(daemon.process.pid)

    def reads_while_nothing_comes():
        before = process.io_counters().read_chars
        with pytest.raises(TimeoutError):
            socket.next(0.4)
        return process.io_counters().read_chars - before

    eventually_sync(lambda: reads_while_nothing_comes() < 4096)  # Less than one of its pages.


@needs.linux_only("a count of the bytes that a process reads")
def test_a_large_transcript_is_not_held_or_read_twice(herdr, daemon, repo, home):
    store, pane = Claude(home, repo), herdr.open(repo).pose_as("claude")
    store.append(*[store.record("assistant", "x" * 2000)] * 20_000)
    process = psutil.Process(daemon.process.pid)
    memory = process.memory_info().rss
    assert follow(daemon, pane).frames[0]["total"] == 20_000
    assert process.memory_info().rss - memory < 15_000_000
    store.say("user", "appended")
    read = process.io_counters().read_chars
    assert texts(follow(daemon, pane))[-1] == "appended"
    assert process.io_counters().read_chars - read < 2_000_000


def test_only_paths_that_the_diff_screen_can_show_are_files(herdr, daemon, repo, home):
    for name in ("web/src/cart.ts", "web/index.ts", "api/index.ts", "api/my notes.md", "data.bin"):
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_text("\0" if name == "data.bin" else "text\n")
    (repo / "shot.png").write_bytes(b"\x89PNG\r\n\x1a\n\0")
    (home / "outside.txt").write_text("private\n")
    (repo / "link.txt").symlink_to(home / "outside.txt")
    git(repo, "add", ".")
    pane = herdr.open(repo / "web")
    opening = {
        "src/cart.ts": "web/src/cart.ts",
        "@src/cart.ts": "web/src/cart.ts",
        "./index.ts": "web/index.ts",
        "../api/index.ts": "api/index.ts",
        "api/index.ts": "api/index.ts",
        "cart.ts": "web/src/cart.ts",
        "my notes.md": "api/my notes.md",
        f"{repo}/shot.png": "shot.png",
    }
    others = ["Node.js", "src", "data.bin", "link.txt", "~/outside.txt", ".git/config", "", "a\0"]
    others += [f"{home}/outside.txt", "art.ts", "x" * 1000]

    def ask(pane, paths):
        return daemon.post("/agent-transcript/files", pane=pane.id, paths=paths)

    assert ask(pane, [*opening, *others]).json() == {"files": opening}
    assert ask(herdr.open(repo), ["index.ts"]).json() == {"files": {}}  # There are two.
    assert ask(herdr.open(home), ["outside.txt"]).json() == {"files": {}}
    assert ask(pane, ["a"] * 101).status_code == 400


def test_slash_commands(herdr, daemon, repo, home):
    front_matter = "\ufeff---\r\ndescription: 'Reset: it'\r\nargument-hint: [a] [b]\r\n---\r\n"
    files = {
        repo / ".claude/commands/db/reset.md": front_matter,
        home / ".claude/skills/tidy/SKILL.md": "---\ndescription: >\n  Tidy\n  up\n---\n",
    }
    for path, text in files.items():
        path.parent.mkdir(parents=True)
        path.write_text(text)
    pane = herdr.open(repo)
    assert daemon.get("/commands", pane=pane.id).status_code == 404
    reset, tidy, *rest = daemon.json("/commands", pane=pane.pose_as("claude").id)["commands"]
    assert list(reset.values()) == ["db:reset", "Reset: it", "[a] [b]", "command", "project"]
    assert list(tidy.values()) == ["tidy", "Tidy up", "skill", "user"]
    assert "compact" in [command["name"] for command in rest]
    assert daemon.json("/commands", pane=pane.pose_as("codex").id)["commands"] == []


def test_a_subagents_own_subagent_is_heard_to_finish(herdr, daemon, repo, home):
    store, pane = Claude(home, repo), herdr.open(repo).pose_as("claude")
    child = store.spawn()
    child.path.with_name("agent-inner.jsonl").touch()
    child.path.with_name("agent-inner.meta.json").write_text('{"toolUseId": "x", "spawnDepth": 2}')
    child.call("x", "Agent", run_in_background=False)
    child.append(child.record("user", [{"type": "tool_result", "tool_use_id": "x"}]))
    roster = follow(daemon, pane).frames[0]["subagents"]
    assert [(row["agent_id"], row["done"]) for row in roster] == [("child", False), ("inner", True)]
