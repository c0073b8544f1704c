"""SuggestionProjector, and the wait that its rows give to requests."""

import attrs
import pytest

from crook.actors.projectors.suggestions.inputs import DIRECTORY, SHELL
from crook.actors.projectors.suggestions.loading import HOLD, STUCK_AFTER
from crook.actors.projectors.suggestions.observation import Input, Loading
from crook.actors.projectors.suggestions.projector import SuggestionProjector
from crook.actors.projectors.suggestions.rules import RuleSet, source
from crook.actors.services.freshness import BACKLOG, LOADING_WAIT, Freshness
from crook.bus import Status, Table
from crook.bus.demand import LATELY, DemandTracker
from crook.bus.facts.demand import Interest
from crook.bus.facts.git import NotARepo, Repo
from crook.bus.facts.routes import Relayed, RouteKey
from crook.bus.facts.rows import ALL_ACTIONS, Action, Chip, RowKey
from crook.bus.facts.servers import PaneServers, Server
from crook.bus.ticker import Ticker
from tests.support.actors import make_agent, make_pane, make_shell
from tests.support.sources import SOURCES

CLEAN = Repo(root="/shop", branch="main", default_branch="main", changed=0)
DIRTY = attrs.evolve(CLEAN, changed=2)
SERVER = Server(port=3000, binds=("::1",), dial="::1", socket_id=1, pid=1, process="")


class World:
    """An agent, and an idle shell in another repo. Every fact about them is known."""

    def __init__(self, rig, sources=SOURCES, disabled=frozenset()):
        self.rig, writers = rig, rig.writers
        self.demand = rig.start(DemandTracker, writers.demand)
        rules = RuleSet(sources, rig.metrics, disabled)
        self.freshness = Freshness(rig.bus, Ticker(rig.bus), self.demand, rules.enabled_inputs)
        rig.show_panes(make_pane("agent", "idle"), make_pane("shell", cwd="/docs"))
        for pane, cwd in (("agent", "/shop"), ("shell", "/docs")):
            writers.shells.put(pane, make_shell(cwd))
            writers.servers.put(pane, PaneServers())
            writers.repos.put(cwd, attrs.evolve(CLEAN, root=cwd))
        self.projector = rig.start(SuggestionProjector, rig.bus, writers.rows, rules, rig.metrics)

    async def labels(self, pane, host=None):
        await self.rig.settle()
        return [one.chip.label for one in self.rig.bus.row_of(pane, host).shown(ALL_ACTIONS)]

    async def begin_request(self, *arguments, **options):
        """Gives a list that is empty for as long as the request waits."""
        answered = []

        async def request():
            await self.freshness.ensure(*arguments, **options)
            answered.append(True)

        self.rig.nursery.start_soon(request)
        await self.rig.settle()
        return answered


@pytest.fixture
async def world(rig):
    world = World(rig)
    await rig.settle()
    return world


async def test_a_change_computes_only_the_rows_that_read_it_and_time_alone_computes_none(
    rig, world
):
    rig.metrics.counts.clear()
    rig.writers.repos.put("/elsewhere", DIRTY)
    await rig.advance(3600)
    rig.writers.repos.put("/shop", DIRTY)
    assert await world.labels("agent") == ["Review changes"]
    assert rig.metrics.counts["rows_computed"] == 1


async def test_an_agents_chips_wait_for_the_first_look_and_go_when_it_has_gone(rig, world):
    rig.writers.repos.put("/docs", attrs.evolve(DIRTY, root="/docs"))
    assert await world.labels("shell") == ["Start an agent"]
    rig.list_panes(pane := make_pane("shell", "idle"))
    answered = await world.begin_request(["shell"])
    assert (answered, await world.labels("shell")) == ([], ["Start an agent"])
    rig.writers.agents.put("shell", make_agent(pane))
    assert (await world.labels("shell"), answered) == (["Review changes"], [True])
    rig.writers.agents.replace("shell", {})
    assert await world.labels("shell") == []


