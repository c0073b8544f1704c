"""Plans, to-do lists, and what is cut from an entry."""

import json

import pytest

from crook.actors.services.transcripts import claude, codex
from crook.actors.services.transcripts.entries import Call, said, tool_call, tool_result
from crook.actors.services.transcripts.jsonl import JsonlLog
from crook.actors.services.transcripts.opencode.store import OpencodeStore
from crook.actors.services.transcripts.shapes import MAX_WHOLE, STREAMED, WHOLE
from crook.actors.services.transcripts.store import Source
from tests.support.transcripts import Claude, Opencode, Opencode2

LONG = "line\n" * 5000 + "THE END"
NOTICE = "<task-notification><summary>Done</summary><result>THE END</result></task-notification>"


def entry_of(contents, limits=STREAMED):
    [content] = contents
    return content.as_entry("id", 1, limits, ts="")


def from_codex(**payload):
    return codex.entries_of({"type": "response_item", "payload": payload})


@pytest.mark.parametrize(
    ("part", "contents"),
    [
        ("text", said("system", LONG)),
        ("text", claude.entries_of({"type": "user", "message": {"content": NOTICE}})),
        ("command", tool_call(Call("1", "Bash", {"command": LONG}, command=LONG))),
        ("input", tool_call(Call("1", "Agent", {"prompt": LONG}))),
        ("input", tool_call(Call("1", "mcp", {"a": "a" * 150, "b": ["b" * 150, "THE END"]}))),
        ("diff", tool_call(Call("1", "Write", {}, edits=[("", LONG)]))),
        ("diff", tool_call(Call("1", "Edit", {}, edits=[("old\n" * 2000, LONG)]))),
        ("diff", tool_call(Call("1", "Edit", {}, edits=[*[("a", "b")] * 200, ("", "THE END")]))),
        ("diff", tool_result("1", "", ok=True, diff=LONG)),
        ("output", tool_result("1", LONG, ok=True)),
        ("output", tool_result("1", "\x1b[0m" * 5000 + "THE END", ok=True)),
        ("plan", tool_call(Call("1", "ExitPlanMode", {}, plan=LONG))),
        ("todos", tool_call(Call("1", "todowrite", {"todos": [{"content": LONG}]}))),
    ],
)
def test_whatever_is_cut_says_so_and_can_be_had_whole(part, contents):
    streamed, whole = entry_of(contents), entry_of(contents, WHOLE)
    assert (part in streamed.cut, "THE END" in str(streamed)) == (True, False)
    assert (bool(whole.cut), "THE END" in str(whole)) == (False, True)


def test_a_whole_entry_has_a_limit_too_and_a_short_one_is_not_cut():
    whole = entry_of(said("user", "x" * (MAX_WHOLE + 1)), WHOLE)
    assert (len(whole.text), whole.cut) == (MAX_WHOLE, ["text"])
    command = "echo " + "x" * 500
    assert not entry_of(tool_call(Call("1", "Bash", {"command": command}, command=command))).cut


def test_an_edit_far_into_a_long_text_is_not_lost():
    start = "".join(f"{number}\n" for number in range(600))
    call = Call("1", "Edit", {}, edits=[(f"{start}old", f"{start}new")])
    assert entry_of(tool_call(call)).tool.diff.endswith("-old\n+new")


def test_codexs_plan_is_apart_from_the_words_around_it():
    text = "Here.\n<proposed_plan>\n# Split\n</proposed_plan>\nGo on?"
    contents = from_codex(type="message", role="assistant", content=[{"text": text}])
    expected = [("Here.", False), ("# Split", True), ("Go on?", False)]
    assert [(content.text, content.is_plan) for content in contents] == expected


@pytest.mark.parametrize("text", ["    indented code\n", "Stray:\n</proposed_plan>\nNo plan."])
def test_a_codex_reply_without_a_plan_is_one_entry_as_it_was_written(text):
    entry = entry_of(from_codex(type="message", role="assistant", content=[{"text": text}]))
    assert (entry.text, bool(entry.is_plan)) == (text, False)


