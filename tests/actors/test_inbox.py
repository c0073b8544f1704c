"""Inbox, with real transcripts and scripted file events."""

import attrs
import pytest

from crook.actors.services.inbox import service
from crook.actors.services.inbox.listener import PAUSE
from crook.actors.services.inbox.opened import OpenedNews
from crook.actors.services.tasks.store import TaskStore
from crook.actors.services.tasks.task import Task
from crook.actors.services.transcripts.library import TranscriptLibrary
from crook.bus.demand import LATELY, DemandTracker
from crook.bus.facts.demand import INBOX
from tests.support.actors import make_agent, make_pane, make_shell
from tests.support.fake_system import FakeProcesses, FakeWatcher
from tests.support.pull_facts import REPO
from tests.support.transcripts import Claude, Opencode

PANES = [make_pane(f"w1:p{n}", "working", terminal_id=f"t{n}") for n in (1, 2)]
ONE, TWO = (pane.id for pane in PANES)


class World:
    """Two agents in one folder, each with a conversation that is named after its terminal."""

    def __init__(self, rig, home, database):
        self.rig, bus, self.watcher = rig, rig.bus, FakeWatcher()
        self.demand = rig.start(DemandTracker, rig.writers.demand)
        library = rig.start(TranscriptLibrary, bus, lambda: self.watcher, FakeProcesses())
        self.tasks = TaskStore(database)
        self.opened = rig.start(OpenedNews, bus, rig.writers.opened, database)
        self.inbox = rig.start(service.Inbox, bus, self.demand, library, self.tasks)
        self.transcripts = [Claude(home, "/shop", pane.terminal_id) for pane in PANES]
        rig.list_panes(*PANES)
        rig.writers.repos.put("/shop", REPO)
        for pane, transcript in zip(PANES, self.transcripts, strict=True):
            transcript.say("user", f"Task of {pane.id}")
            rig.writers.shells.put(pane.id, make_shell(terminal_id=pane.terminal_id))
            self.agent(pane)

    def agent(self, pane, **fields):
        agent = make_agent(pane, **{"conversation": pane.terminal_id} | fields)
        self.rig.writers.agents.put(pane.id, agent)

    async def summary(self, pane_id=ONE):
        await self.rig.advance(3 * PAUSE)
        return self.inbox.summaries.get(pane_id)


@pytest.fixture
async def world(rig, home, database):
    world = World(rig, home, database)
    world.demand.note_read(INBOX)
    await world.summary()
    return world


async def test_a_change_costs_only_its_own_pane_and_nothing_once_nobody_follows(world, monkeypatch):
    summarised, summarise = [], service.summarise

    def counted(bus, pane, **known):
        summarised.append(pane.id)
        return summarise(bus, pane, **known)

    monkeypatch.setattr(service, "summarise", counted)
    world.transcripts[0].say("assistant", "**Hello**")
    world.watcher.report(world.transcripts[0].path)
    world.agent(PANES[0], seq=2)
    one = await world.summary()
    assert (one.task, one.says, one.doing) == (f"Task of {ONE}", "Hello", "Thinking")
    assert set(summarised) == {ONE}

    summarised.clear()
    await world.rig.advance(2 * LATELY)
    assert not world.watcher.watched
    world.transcripts[0].say("assistant", "Unheard")
    world.agent(PANES[0], seq=3, status="blocked")
    await world.summary()
    assert (summarised, world.inbox.count_now()) == ([], 1)
    world.demand.note_read(INBOX)
    assert ((await world.summary()).says, world.inbox.count) == ("Unheard", 1)


async def test_a_new_conversation_keeps_nothing_of_the_last(world, home):
    world.agent(PANES[0], conversation="cleared")
    assert not (await world.summary()).task
    (cleared := Claude(home, "/shop", "cleared")).say("user", "Another task")
    world.watcher.report(str(cleared.path))
    assert (await world.summary()).task == "Another task"


