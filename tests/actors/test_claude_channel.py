"""ClaudeChannel, with the test as Claude Code: it writes the files and calls the socket."""

import json
import os
import time

import pytest
import trio

from crook.actors.adapters.agents.channel import AgentProcess, Answer
from crook.actors.adapters.agents.claude.channel import ClaudeChannel
from crook.actors.adapters.agents.claude.holds import FILE_LAG, MAX_HELD, UNSHOWN_FOR_SUBAGENT
from crook.actors.adapters.agents.claude.hook_server import HEARTBEAT, MAX_EVENT
from crook.actors.adapters.system.processes import Process
from tests.support.fake_system import FakeWatcher

PID = os.getpid()
ALLOW = Answer(option="allow")


class Claude:
    def __init__(self, rig, home):
        self.rig, self.folder, self.files = rig, home / ".claude", FakeWatcher()
        self.socket = str(home / "hooks.sock")
        self.channel = rig.start(ClaudeChannel, self.socket, lambda: self.files)
        self.session_file = self.folder / f"sessions/{PID}.json"
        self.changes, self._stamp, self._hooks = 0, 0, []

    async def run(self, home, task_status):
        process = Process(pid=PID, parent=1, group=PID, started=1, name="claude")
        environment = {"HOME": str(home)}
        agent = AgentProcess(process=process, arguments=(), cwd="/shop", environment=environment)
        async with self.channel.follow(agent, self._note_change) as self.link:
            await self.rig.settle()
            task_status.started()
            try:
                await trio.sleep_forever()
            finally:
                for hook in self._hooks:
                    hook.socket.close()

    def _note_change(self):
        self.changes += 1

    async def says(self, status, **fields):
        self._stamp += 1
        session = {"sessionId": "c", "startedAt": time.time() * 1000, "cwd": "/shop"}
        session |= {"status": status, "statusUpdatedAt": self._stamp, **fields}
        self.session_file.parent.mkdir(parents=True, exist_ok=True)
        self.session_file.write_text(json.dumps(session))
        return await self.link.report("")

    async def send(self, data):
        self._hooks.append(hook := await trio.open_unix_socket(self.socket))
        await hook.send_all(data)
        await self.rig.settle()
        return hook

    async def hook(self, event="PermissionRequest", command="make", pid=PID, **fields):
        body = {"hook_event_name": event, "tool_name": "Bash", "tool_input": {"command": command}}
        return await self.send(f"{pid}\n{json.dumps(body | fields)}\n".encode())

    async def asks(self, command="make", **fields):
        hook = await self.hook(command=command, **fields)
        question = (await self.says("waiting")).question
        await self.rig.advance(FILE_LAG)
        return hook, question


async def reply_to(hook):
    """All that it is sent until it is let go, without the blank lines."""
    return b"".join([chunk async for chunk in hook]).strip()


@pytest.fixture
async def claude(rig, home):
    claude = Claude(rig, home)
    await rig.nursery.start(claude.run, home)
    return claude


async def test_a_session_file_is_followed_from_before_its_folder_exists(claude, rig):
    assert await claude.link.report("") is None
    assert (await claude.says("busy")).status == "working"
    claude.files.report(claude.folder)
    await rig.settle()
    before = claude.changes
    claude.files.report(claude.session_file)
    await rig.settle()
    assert claude.changes == before + 1


@pytest.mark.parametrize("fields", [{"startedAt": 1}, {"sessionId": None}, {"status": "new"}])
async def test_a_dead_or_unknown_session_file_counts_as_none(claude, fields):
    assert await claude.says(**{"status": "idle"} | fields) is None


@pytest.mark.parametrize("text", ["", '{"a":' + "[" * 30_000], ids=["empty", "nested"])
async def test_and_so_does_one_that_stays_damaged(claude, text):
    await claude.says("busy")
    claude.session_file.write_text(text)
    claude.rig.nursery.start_soon(claude.rig.advance, 1)
    assert await claude.link.report("") is None


