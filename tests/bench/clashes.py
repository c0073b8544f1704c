"""What tree_overlap costs with many work trees and one agent that never stops writing."""

import contextlib
import time

from tests.bench.world import Meter, Result, Rows, World, git_processes_at_rest, median, ms, now
from tests.support.clashes import add_tree
from tests.support.repos import commit, git

TREES = 20
WRITING = 25.0  # It ends half-way between two of the merges that a busy file gets.
WRITES_A_SECOND = 20
SHARED = "routes.txt"
TURNED_OFF = 'chips.disable = ["tree_overlap"]'


def _routes(changes):
    """A file with room for each tree to change a line of its own."""
    return "".join(f"{changes.get(line, line)}\n" for line in range(5 * TREES))


def _write_busily(daemon, path):
    """The share of a core that crook and its gits took, and how many of those ran each second."""
    before, meter = git_processes_at_rest(daemon), Meter(daemon.process.pid)
    while meter.elapsed() < WRITING:
        path.write_text(_routes({0: now()}))
        time.sleep(1 / WRITES_A_SECOND)
    processes = daemon.metric("git_processes") - before
    return meter.seconds() / meter.elapsed(), processes / meter.elapsed()


def _delay(rows, agent, tree, *, is_clash):
    """Seconds from an edit until the warning comes or goes."""
    started = now()
    (tree / SHARED).write_text(_routes({5 if is_clash else 0: started}))
    return rows.when(agent, "tree_overlap", present=is_clash) - started


def overlap(_):
    """Each tree has changed a line of one file, so all 190 pairs share a path, and none clashes."""
    with contextlib.ExitStack() as cleanup:
        world = World(cleanup, 1)
        repo = world.projects[0].repo
        git(repo, "switch", "--quiet", "main")
        commit(repo, {SHARED: _routes({})})
        git(repo, "push", "--quiet")
        trees = [add_tree(repo, f"tree{number}") for number in range(TREES)]
        agents = [world.herdr.open(tree) for tree in trees]
        for number, (tree, agent) in enumerate(zip(trees, agents, strict=True)):
            (tree / SHARED).write_text(_routes({5 * number: tree.name}))
            agent.run("claude")
        for agent in agents:
            agent.wait_for_agent()
        files = {
            "its own file": trees[0] / "own.txt",
            "the file that all changed": trees[0] / SHARED,
        }
        with world.daemon(config=TURNED_OFF) as daemon:
            start_when_off = git_processes_at_rest(daemon)
            off = _write_busily(daemon, files["its own file"])
        with world.daemon() as daemon:
            start = git_processes_at_rest(daemon)
            rows = Rows.of(daemon)
            costs = {name: _write_busily(daemon, path) for name, path in files.items()}
            after_writing, delays = _delay(rows, agents[0], trees[0], is_clash=True), []
            for is_clash in (False, True, False):
                git_processes_at_rest(daemon)
                delays.append(_delay(rows, agents[0], trees[0], is_clash=is_clash))

    def described(cost):
        return f"{cost[0]:.0%} of a core, {cost[1]:.0f} git processes a second"

    name, against = f"{TREES} trees that changed one file", f"turned off: {start_when_off:.0f}"
    yield Result(f"{name}: start-up", f"{start:.0f} git processes", against, "", None)
    for file, cost in costs.items():
        against, is_met = f"turned off: {described(off)}", cost[0] - off[0] < 0.15
        yield Result(f"One writes {file}", described(cost), against, "under 15% more", is_met)
    yield Result("Edit → warning comes or goes (median)", ms(median(delays)), "", "", None)
    yield Result("The same, at the end of that writing", ms(after_writing), "", "", None)
