"""AgentObserver, with a scripted Herdr, process table and channel."""

import contextlib

import attrs
import pytest
from structlog.testing import capture_logs

from crook.actors.adapters.agents.channel import Report
from crook.actors.observers.agents.asking import AFTERGLOW, ASKED_AGAIN_AFTER
from crook.actors.observers.agents.numbers import Numbers
from crook.actors.observers.agents.observer import AgentObserver
from crook.actors.observers.agents.pacing import DIALOG_UNWATCHED, LATER_LOOKS
from crook.actors.observers.agents.sight import CODEX_START, SETTLE
from crook.actors.observers.agents.statuses import Statuses
from crook.actors.observers.agents.watch import NEWS_DEADLINE, RETRY_AFTER
from crook.bus import Status, Subscription
from crook.bus.facts.herdr import ListedAgent, Pane, Session
from crook.bus.facts.presses import Press
from crook.bus.facts.questions import Question
from tests.support.actors import make_shell
from tests.support.fake_herdr import FakeHerdr
from tests.support.fake_system import FakeProcesses, FakeTerminals
from tests.support.screens import RECORDED, claude_box, claude_dialog

PANE, SHELL, AGENT = "w1:p1", 100, 200
MOMENT = 0.25
NEXT_LOOK = DIALOG_UNWATCHED + MOMENT


class ScriptedChannel:
    def __init__(self):
        self.said, self.changed = None, None

    @contextlib.asynccontextmanager
    async def follow(self, agent, changed):
        self.changed = changed
        try:
            yield self
        finally:
            self.changed = None

    async def report(self, title):
        return self.said


class World:
    def __init__(self, rig, herdr, database):
        self.rig, self.bus, self.herdr, self._database = rig, rig.bus, herdr, database
        self.processes, self.channel, self.at_desk = FakeProcesses(), ScriptedChannel(), False
        self.terminals = FakeTerminals()
        self.terminals.is_heard = True
        self._herdr_seq = self._stamp = 0
        self.processes.spawn(SHELL)
        herdr.shell_pids[PANE], herdr.screens[PANE] = SHELL, claude_box()
        session = Session(name="default", socket_path=herdr.path, version="0.8.2", protocol=20)
        rig.writers.sessions.put("default", session)
        self.pane = Pane(
            id=PANE,
            session="default",
            local_id=PANE,
            terminal_id="t",
            reported_cwd="/",
            listed=None,
        )
        self.change_pane()

    async def start(self):
        self.observer = self.rig.start(
            AgentObserver,
            self.bus,
            self.rig.writers.agents,
            processes=self.processes,
            terminals=self.terminals,
            channels={"claude": self.channel},
            numbers=Numbers(self._database),
            statuses=Statuses(self._database, self.processes),
            someone_is_at_desk=lambda session: self.at_desk and session == "default",
        )
        return await self.after()

    def change_pane(self, **changes):
        self.pane = attrs.evolve(self.pane, **changes)
        self.rig.writers.panes.replace("default", {PANE: self.pane})

    def run(self, pid, name, **fields):
        """Give the terminal to a new process."""
        self.processes.spawn(pid, name=name, **{"arguments": (name,)} | fields)
        self.herdr.groups[PANE] = pid
        self.rig.writers.shells.put(PANE, attrs.evolve(make_shell(), foreground_group=pid))

    async def after(self, seconds=MOMENT):
        await self.rig.advance(seconds)
        return self.bus.agents.get(PANE)

    async def herdr_says(self, status, kind="claude", **fields):
        self._herdr_seq += 1
        listed = ListedAgent(kind=kind, status=status, seq=self._herdr_seq, **fields)
        self.change_pane(listed=listed)
        return await self.after()

    async def agent_says(self, status, **fields):
        self._stamp += 1
        self.channel.said = Report(status=status, **{"stamp": str(self._stamp), **fields})
        self.channel.changed()
        return await self.after()

    def show(self, screen):
        self.herdr.screens[PANE] = screen
        self.terminals.write(self.herdr.groups.get(PANE))

    def press(self, **fields):
        agent = self.bus.agents.get(PANE)
        question = agent.question.id if agent.question else ""
        self.rig.writers.presses.put(PANE, Press(seq=agent.seq, question=question, **fields))