async def test_a_conversation_in_a_database_is_followed_too(world, home):
    (opencode := Opencode(home, "/shop", "ses")).say("user", "Add a basket")
    world.agent(PANES[0], kind="opencode", conversation="ses")
    assert (await world.summary()).task == "Add a basket"
    opencode.say("assistant", "Added.")
    world.watcher.report(str(opencode.path))
    assert (await world.summary()).says == "Added."


async def test_only_the_present_id_marks_news_as_opened(world):
    world.agent(PANES[0], status="done", status_id=1)
    old = (await world.summary()).unread_id
    world.agent(PANES[0], status="done", status_id=2)
    present = (await world.summary()).unread_id
    for pane_id, unread_id in ((ONE, old), (TWO, present), (ONE, ""), ("w9:p9", "nonsense")):
        await world.opened.mark(pane_id, unread_id)
    assert ((await world.summary()).unread, world.inbox.count) == ("done", 1)
    for _ in range(2):
        await world.opened.mark(ONE, present)
        assert not (await world.summary()).unread
    assert world.inbox.count == 0


async def test_what_was_opened_long_ago_stays_so_while_it_holds(world, monkeypatch):
    monkeypatch.setattr("crook.actors.services.inbox.opened.MAX_KEPT", 4)
    for pane, status_id in [(PANES[0], 1), *((PANES[1], n) for n in range(2, 12))]:
        world.agent(pane, status="done", status_id=status_id)
        await world.opened.mark(pane.id, f"turn-{status_id}")
    assert not (await world.summary()).unread
    assert len(world.rig.bus.opened) <= 4


async def test_a_new_task_lends_its_prompt_and_counts_while_it_has_failed(world):
    blank = dict.fromkeys(("repo", "name", "branch", "base", "base_branch", "base_commit"), "")
    blank |= {"folder": "", "setup": "", "kind": "claude", "session": "default"}
    world.agent(PANES[0], conversation="unwritten")
    world.tasks.show(
        Task(id="a", prompt="Add\na basket", terminal_id="t1", state="failed", **blank)
    )
    assert ((await world.summary()).task, world.inbox.count) == ("Add a basket", 1)
    await world.tasks.remove("a")
    assert not (await world.summary()).task
    assert world.inbox.count == 0


async def test_a_pane_is_kept_while_herdr_is_down_and_one_that_reuses_its_id_is_new(world, rig):
    world.agent(PANES[0], status="done")
    await world.summary()
    rig.lose_herdr()
    kept = await world.summary()
    assert (kept.task, kept.project, bool(kept.unread)) == (f"Task of {ONE}", "shop", False)
    rig.list_panes(make_pane(ONE, terminal_id="new"))
    assert not (await world.summary()).task
    assert (await world.summary(TWO), world.inbox.count) == (None, 0)


async def test_a_pane_keeps_its_tree_in_an_unread_folder_but_not_in_a_deleted_one(rig, world):
    rig.writers.repos.put("/shop", attrs.evolve(REPO, root="/shop"))
    await world.summary()
    rig.writers.shells.put(ONE, make_shell("/shop/web", terminal_id="t1"))
    assert (await world.summary()).root == "/shop"
    rig.list_panes(attrs.evolve(PANES[0], reported_cwd="/shop/web"), PANES[1])
    rig.writers.shells.put(ONE, make_shell(None, terminal_id="t1"))
    assert not (await world.summary()).root


async def test_a_pane_that_moves_is_unchanged_while_its_agent_is_found_again(world, rig):
    world.agent(PANES[0], status="done")
    before = await world.summary()
    rig.list_panes(make_pane("w2:p1", "done", terminal_id="t1"), PANES[1])
    rig.writers.agents.drop(ONE)
    assert (await world.summary("w2:p1"), world.inbox.count) == (before, 1)
    assert await world.summary(ONE) is None

    await world.opened.mark("w2:p1", before.unread_id)
    world.agent(rig.bus.panes.get("w2:p1"), status="done")
    assert not (await world.summary("w2:p1")).unread
