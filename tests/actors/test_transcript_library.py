"""TranscriptLibrary as an actor: whose a conversation is, and the watches that it lends."""

import math
import time

import pytest
import trio

from crook.actors.services.transcripts.library import TranscriptLibrary
from crook.actors.services.transcripts.store import NoTranscript
from crook.actors.services.transcripts.tenancy import Tenancy
from crook.bus.facts.agents import ProcessId
from tests.support.actors import make_agent, make_pane, make_shell
from tests.support.fake_system import FakeProcesses
from tests.support.transcripts import Claude, Codex, Opencode, Opencode2


class QuietWatcher:
    closed = False

    async def changes(self):
        await trio.sleep_forever()

    def close(self):
        self.closed = True


async def test_a_crash_ends_the_lent_watches_and_those_who_ask_then_get_new_ones(rig):
    library, lent = rig.start(TranscriptLibrary, rig.bus, QuietWatcher, None), []

    async def borrow():
        lent.append(await library.watches())

    await borrow()
    await rig.crash(library)
    rig.nursery.start_soon(borrow)
    await rig.settle()
    assert len(lent) == 1
    await rig.restart(library)
    states = [(watches.watcher.closed, ended.is_set()) for watches, ended in lent]
    assert states == [(True, True), (False, False)]


class Folder:
    """Agents of one kind that come and go in one directory, and name no conversation."""

    def __init__(self, rig, home, writer):
        self.rig, self.home, self.writer, self.panes = rig, home, writer, {}
        rig.show_panes()
        self.library = rig.start(TranscriptLibrary, rig.bus, QuietWatcher, self)

    def unix_time(self, started):
        return started

    async def _settle(self):
        await self.rig.settle()
        await trio.to_thread.run_sync(time.sleep, 0.02)  # The stores' times are coarse.

    async def start(self, pane_id, **fields):
        await self._settle()
        pane = self.panes[pane_id] = make_pane(pane_id, "idle")
        self.rig.list_panes(*self.panes.values())
        fields = {"kind": self.writer.kind, "process": ProcessId(1, time.time()), **fields}
        self.rig.writers.agents.put(pane_id, make_agent(pane, **fields))
        await self._settle()

    async def close(self, pane_id):
        del self.panes[pane_id]
        self.rig.list_panes(*self.panes.values())
        self.rig.writers.agents.drop(pane_id)
        await self._settle()

    def begin(self, session):
        store = self.writer(self.home, "/shop", session)
        store.say("user", "go")
        return store

    async def shown_in(self, pane_id):
        try:
            source = await self.library.locate(self.panes[pane_id])
        except NoTranscript:
            return "not sure"
        return source and source.session_id


UNNAMED = pytest.mark.parametrize("writer", [Claude, Opencode, Opencode2])


@UNNAMED
async def test_a_restarted_agent_does_not_inherit_a_conversation(rig, home, writer):
    folder = Folder(rig, home, writer)
    await folder.start("a")
    folder.begin("old")
    assert await folder.shown_in("a") == "old"
    await folder.start("a")
    assert await folder.shown_in("a") is None
    folder.begin("new")
    assert await folder.shown_in("a") == "new"


@UNNAMED
async def test_a_neighbours_conversation_is_not_shown_even_after_it_closes(rig, home, writer):
    folder = Folder(rig, home, writer)
    await folder.start("a")
    await folder.start("b")
    neighbours = folder.begin("b's")
    assert await folder.shown_in("a") == "not sure"
    await folder.close("b")
    neighbours.say("assistant", "A server may finish the turn.")
    assert await folder.shown_in("a") == "not sure"
    folder.begin("a's")
    assert await folder.shown_in("a") == "a's"


async def test_a_neighbour_counts_before_crook_has_looked_at_it(rig, home):
    folder = Folder(rig, home, Claude)
    await folder.start("a")
    folder.begin("anyone's")
    rig.list_panes(*folder.panes.values(), make_pane("far", "idle", cwd="/blog"))
    assert await folder.shown_in("a") == "anyone's"
    rig.list_panes(*folder.panes.values(), make_pane("near", "idle"))
    assert await folder.shown_in("a") == "not sure"