@pytest.fixture
async def empty(rig, home, database):
    """A pane with only a shell, and no observer yet."""
    return World(rig, await FakeHerdr(home / "herdr.sock", rig.nursery).start(), database)


@pytest.fixture
async def world(empty):
    """An idle Claude Code that has said nothing yet."""
    await empty.start()
    empty.run(AGENT, "claude")
    assert (await empty.herdr_says("idle")).status == "idle"
    return empty


def asks(command, question_id=None):
    return Question(id=question_id or command, kind="command", title="Run it?", body=command)


async def test_the_agents_own_word_comes_before_herdrs(world):
    await world.herdr_says("done")
    agent = await world.agent_says("waiting", question=asks("make"), conversation="c")
    assert (agent.status, agent.question, agent.conversation) == ("blocked", asks("make"), "c")
    assert await world.herdr_says("blocked") == agent  # Herdr catching up is no new question.
    assert (await world.agent_says("working")).status == "working"


async def test_an_agent_that_has_left_is_gone_although_herdr_lists_it(world):
    world.processes.exit(AGENT)
    world.run(300, "tee")
    assert await world.after() is None
    assert (world.bus.agents.status_of(PANE), world.channel.changed) == (Status.LIVE, None)
    world.run(400, "claude")
    assert (await world.after()).process.pid == 400


async def test_a_stale_listing_from_before_crook_started_is_not_believed(empty):
    empty.run(300, "ssh")
    await empty.herdr_says("idle")
    assert await empty.start() is None


async def test_an_agent_that_is_only_reported_has_no_process(empty):
    await empty.start()
    empty.run(300, "docker")
    empty.show(claude_dialog("make"))
    agent = await empty.herdr_says("idle")
    assert (agent.status, agent.process) == ("idle", None)


async def test_a_dialog_that_herdr_misses_is_found_some_time_after_the_start(world):
    await world.after(3)
    world.show(claude_dialog("make"))
    agent = await world.after(4)
    assert (agent.status, agent.question.body) == ("blocked", "make")


async def test_a_quiet_agent_is_left_alone(world):
    await world.after(60)
    calls = len(world.herdr.requests)
    await world.after(600)
    assert len(world.herdr.requests) == calls


async def test_a_wait_at_no_known_dialog_shows_the_screen_and_no_yes(world):
    world.show("Sign in at the link above\n\nPaste the code >")
    question = (await world.agent_says("waiting")).question
    assert (question.kind, question.options) == ("unreadable", ())
    assert "Paste the code >" in question.body


async def test_a_question_that_follows_another_has_a_new_seq(world):
    world.show(claude_dialog("rm -rf build && make"))
    first = await world.herdr_says("blocked")
    world.show(claude_dialog("git push"))
    second = await world.after(NEXT_LOOK)
    assert (second.question.body, second.seq > first.seq) == ("git push", True)


async def test_an_answered_dialog_is_not_offered_until_it_is_asked_again(world):
    world.show(claude_dialog("make"))
    first = await world.herdr_says("blocked")
    world.press()
    answered = await world.after()
    assert (answered.seq, answered.question) == (first.seq, None)
    again = await world.after(ASKED_AGAIN_AFTER + 1)
    assert (again.question.body, again.question.id != first.question.id) == ("make", True)


async def test_a_new_stamp_makes_the_same_dialog_a_new_question_at_once(world):
    world.show(claude_dialog("make"))
    first = await world.agent_says("waiting")
    world.press()
    assert (await world.agent_says("waiting")).question.id != first.question.id


async def test_herdrs_lag_after_an_answer_is_no_question(world):
    world.show(claude_dialog("make"))
    first = await world.herdr_says("blocked")
    world.show(claude_box())
    world.press()
    lagging = await world.after(AFTERGLOW - MOMENT)
    assert (lagging.seq, lagging.question) == (first.seq, None)


async def test_the_dialog_of_a_signalled_question_is_not_asked_after_it(world):
    world.show(claude_dialog("make"))
    await world.agent_says("waiting", question=asks("make"))
    assert (await world.agent_says("waiting")).question is None
    # Its hook has died, and the dialog is still there.
    assert (await world.after(AFTERGLOW + 1)).question.body == "make"


