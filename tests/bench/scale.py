"""Many work trees, ten times the size, and ten minutes of churn."""

import contextlib
import itertools
import time

import httpx
import psutil

from crook.actors.observers.git.pacing import LONGEST_REST
from crook.actors.observers.herdr.follower import AUDIT_EVERY
from tests.bench.world import (
    Meter,
    Result,
    Rows,
    World,
    median,
    megabytes,
    ms,
    now,
    share_of_a_core,
    toggle_file,
    watches,
)
from tests.support import network
from tests.support.repos import commit, git

EDITS = 80
TREES = 20
CHURN = 600


def _git_processes_at_rest(daemon, quiet=LONGEST_REST + 1):
    count = None
    while count != (count := daemon.metric("git_processes")):
        time.sleep(quiet)
    return count


def work_trees(_):
    """One commit in each work tree of a repo, with an agent in each."""
    with contextlib.ExitStack() as cleanup:
        world = World(cleanup, 1)
        trees = [world.home / f"tree{number}" for number in range(TREES)]
        for tree in trees:
            git(world.projects[0].repo, "worktree", "add", "-b", f"work/{tree.name}", tree, "main")
        agents = [world.herdr.open(tree) for tree in trees]
        for agent in agents:
            agent.run("claude")
        for agent in agents:
            agent.wait_for_agent()
        # All these commits clash with each other. clashes.py measures what that costs.
        with world.daemon(config='chips.disable = ["tree_overlap"]') as daemon:
            rows, counts = Rows.of(daemon), [_git_processes_at_rest(daemon)]
            for some in (slice(1), slice(1, None)):
                for tree, agent in zip(trees[some], agents[some], strict=True):
                    commit(tree, {"app.txt": tree.name})
                    rows.when(agent, "1 commit ahead")
                counts.append(_git_processes_at_rest(daemon))
    one, every = counts[1] - counts[0], counts[2] - counts[0]
    name = f"{TREES} work trees, each committing once"
    against = f"the first commit alone: {one:.0f}"
    yield Result(name, f"{every:.0f} git processes", against, "under 300", every < 300)


def _costs(world):
    started = now()
    with world.daemon() as daemon:
        pid, rows = daemon.process.pid, Rows.of(daemon)
        ready = max(rows.when(project.agent, "create_pr") for project in world.projects) - started
        _git_processes_at_rest(daemon, quiet=3)
        idle = share_of_a_core(pid, AUDIT_EVERY)
        computed, whole, own = daemon.metric("rows_computed"), Meter(pid), []
        for _ in range(EDITS):
            meter = Meter(pid)
            toggle_file(rows, world.projects[0])
            own.append(meter.seconds() - meter.children())
            time.sleep(0.07)
        per_edit = median(own) + whole.children() / EDITS  # The median leaves out sampling ticks.
        computed = (daemon.metric("rows_computed") - computed) / EDITS
        return per_edit, computed, idle, megabytes(pid), ready


def ten_times(world):
    small = _costs(world)
    with contextlib.ExitStack() as cleanup:
        large = _costs(World(cleanup, 100))
    work = [f"{ms(costs[0])} CPU, {costs[1]:.0f} rows" for costs in (large, small)]
    flat = large[1] <= small[1] and large[0] < 1.3 * small[0]  # Runs move by about 30%.
    yield Result("500 panes: one edit", work[0], f"50 panes: {work[1]}", "no growth", flat)
    rest = [
        "{:.1%} idle, {:.0f} MB, {:.1f} s to start".format(*costs[2:]) for costs in (large, small)
    ]
    linear = all(big <= 10 * little for big, little in zip(large[2:], small[2:], strict=True))
    yield Result("500 panes: the rest", rest[0], f"50 panes: {rest[1]}", "at most 10×", linear)


def churn(world):
    """Panes, directories, branches, servers, previews and subscribers come and go."""
    samples = []
    with world.daemon(addr=f"{network.ADDRESS}:0") as daemon:
        pid, until = daemon.process.pid, now() + CHURN
        for turn in itertools.takewhile(lambda _: now() < until, itertools.count()):
            repo, agent, shells = world.projects[turn % len(world.projects)]
            watcher, pane = daemon.watch(), world.herdr.open(repo)
            (repo / f"new{turn}/deep").mkdir(parents=True)
            (repo / f"new{turn}/deep/file").touch()
            pane.run(f"cd new{turn}")
            watcher.chip(agent, "git_dirty")
            daemon.json("/diff", pane=agent.id)
            shells[3].serve(port=3000 + turn % len(world.projects))
            url = watcher.chip(shells[3], "dev_server_local")["params"]["url"]
            assert httpx.get(url, follow_redirects=True, trust_env=False).is_success
            daemon.row(shells[3], host=f"host{turn}.invalid")
            shells[3].interrupt()
            pane.call("pane.close")
            git(repo, "clean", "-fdq")
            commit(repo, {"turn": str(turn)})
            watcher.kinds(shells[3], "shell_idle")
            watcher.socket.connection.close()
            samples.append((megabytes(pid), psutil.Process(pid).num_fds(), watches(pid)))
        drift = daemon.metric("audit_drift")
    fifth = len(samples) // 5
    early, late = (
        [*map(median, zip(*part, strict=True))]
        for part in (samples[fifth : 2 * fifth], samples[-fifth:])
    )
    told = ["{:.1f} MB, {:.0f} descriptors, {:.0f} watches".format(*part) for part in (late, early)]
    flat = (
        all(after <= before * 1.03 for before, after in zip(early, late, strict=True)) and not drift
    )
    name = f"{len(samples)} rounds of churn in 10 min, drift {drift:.0f}"
    yield Result(name, f"last fifth: {told[0]}", f"second fifth: {told[1]}", "flat", flat)