async def test_nothing_is_taken_for_granted_about_the_time_that_herdr_was_down(rig, home):
    folder = Folder(rig, home, Claude)
    await folder.start("a")
    process = rig.bus.agents.get("a").process
    rig.lose_herdr()
    await rig.settle()
    folder.begin("anyone's")
    await folder.start("a", process=process)
    assert await folder.shown_in("a") == "not sure"


@pytest.mark.parametrize("writer", [Opencode, Opencode2])
async def test_opencode_claims_a_session_by_making_it_or_by_a_prompt(rig, home, writer):
    resumed, folder = writer(home, "/shop", "resumed"), Folder(rig, home, writer)
    await folder.start("a")
    resumed.say("user", "go on")
    assert await folder.shown_in("a") == "resumed"
    await folder.start("a")
    writer(home, "/shop", "not prompted yet")
    assert await folder.shown_in("a") == "not prompted yet"


async def test_codex_is_shown_only_the_conversation_that_it_names(rig, home):
    folder = Folder(rig, home, Codex)
    await folder.start("a")
    folder.begin("one")
    assert await folder.shown_in("a") == "not sure"
    await folder.start("a", conversation="one")
    assert await folder.shown_in("a") == "one"


async def test_opencodes_session_is_read_from_the_tables_that_had_it_last(rig, home):
    async def said():
        source = await folder.library.locate(folder.panes["a"])
        entries = await folder.library.read(source, lambda log: log.entries(1, log.total))
        return [entry.text for entry in entries]

    folder = Folder(rig, home, Opencode)
    old = folder.begin("one")
    await folder.start("a", conversation="one")
    Opencode2(home, "/shop", "one").say("user", "in the new tables")
    assert await said() == ["in the new tables"]
    await folder.start("a", conversation="one")
    old.say("user", "back in version 1")
    assert await said() == ["go", "back in version 1"]


async def test_opencode_2s_entries_are_released_once_final_and_never_change(rig, home):
    async def released():
        source = await folder.library.locate(folder.panes["a"])
        generation, entries = await folder.library.read(
            source, lambda log: (log.generation, log.entries(1, log.total))
        )
        return generation, [entry.text or entry.kind for entry in entries]

    def reply(*parts, completed=False):
        store.message("assistant", seq, completed=completed, content=parts)

    def call(status):
        return {"type": "tool", "id": "c", "name": "shell", "state": {"status": status}}

    folder = Folder(rig, home, Opencode2)
    await folder.start("a")
    store, text = folder.begin("one"), {"type": "text", "text": "Looking."}
    seq = store.message("assistant", completed=False, content=[text | {"text": "Loo"}])
    assert await released() == (0, ["go"])
    reply(text, call("streaming"))
    assert await released() == (0, ["go", "Looking."])
    reply(text, call("running"))
    assert await released() == (0, ["go", "Looking.", "tool_call"])
    reply(text, call("completed"), completed=True)
    store.message("idle")
    store.message("hologram")
    assert (await released())[1][3:] == ["tool_result", "[hologram message]"]
    store.db.execute("DELETE FROM session_message WHERE seq >= ?", (seq,))
    assert await released() == (1, ["go"])


async def test_an_agent_that_left_before_it_was_seen_was_there_all_the_same(rig):
    brief, staying = (make_pane(f"w1:p{n}", "idle", terminal_id=f"t{n}") for n in (1, 2))
    rig.list_panes(brief, staying)
    for pane in (brief, staying):
        rig.writers.shells.put(pane.id, make_shell(terminal_id=pane.terminal_id))
    rig.writers.agents.put(staying.id, agent := make_agent(staying))
    tenancy = Tenancy(rig.bus, FakeProcesses())
    async with trio.open_nursery() as nursery:
        nursery.start_soon(tenancy.follow)
        await rig.advance(1)
        assert tenancy.alone_since(agent, "/shop") == math.inf
        before_it_left = time.time()
        rig.list_panes(staying)
        assert before_it_left <= tenancy.alone_since(agent, "/shop") < math.inf
        nursery.cancel_scope.cancel()