async def test_typing_into_a_dialog_at_the_desk_is_no_new_question(world):
    world.show("What is the code?\n\n> 1")
    first = await world.agent_says("waiting")
    world.show("What is the code?\n\n> 12")
    later = await world.after(NEXT_LOOK)
    assert (later.seq, later.reworded, "12" in later.question.body) == (first.seq, True, True)


async def test_another_command_under_the_same_title_is_new_even_if_one_is_cut(world):
    seqs = []
    for screen in (RECORDED["claude-tall-150x40"], claude_dialog("git push -f")) * 2:
        world.show(screen)
        await world.agent_says("waiting")
        seqs.append((await world.after(NEXT_LOOK)).seq)
    assert len(set(seqs)) == 4


async def test_a_dialog_that_claude_puts_off_is_no_question_until_it_is_drawn(world):
    world.show(f"● Running it\n\n  Waiting for permission…\n{claude_box()}")
    await world.agent_says("waiting")
    assert (await world.after(60)).status == "working"
    world.show(claude_dialog("make"))
    assert (await world.after(1)).question.body == "make"


async def test_a_look_that_is_asked_for_as_the_kind_changes_sees_the_new_agent(world):
    seen = []

    async def change_and_look():
        world.run(AGENT + 1, "codex")
        world.change_pane(listed=ListedAgent(kind="codex", status="idle", seq=9))
        await world.bus.look_again_at_agents.at([PANE])
        seen.append(world.bus.agents.get(PANE))

    world.rig.nursery.start_soon(change_and_look)
    await world.after()
    assert [agent and agent.kind for agent in seen] == ["codex"]


async def test_of_several_questions_the_one_at_the_desk_comes_first(world):
    world.show(claude_dialog("npm test"))
    agent = await world.agent_says("waiting", question=asks("npm test"), queued=(asks("git push"),))
    assert agent.question.id == "npm test"
    world.show(claude_dialog("git push"))
    assert (await world.after(NEXT_LOOK)).question.id == "git push"


@pytest.mark.parametrize("speaks", [True, False])
@pytest.mark.parametrize(
    ("in_view", "at_desk", "status"),
    [(True, False, "done"), (True, True, "idle"), (False, True, "done")],
)
async def test_a_turn_is_done_unless_someone_saw_it_end(world, speaks, in_view, at_desk, status):
    says, world.at_desk = world.agent_says if speaks else world.herdr_says, at_desk
    world.change_pane(in_view=in_view)
    await says("working")
    assert (await says("idle")).status == status


async def test_done_lasts_until_the_desk_looks(world):
    await world.agent_says("working")
    await world.agent_says("idle")
    assert (await world.herdr_says("done")).status == "done"
    assert (await world.herdr_says("idle")).status == "idle"


@pytest.mark.parametrize(("at_desk", "status"), [(True, "idle"), (False, "done")])
async def test_a_turn_is_seen_by_whoever_comes_back_and_leaves_its_tab(world, at_desk, status):
    world.change_pane(in_view=True)
    await world.agent_says("working")
    assert (await world.agent_says("idle")).status == "done"
    world.at_desk = at_desk
    world.change_pane(in_view=False)
    assert (await world.after()).status == status


async def test_a_turn_too_brief_to_be_seen_is_done(world):
    await world.agent_says("idle", receipt="1")
    first = await world.agent_says("idle", receipt="2")
    second = await world.agent_says("idle", receipt="3")
    assert (first.status, second.status, second.seq > first.seq) == ("done", "done", True)


async def test_an_interrupted_turn_and_a_closed_menu_are_not_done(world):
    await world.agent_says("working")
    world.press(ends_turn=True)
    assert (await world.agent_says("idle")).status == "idle"
    await world.agent_says("waiting")
    assert (await world.agent_says("idle")).status == "idle"
    await world.agent_says("working")
    assert (await world.agent_says("idle")).status == "done"


async def test_the_directory_is_set_only_for_another_work_tree(empty, home):
    for folder in ("shop/.git", "shop/src", "other/.git", "other/src", "plain"):
        (home / folder).mkdir(parents=True)
    await empty.start()
    empty.run(AGENT, "claude", cwd=str(home / "shop"))
    await empty.herdr_says("idle")
    said = ("shop/src", "other/src", "plain")
    found = [(await empty.agent_says("idle", directory=str(home / d))).directory for d in said]
    assert found == [None, str(home / "other"), None]