async def test_an_agent_takes_its_chips_to_the_work_tree_that_it_moves_to(rig, world):
    rig.writers.repos.put("/shop-fix", attrs.evolve(DIRTY, root="/shop-fix", branch="fix"))
    rig.show_panes(make_pane("agent", "idle"), directory="/shop-fix")
    assert await world.labels("agent") == ["Review changes", "Create PR"]
    assert rig.bus.branch_of("agent") == "fix"


def new_source(pulls):
    """A new source, with an input of its own from a table of its own."""

    def read(seen, table):
        key = seen[SHELL].cwd
        return Loading(None) if table.status_of(key) is Status.LOADING else table.get(key)

    pull = Input(name="extra", table=lambda bus: pulls.table, read=read, needs=[SHELL])

    @source("new", rank=14, refusal="No PR", inputs=[pull])
    def rule(seen):
        return [Chip(f"PR #{seen[pull]}", "", Action.OPEN_URL)] if seen[pull] else "none is open."

    return rule


async def test_a_new_source_is_followed_and_waited_for_by_declaring_its_input(rig):
    pulls = Table("pulls").claim()
    world = World(rig, [*SOURCES, new_source(pulls)])
    answered = await world.begin_request(["shell"])
    assert not answered
    pulls.put("/docs", 12)
    assert await world.labels("shell") == ["PR #12", "Start an agent"]
    assert answered
    assert rig.bus.row_of("agent", None).loading == {"extra"}
    pulls.owner_stopped()
    assert await world.labels("shell") == ["Start an agent"]
    assert not rig.bus.row_of("agent", None).loading


async def test_a_request_waits_only_for_the_inputs_that_it_needs(rig):
    world = World(rig, [*SOURCES, new_source(Table("pulls").claim())], disabled={"new"})
    assert await world.begin_request()
    rig.writers.servers.put("shell", PaneServers(probing=True))
    assert not await world.begin_request()
    assert await world.begin_request(needs=[DIRECTORY])


async def test_an_input_that_never_loads_is_named_once_and_no_longer_waited_for(rig, capsys):
    world = World(rig, [*SOURCES, new_source(Table("pulls").claim())])
    await rig.advance(STUCK_AFTER + 1)
    assert await world.begin_request()
    assert (capsys.readouterr().out.count("input=extra"), rig.metrics.counts["stuck_inputs"]) == (
        1,
        1,
    )
    rig.writers.servers.put("shell", PaneServers(probing=True))
    assert not await world.begin_request()


UNDECLARED = Input(name="careless", table=lambda bus: bus.shells, read=lambda seen, _: seen[SHELL])


@pytest.mark.parametrize(("inputs", "read"), [([], SHELL), ([UNDECLARED], UNDECLARED)])
async def test_reading_what_was_not_declared_is_loud_and_silences_that_source_alone(
    rig, capsys, inputs, read
):
    careless = source("careless", rank=99, refusal="No", inputs=inputs)(lambda seen: seen[read])
    world = World(rig, [*SOURCES, careless])
    assert await world.labels("shell") == ["Start an agent"]
    assert rig.metrics.counts["caught_crashes"]
    assert "The input shell was not declared" in capsys.readouterr().out


async def test_a_rule_that_returns_nothing_silences_that_source_alone(rig):
    forgetful = source("forgetful", rank=99, refusal="No", inputs=[])(lambda seen: None)
    assert await World(rig, [*SOURCES, forgetful]).labels("shell") == ["Start an agent"]
    assert rig.metrics.counts["caught_crashes"]


@pytest.mark.parametrize("read_in_time", [True, False])
async def test_after_cd_the_row_is_held_for_a_moment_and_no_longer(rig, world, read_in_time):
    rig.writers.shells.put("shell", make_shell("/new"))
    await rig.advance(HOLD * 0.9)
    assert await world.labels("shell") == ["Start an agent"]
    assert rig.bus.row_of("shell", None).loading
    if read_in_time:
        rig.writers.repos.put("/new", NotARepo())
    else:
        await rig.advance(HOLD * 0.2)
    assert await world.labels("shell") == []
    assert rig.bus.row_of("shell", None).loading == (set() if read_in_time else {"repo", "pull"})


