"""A transcript's tail, as its conversation changes and when the disk hangs."""

import threading

import pytest
import trio

from crook.actors.adapters.system.choice import choose_system
from crook.actors.services.transcripts import tail
from crook.actors.services.transcripts.library import TranscriptLibrary
from tests.support.actors import make_pane
from tests.support.transcripts import Claude, Codex
from tests.support.waiting import PATIENCE


async def test_it_can_be_cancelled_while_it_looks_at_a_hung_disk(rig, monkeypatch):
    hung, released, finished = trio.Event(), threading.Event(), threading.Event()

    def hang(paths):
        trio.from_thread.run_sync(hung.set)
        released.wait(PATIENCE)
        finished.set()
        return dict.fromkeys(paths)

    async def send(frame):
        pass

    monkeypatch.setattr(tail, "_stamps", hang)
    monkeypatch.setattr(tail, "MIN_GAP", 0)
    rig.show_panes(pane := make_pane(status="idle"))
    system = choose_system(portable=False)
    library = rig.start(TranscriptLibrary, rig.bus, system.open_file_watcher, system.processes)
    async with trio.open_nursery() as nursery:
        nursery.start_soon(tail.Tail(rig.bus, None, library, pane, send).run, None, "")
        await hung.wait()
        nursery.cancel_scope.cancel()
    assert not finished.is_set()
    released.set()


class Client:
    """Follows a pane whose agent names its conversation, with real file events."""

    def __init__(self, rig, kind):
        self.rig, self.kind, self.pane = rig, kind, make_pane(status="idle")
        self.agent_is_in("one")
        system = choose_system(portable=False)
        if system.name == "portable":  # Its watcher reads at intervals.
            trio.lowlevel.current_clock().rate = 1
        self.library = rig.start(TranscriptLibrary, rig.bus, system.open_file_watcher, None)
        self._send, self._frames = trio.open_memory_channel(1000)

    def agent_is_in(self, conversation):
        self.rig.show_panes(self.pane, kind=self.kind, conversation=conversation, speaks=True)

    def follow(self):
        following = tail.Tail(self.rig.bus, None, self.library, self.pane, self._send.send)
        self.rig.nursery.start_soon(following.run, None, "")

    async def until(self, frame_type):
        async for frame in self._frames:
            if frame.type == frame_type:
                return frame

    async def entry(self):
        return (await self.until("entry")).entry


@pytest.fixture
def no_gap(monkeypatch):
    monkeypatch.setattr(tail, "MIN_GAP", 0)


async def test_it_follows_a_file_that_moves_and_then_the_next_conversation(rig, home, no_gap):
    store, client = Claude(home, "/shop"), Client(rig, "claude")
    store.say("user", "first")
    client.follow()
    assert (await client.entry()).text == "first"
    await rig.settle()

    moved = Claude(home, "/shop-fix")
    moved.path.parent.mkdir()
    store.path.rename(moved.path)
    moved.say("user", "second")
    assert [(await client.entry()).text for _ in range(2)] == ["first", "second"]

    client.agent_is_in("two")
    assert (await client.until("hello")).total == 0
    Claude(home, "/shop", "two").say("user", "third")
    assert (await client.entry()).text == "third"


async def test_codexs_messages_commands_and_subagents(rig, home, no_gap):
    store, client = Codex(home, "/shop"), Client(rig, "codex")
    store.say("user", "go")
    client.follow()
    assert (await client.entry()).text == "go"
    store.run("make", "no rule")
    call, result = (await client.entry()).tool, (await client.entry()).result
    assert (call.command, result.ok, result.output_summary) == ("make", False, "no rule")
    child = store.spawn()
    (row,) = (await client.until("subagents")).subagents
    assert (row.agent_id, row.agent_type, row.done) == ("child", "explorer", False)
    store.finish(child)
    while not row.done:
        (row,) = (await client.until("subagents")).subagents
    assert row.tool_use_id == "spawn"