async def test_herdrs_conversation_is_not_believed_of_codex(empty):
    await empty.start()
    assert (await empty.herdr_says("idle", "codex", session="another's")).conversation == ""
    assert (await empty.herdr_says("idle", "opencode", session="own")).conversation == "own"


async def test_a_seq_outlives_a_restart_only_with_its_question(world):
    world.show(claude_dialog("make"))
    first = await world.herdr_says("blocked")
    await world.rig.crash(world.observer)
    assert world.bus.agents.status_of(PANE) is Status.UNAVAILABLE
    await world.rig.restart(world.observer)
    assert await world.after() == first
    world.change_pane(terminal_id="after Herdr's restart")
    assert (await world.after()).seq > first.seq


async def test_while_herdr_is_down_nothing_is_known_and_nothing_is_lost(world):
    before = await world.agent_says("waiting", question=asks("make"))
    world.rig.writers.panes.mark("default", Status.UNAVAILABLE)
    assert (await world.after(), PANE in world.bus.agents) == (None, True)
    world.change_pane()
    assert await world.after() == before


async def test_a_pane_that_closes_under_a_look_is_gone_and_never_unavailable(world):
    with Subscription(history_of=[world.bus.agents]) as changes:
        await changes.next()
        world.herdr.closed.add(PANE)
        world.channel.changed()
        await world.after()
        world.rig.writers.panes.replace("default", {})
        await world.after()
        assert (await changes.next()).history(world.bus.agents) == [(PANE, None, False)]


async def test_an_agent_that_leaves_under_a_look_is_gone_and_never_unavailable(world):
    for _ in range(20):  # Trio picks at random whether the watch or the observer runs first.
        await world.herdr_says("idle")
        with Subscription(history_of=[world.bus.agents]) as changes:
            await changes.next()
            world.channel.changed()
            world.change_pane(listed=None)
            await world.after()
            assert (await changes.next()).history(world.bus.agents) == [(PANE, None, False)]


async def test_a_pane_that_herdr_lists_but_cannot_find_is_unavailable(world):
    world.herdr.closed.add(PANE)
    world.channel.changed()
    await world.after(NEWS_DEADLINE + MOMENT)
    assert world.bus.agents.status_of(PANE) is Status.UNAVAILABLE
    world.herdr.closed.clear()
    assert (await world.after(2 * NEWS_DEADLINE)).status == "idle"


async def test_an_agent_is_seen_again_after_a_want_of_descriptors(world):
    before = await world.agent_says("waiting", question=asks("make"))
    world.processes.out_of_descriptors = True
    world.channel.changed()
    with capture_logs() as logged:
        await world.after(5 * RETRY_AFTER)
    assert [entry["event"] for entry in logged] == ["cannot look at an agent"]
    assert world.bus.agents.status_of(PANE) is Status.UNAVAILABLE
    assert world.rig.health(world.observer).restarts == 0
    world.processes.out_of_descriptors = False
    assert await world.after(2 * RETRY_AFTER) == before


async def test_only_the_first_status_predates_crook(empty):
    empty.run(AGENT, "claude")
    await empty.herdr_says("done")
    agent = await empty.start()
    assert (agent.status, agent.predates_crook) == ("done", True)
    assert not (await empty.herdr_says("working")).predates_crook


async def test_a_codex_that_only_starts_up_has_not_finished_a_turn(empty, home):
    thread = "01a2b42d-d9db-7c13-8ad1-f0ec08ae8ec1"
    await empty.start()
    empty.show("")
    empty.run(AGENT, "codex", open_files=(files := [f"{home}/thread-writer-locks/{thread}.lock"]))
    for said in ("idle", "working", "done"):
        agent = await empty.herdr_says(said, kind="codex", session="another pane's")
        assert (agent.status, agent.conversation) == ("idle", thread)

    (rollout := home / f"rollout-2026-12-26T21-07-13-{thread}.jsonl").write_text("{}\n")
    files.append(str(rollout))
    assert (await empty.herdr_says("working", kind="codex")).status == "working"
    assert (await empty.herdr_says("idle", kind="codex")).status == "done"