def test_a_codex_command_that_goes_on_shows_its_output_without_the_header():
    output = "Chunk ID: a1\nProcess running with session ID 4\nOutput:\nready"
    entry = entry_of(from_codex(type="function_call_output", output=output))
    assert entry.result.output_summary == "ready\n[Still running]"


@pytest.mark.parametrize("in_subagent", [False, True])
def test_an_output_that_claude_saved_is_read_only_from_its_sessions_folder(tmp_path, in_subagent):
    parent = Claude(tmp_path, tmp_path)
    store = parent.spawn() if in_subagent else parent
    folder, outside = parent.path.with_suffix("") / "tool-results", tmp_path / "other.txt"
    folder.mkdir(parents=True)
    for path in (folder / "own.txt", outside):
        path.write_text(LONG)
    (folder / "link.txt").symlink_to(outside)
    (folder / "huge.txt").write_text("😀" * (MAX_WHOLE + 1))
    log = claude.ClaudeStore().open(Source("claude", "one", str(store.path)))

    def whole(path):
        told = f"<persisted-output>\nOutput too large (2MB). Full output saved to: {path}\n"
        store.result("1", told, stdout="line")
        log.catch_up()
        assert log.entries(log.total, log.total)[0].cut == ["output"]
        [entry] = log.entries(log.total, log.total, WHOLE)
        return entry.result.output_summary, bool(entry.cut)

    assert whole(folder / "own.txt") == (LONG, False)
    assert whole(folder / "huge.txt") == ("😀" * MAX_WHOLE, True)
    for path in (outside, folder / "link.txt", folder / "gone.txt", folder / "..", "a\0"):
        assert whole(path) == ("line", True)


def test_claudes_todowrite_is_a_list(tmp_path):
    store = Claude(tmp_path, tmp_path)
    todo = {"content": "Test", "activeForm": "Testing", "status": "in_progress"}
    store.call("1", "TodoWrite", todos=[todo])
    [item] = entry_of(claude.entries_of(json.loads(store.path.read_text()))).tool.todos
    assert (item.text, item.status) == ("Test", "in_progress")


@pytest.mark.parametrize("code", [0, 2])
@pytest.mark.parametrize("writer", [Opencode, Opencode2])
def test_an_opencode_command_fails_by_its_exit_code(home, writer, code):
    writer(home, "/shop").run("make", "It printed this.", code)
    store = OpencodeStore()
    log = store.open(store.by_reference("one", "/shop"))
    log.catch_up()
    assert log.entries(2, 2)[0].result.ok == (code == 0)


def test_a_patch_names_each_of_its_files():
    patch = "*** Begin Patch\n*** Add File: a/b.py\n+b\n*** Update File: c.py\n-c\n*** End Patch"
    tool = entry_of(from_codex(type="custom_tool_call", name="apply_patch", input=patch)).tool
    assert (tool.file, tool.paths) == ("b.py", ["a/b.py", "c.py"])


@pytest.mark.parametrize("plan", [[{"step": "a", "status": "new"}, 7], [{"step": "a"}]])
def test_an_item_of_unknown_status_is_pending(plan):
    call = from_codex(
        type="function_call", name="update_plan", arguments=json.dumps({"plan": plan})
    )
    assert [(todo.text, todo.status) for todo in entry_of(call).tool.todos] == [("a", "pending")]


def test_claudes_task_list_is_whole_at_each_change_without_the_entries_before_it(tmp_path):
    store = Claude(tmp_path, tmp_path)
    log = JsonlLog(str(store.path), claude)

    def latest():
        log.catch_up()
        [entry] = log.entries(log.total, log.total)
        return [(todo.text, todo.status) for todo in entry.result.todos]

    for number, subject in enumerate(["One", "Two\nlines", "Three"], 1):
        store.add_task(number, subject)
    store.set_task(3, "deleted")
    store.set_task(1, "completed")
    assert latest() == [("One", "completed"), ("Two\nlines", "pending")]
    store.set_task(2, "completed", subject="Two")
    assert latest() == [("One", "completed"), ("Two", "completed")]
    store.add_task(4, "Next")
    assert latest() == [("Next", "pending")]
    assert [todo.status for todo in log.entries(2, 2)[0].result.todos] == ["pending"]