async def test_the_transcript_tells_the_directory_and_the_last_message(claude):
    def record(role, content, cwd, year=2999):
        line = {"type": role, "cwd": cwd, "message": {"content": content}}
        return json.dumps(line | {"timestamp": f"{year}-01-01T00:00:00.000Z"}) + "\n"

    async def told(*records):
        path.write_text("".join(records))
        report = await claude.says("idle")
        return report.directory, report.last_message

    (path := claude.folder / "projects/-shop/c.jsonl").parent.mkdir(parents=True)
    said = record("assistant", [{"type": "text", "text": "Done."}], "/shop")
    result = record("user", [{"type": "tool_result"}], "/other")
    assert await told(said, result, '{"half') == ("/other", "Done.")
    assert await told(said, record("user", "Again", "/shop")) == ("/shop", "")
    assert await told(record("assistant", "Resumed.", "/old", 2001)) == ("/shop", "Resumed.")


async def test_an_answer_reaches_its_hook_once(claude):
    hook, question = await claude.asks()
    assert await claude.channel.answer(question.id, ALLOW)
    decision = json.loads(await reply_to(hook))["hookSpecificOutput"]["decision"]
    assert decision == {"behavior": "allow"}
    assert not await claude.channel.answer(question.id, ALLOW)


async def test_the_desk_answering_first_ends_the_hook_with_no_decision(claude):
    hook, first = await claude.asks()
    claude.session_file.write_text(claude.session_file.read_text().replace("waiting", "busy"))
    assert not await claude.channel.answer(first.id, ALLOW)
    assert await reply_to(hook) == b""


async def test_the_same_question_again_is_another_even_if_the_pause_was_missed(claude):
    stale, first = await claude.asks()
    _, second = await claude.asks()
    assert (second.body, second.id != first.id, await reply_to(stale)) == ("make", True, b"")


async def test_a_tool_that_has_run_ends_its_own_hook_and_no_other(claude):
    ran, other = await claude.hook(command="one"), await claude.hook(command="two")
    assert len((await claude.says("waiting")).queued) == 1
    await claude.hook("PostToolUse", "one")
    await claude.hook("PostToolBatch", agent_id="a subagent")
    assert (await reply_to(ran), (await claude.link.report("")).question.body) == (b"", "two")
    await claude.hook("PostToolBatch")
    assert await reply_to(other) == b""


async def test_a_hook_that_hangs_up_leaves_no_question(claude, rig):
    hook, _ = await claude.asks()
    await hook.aclose()
    await rig.settle()
    assert (await claude.link.report("")).question is None


async def test_a_subagent_is_held_only_while_the_desk_has_its_dialog(claude, rig):
    await claude.says("busy")
    background = await claude.hook(agent_id="a")
    await rig.advance(UNSHOWN_FOR_SUBAGENT + HEARTBEAT)
    assert await reply_to(background) == b""
    _, question = await claude.asks(agent_id="b", agent_type="Explore")
    await rig.advance(30)
    assert "Explore" in question.context
    assert await claude.channel.answer(question.id, ALLOW)


async def test_only_the_persons_prompts_are_receipts(claude):
    before = (await claude.says("busy")).receipt
    await claude.hook("UserPromptSubmit", prompt="<task-notification>…")
    assert (await claude.link.report("")).receipt == before
    await claude.hook("UserPromptSubmit", prompt="Hello")
    assert (await claude.link.report("")).receipt != before


async def test_what_cannot_be_used_is_let_go_at_once(claude, rig, home):
    os.mkfifo(home / "fifo")
    await claude.says("waiting")
    hooks = [
        await claude.hook(pid=PID + 1),
        await claude.hook(tool_input={"command": 7}),
        await claude.hook(
            tool_name="Write", tool_input={"file_path": f"{home}/fifo", "content": ""}
        ),
        *[await claude.send(data) for data in (b"\n\n", b"%d\n[\n" % PID, b"%d\n\xff\n" % PID)],
        await claude.send(b"%d\n" % PID + b"x" * (MAX_EVENT + 1)),
    ]
    assert [await reply_to(hook) for hook in hooks] == [b""] * len(hooks)
    held = [await claude.hook() for _ in range(MAX_HELD + 1)]
    assert (await reply_to(held[-1]), rig.health(claude.channel).restarts) == (b"", 0)
    assert os.stat(claude.socket).st_mode & 0o077 == 0