@pytest.fixture
async def unheard(empty):
    """A Codex on the shared server, long at its trust dialog, that has just set its title."""
    await empty.start()
    empty.show("")
    empty.run(AGENT, "codex")
    await empty.herdr_says("idle", kind="codex")
    await empty.after(10 * CODEX_START)
    empty.change_pane(title="shop")
    return empty


@pytest.mark.parametrize("said", [("working", "idle"), ("working", "done"), ("idle",)])
async def test_nor_has_one_whose_spinner_comes_before_its_server_is_heard(unheard, said):
    for status in said:
        assert (await unheard.herdr_says(status, kind="codex")).status == "idle"
    assert (await unheard.after(2 * CODEX_START)).status == "idle"


@pytest.mark.parametrize(("title", "seconds"), [("fix it | shop", 0), ("shop", CODEX_START + 1)])
async def test_but_one_that_stays_unheard_has_turns(unheard, title, seconds):
    await unheard.herdr_says("working", kind="codex")
    await unheard.herdr_says("idle", kind="codex")
    unheard.change_pane(title=title)
    await unheard.after(seconds)
    assert (await unheard.herdr_says("working", kind="codex")).status == "working"
    assert (await unheard.herdr_says("idle", kind="codex")).status == "done"


async def test_even_if_its_title_changes_with_each_turn(unheard):
    for title in ("Starting", "Ready"):
        unheard.change_pane(title=title)
        await unheard.after(CODEX_START + 1)
    for title, said, status in [("Working", "working", "working"), ("Ready", "idle", "done")]:
        unheard.change_pane(title=title)
        assert (await unheard.herdr_says(said, kind="codex")).status == status


async def test_a_launcher_gives_way_to_the_program_that_it_starts(empty):
    await empty.start()
    empty.run(AGENT, "node", arguments=("node", "/usr/bin/codex"))
    assert (await empty.herdr_says("idle", kind="codex")).process.pid == AGENT
    empty.run(AGENT + 1, "codex", parent=AGENT)
    agent = await empty.after(1)
    assert (agent.process.pid, agent.parent_pid) == (AGENT + 1, AGENT)


async def watched_anew(world, meanwhile=None):
    """The agent as a new watch finds it, as after a restart of crook or a move."""
    await world.rig.crash(world.observer)
    if meanwhile:
        await meanwhile()
    await world.rig.restart(world.observer)
    return await world.after()


async def test_a_turn_that_only_crook_calls_done_stays_so_under_a_new_watch(world):
    world.change_pane(in_view=True)
    await world.agent_says("working")
    done = await world.agent_says("idle")
    again = await watched_anew(world)
    assert (again.status, again.status_id, again.since) == ("done", done.status_id, done.since)
    world.change_pane(terminal_id="handed over")
    again = await world.after()
    assert (again.status, again.status_id, again.since) == ("done", done.status_id, done.since)
    assert done.since


async def test_a_turn_that_was_interrupted_or_seen_meanwhile_is_not_done_under_a_new_watch(world):
    await world.herdr_says("working")
    world.press(ends_turn=True)
    assert (await world.herdr_says("done")).status == "idle"
    assert (await watched_anew(world)).status == "idle"
    await world.herdr_says("working")
    assert (await world.herdr_says("done")).status == "done"
    assert (await watched_anew(world, lambda: world.herdr_says("idle"))).status == "idle"


@pytest.mark.parametrize(("in_view", "herdr_says"), [(False, "done"), (True, "idle")])
async def test_a_turn_that_ended_unwatched_is_done_at_no_known_time(world, in_view, herdr_says):
    world.change_pane(in_view=in_view)
    working = await world.herdr_says("working")
    done = await watched_anew(world, lambda: world.herdr_says(herdr_says))
    assert (done.status, done.since) == ("done", None)
    assert done.status_id > working.status_id


async def test_a_status_from_before_crook_has_no_known_start(empty):
    empty.run(AGENT, "claude")
    await empty.herdr_says("unknown")
    await empty.start()
    assert (await empty.herdr_says("idle")).since is None
    assert (await empty.herdr_says("working")).since


async def test_herdrs_count_of_turns_tells_a_brief_turn_from_a_flicker(world):
    await world.herdr_says("unknown")
    first = await world.herdr_says("idle", completion=3)
    assert first.status == "done"
    second = await world.herdr_says("idle", completion=5)
    assert second.status_id > first.status_id
    assert (await world.herdr_says("idle")).status_id == second.status_id