async def test_a_pane_whose_shell_cannot_be_found_goes_by_herdrs_directory_and_does_not_wait(
    rig, world
):
    rig.show_panes(make_pane("new", "idle"))
    rig.writers.repos.put("/shop", DIRTY)
    answered = await world.begin_request()
    assert (answered, await world.labels("new")) == ([], [])
    rig.writers.shells.mark("new", Status.UNAVAILABLE)
    assert await world.labels("new") == ["Review changes"]
    assert answered


async def test_a_request_waits_for_what_is_loading_up_to_a_deadline(rig, world):
    assert await world.begin_request()
    rig.writers.servers.put("shell", PaneServers(probing=True))
    waiting, for_another = await world.begin_request(), await world.begin_request(["agent"])
    await rig.advance(LOADING_WAIT * 0.9)
    assert (waiting, for_another) == ([], [True])
    await rig.advance(LOADING_WAIT * 0.2)
    assert waiting


@pytest.mark.parametrize("loading", [BACKLOG, BACKLOG + 1])
async def test_a_subscriber_does_not_wait_for_a_backlog_of_rows(rig, world, loading):
    rig.show_panes(*(make_pane(f"new{number}") for number in range(loading)))
    reading, following = [await world.begin_request(will_follow=it) for it in (False, True)]
    assert (bool(reading), bool(following)) == (False, loading > BACKLOG)


async def test_a_request_sees_the_row_of_a_fact_that_was_published_just_before_it(rig, world):
    for changed in range(1, 20):
        rig.writers.repos.put("/shop", attrs.evolve(CLEAN, changed=changed))
        await world.freshness.ensure(["agent"])
        assert rig.bus.row_of("agent", None).offered[0].chip.detail.startswith(f"{changed} ")


async def test_only_a_pane_with_a_server_has_rows_by_host_and_only_while_they_are_in_demand(
    rig, world
):
    rig.writers.servers.put("agent", PaneServers(servers=(SERVER,)))
    answered = await world.begin_request(None, "box")
    assert (answered, await world.labels("agent", "box")) == ([], [])
    route = Relayed(relay_id="r", origin="http://box:1", why="listens on localhost only")
    rig.writers.routes.put(RouteKey("agent", 3000, "box"), route)
    assert await world.labels("agent", "box") == ["Open :3000"]
    assert await world.labels("agent") == [":3000 is local-only"]
    assert answered
    assert set(rig.bus.rows) == {RowKey("agent"), RowKey("agent", "box"), RowKey("shell")}
    await rig.advance(LATELY + 1)
    assert set(rig.bus.rows) == {RowKey("agent"), RowKey("shell")}


async def test_a_down_sessions_rows_are_empty_and_a_closed_panes_row_is_gone(rig, world):
    rig.lose_herdr()
    assert await world.labels("shell") == []
    assert await world.begin_request()
    rig.show_panes(make_pane("shell", cwd="/docs"))
    assert await world.labels("shell") == ["Start an agent"]
    assert rig.bus.row_of("agent", None) is None


async def test_after_a_crash_the_rows_have_all_that_changed_meanwhile(rig, world):
    with world.demand.watching([Interest(None, "box")]):
        await rig.crash(world.projector)
        assert await world.labels("shell") == []
        answered = await world.begin_request()
        rig.show_panes(make_pane("agent", "idle"))
        rig.writers.repos.put("/shop", DIRTY)
        assert not answered
        await rig.restart(world.projector)
        assert await world.labels("agent", "box") == ["Review changes"]
        assert (answered, set(rig.bus.rows)) == ([True], {RowKey("agent")})
