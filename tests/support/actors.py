"""One actor at a time on a bus of its own, under the real supervisor and trio's virtual clock."""

import trio
from trio.testing import wait_all_tasks_blocked

from crook.actors.support.metrics import Metrics
from crook.bus import Bus, Status, wait_until
from crook.bus.facts.agents import Agent
from crook.bus.facts.herdr import ListedAgent, Pane, Session
from crook.bus.facts.questions import Option, Question
from crook.bus.facts.shells import Shell
from crook.bus.supervisor import MAX_BACKOFF, Supervisor

QUESTION = Question(
    id="q",
    kind="command",
    title="Do you want to proceed?",
    body="make",
    options=(
        Option(id="1", label="Yes", effect="allow"),
        Option(id="2", label="No", effect="decline"),
    ),
)


class Writers:
    """`writers.panes` is that table's writer, claimed on first use."""

    def __init__(self, bus):
        self._bus = bus

    def __getattr__(self, name):
        setattr(self, name, writer := getattr(self._bus, name).claim())
        return writer


class Rig:
    """The test publishes what the actor reads, through `writers`, and moves the clock itself.

    The clock never moves on its own, so no deadline can pass while a thread is working.
    """

    def __init__(self, nursery, clock):
        self.bus, self.metrics, self.nursery = Bus(), Metrics(), nursery
        self.writers = Writers(self.bus)
        self._supervisor = Supervisor(self.bus.health.claim())
        assert trio.lowlevel.current_clock() is clock
        self._clock = clock
        self._crashes = {}

    def start(self, make, *arguments, **options):
        """Make an actor as the wiring does, and supervise it."""
        actor = self._supervisor.add(make, *arguments, **options)
        run = actor.run

        async def run_until_crashed():
            self._crashes[actor] = crash = trio.Event()
            async with trio.open_nursery() as nursery:
                nursery.start_soon(run)
                await crash.wait()
                raise RuntimeError("a crash on purpose")

        actor.run = run_until_crashed
        self.nursery.start_soon(self._supervisor.supervise, *self._supervisor.actors[-1])
        return actor

    def health(self, actor):
        return self.bus.health.get(type(actor).__name__)

    async def crash(self, actor):
        """Return once the actor is down. It stays down until the clock moves."""
        await self.settle()
        self._crashes[actor].set()
        await wait_until(lambda: not self.health(actor).running, self.bus.health)
        await self.settle()

    async def restart(self, actor):
        """Move the clock just far enough for the supervisor to start the actor again."""
        deadline = trio.current_time() + MAX_BACKOFF
        while not self.health(actor).running:
            assert trio.current_time() < deadline, self.health(actor)
            await self.advance(0.05)

    async def settle(self):
        """Return once every task waits for the clock or the test, and none for a thread."""
        await wait_all_tasks_blocked()
        while _any_task_waits_for_a_thread(trio.lowlevel.current_root_task()):
            await wait_all_tasks_blocked(0.001)

    async def advance(self, seconds):
        """Move the clock on, stopping at each timer on the way."""
        end = trio.current_time() + seconds
        await self.settle()
        while (left := end - trio.current_time()) > 1e-9:
            next_timer = trio.lowlevel.current_statistics().seconds_to_next_deadline
            self._clock.jump(min(max(next_timer, 1e-6), left))
            await self.settle()

    def show_panes(self, *panes, **agent_fields):
        """Publish these as all the panes of a live default session, and their agents as listed."""
        self.list_panes(*panes)
        if not self.writers.agents.owner:  # Otherwise the observer itself is under test.
            agents = {pane.id: make_agent(pane, **agent_fields) for pane in panes if pane.listed}
            self.writers.agents.retain(agents)
            for pane_id, agent in agents.items():
                self.writers.agents.put(pane_id, agent)

    def answer_looks_at_agents(self):
        """Stand in for AgentObserver: whoever asks for a new look gets what is published."""
        listing = self.bus.look_again_at_agents.listing

        async def answer():
            while True:
                await listing.due.wait()
                with listing.round():
                    pass

        self.nursery.start_soon(answer)

    def list_panes(self, *panes):
        """Publish Herdr's word alone, as it is before any agent has been looked at."""
        session = Session(name="default", socket_path="/herdr.sock", version="0.8.2", protocol=20)
        self.writers.sessions.put("default", session)
        self.writers.panes.replace("default", {pane.id: pane for pane in panes})

    def lose_herdr(self):
        for writer in (self.writers.sessions, self.writers.panes):
            writer.mark("default", Status.UNAVAILABLE)
        if not self.writers.agents.owner:
            for pane_id in self.bus.agents.scopes():
                self.writers.agents.mark(pane_id, Status.UNAVAILABLE)


def _any_task_waits_for_a_thread(task):
    frames = task.iter_await_frames()
    if any(frame.f_code.co_name == "to_thread_run_sync" for frame, _ in frames):
        return True
    children = (child for nursery in task.child_nurseries for child in nursery.child_tasks)
    return any(map(_any_task_waits_for_a_thread, children))


def make_pane(pane_id="w1:p1", status=None, *, seq=1, terminal_id="t", cwd="/shop"):
    """A pane of the default session. With a status, it has an agent."""
    return Pane(
        id=pane_id,
        session="default",
        local_id=pane_id,
        terminal_id=terminal_id,
        reported_cwd=cwd,
        listed=ListedAgent(kind="claude", status=status, seq=seq) if status else None,
    )


def make_agent(pane, **fields):
    """The agent that Herdr lists in this pane, as AgentObserver finds it when Herdr is right."""
    listed = pane.listed
    as_listed = {
        "kind": listed.kind,
        "status": listed.status,
        "seq": listed.seq,
        "conversation": listed.session,
        "question": QUESTION if listed.status == "blocked" else None,
    }
    return Agent(terminal_id=pane.terminal_id, **as_listed | fields)


def make_shell(cwd="/shop", *, terminal_id="t", pid=100, at_prompt=True):
    return Shell(
        terminal_id=terminal_id,
        pid=pid,
        started=0,
        foreground_group=pid if at_prompt else pid + 1,
        at_prompt=at_prompt,
        cwd=cwd,
    )