async def test_a_closed_menu_is_no_turn_although_herdr_counts_it(world):
    await world.herdr_says("blocked")
    world.show(claude_box())
    await world.herdr_says("idle", completion=3)
    assert (await world.after(NEXT_LOOK)).status == "idle"


@pytest.mark.parametrize(
    ("in_view", "completion", "status"), [(True, 9, "done"), (True, 0, "idle"), (False, 9, "idle")]
)
async def test_a_whole_turn_while_crook_was_stopped_is_known_by_herdrs_count(
    world, in_view, completion, status
):
    world.change_pane(in_view=in_view)
    await world.after()
    agent = await watched_anew(world, lambda: world.herdr_says("idle", completion=completion))
    assert agent.status == status


@pytest.fixture
async def unknown_codex(empty):
    """A Codex that cannot be heard, at its box, under a Herdr that never calls it idle."""
    await empty.start()
    empty.show(RECORDED["codex-box-fresh-47x40"])
    empty.run(AGENT, "codex")
    assert (await empty.herdr_says("unknown", kind="codex")).status == "idle"
    return empty


@pytest.mark.parametrize(
    "screen", ["box-reply-menu", "box-draft", "box-vim-normal", "shaded-fresh"]
)
async def test_a_codex_that_stays_unknown_is_done_when_it_is_back_at_its_box(unknown_codex, screen):
    assert (await unknown_codex.herdr_says("working", kind="codex")).status == "working"
    unknown_codex.show(RECORDED[f"codex-{screen}-47x40"])
    assert (await unknown_codex.herdr_says("unknown", kind="codex")).status == "done"


@pytest.mark.parametrize(("then", "status"), [("unknown", "done"), ("idle", "idle")])
async def test_its_brief_turn_counts_but_not_herdrs_catching_up(unknown_codex, then, status):
    assert (await unknown_codex.herdr_says(then, kind="codex")).status == status


async def test_its_return_to_its_box_is_seen_however_long_it_was_away(unknown_codex):
    world = unknown_codex
    await world.herdr_says("working", kind="codex")
    world.show("Its transcript, which hides the box")
    await world.herdr_says("unknown", kind="codex")
    for pause in (*LATER_LOOKS, 1):
        assert (await world.after(pause)).status == "unknown"
    world.show(RECORDED["codex-box-fresh-47x40"])
    assert (await world.after(LATER_LOOKS[-1])).status == "done"


async def test_it_is_not_done_while_its_timer_or_its_title_shows_work(unknown_codex):
    world = unknown_codex
    await world.herdr_says("working", kind="codex")
    world.show(RECORDED["codex-box-working-47x40"])
    assert (await world.herdr_says("unknown", kind="codex")).status == "unknown"
    world.show(RECORDED["codex-box-draft-47x40"])
    world.herdr.scripted["agent.explain"] = [{"result": {"explain": {"state": "working"}}}] * 99
    assert (await world.after(1)).status == "unknown"
    world.herdr.scripted.clear()
    assert (await world.after(2)).status == "done"


@pytest.mark.parametrize("is_heard", [True, False])
async def test_a_screen_is_read_again_only_if_it_may_have_changed(empty, is_heard):
    empty.terminals.is_heard = is_heard
    await empty.start()
    empty.run(AGENT, "claude")
    empty.show(claude_dialog("ls"))
    await empty.herdr_says("blocked")
    assert (await empty.after(3 * NEXT_LOOK)).question
    empty.herdr.requests.clear()
    await empty.after(60)
    assert bool(empty.herdr.requests) != is_heard
    empty.show(claude_box())
    assert (await empty.after(NEXT_LOOK)).question is None


async def test_a_question_that_is_told_just_after_its_dialog_shows_does_not_wait(world):
    world.show(claude_dialog("ls"))
    world.channel.said = Report(status="waiting", stamp="1")
    world.channel.changed()
    assert (await world.after(SETTLE / 10)).status == "idle"
    world.channel.said = Report(status="waiting", stamp="1", question=asks("ls"))
    world.channel.changed()
    assert (await world.after(0)).question == asks("ls")
