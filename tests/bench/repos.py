"""A large repo, storms of writes, and many work trees."""

import contextlib
import random
import time
from concurrent.futures import ThreadPoolExecutor

from tests.bench.world import (
    Meter,
    Result,
    Rows,
    World,
    git_processes_at_rest,
    median,
    ms,
    now,
    toggle_file,
)
from tests.support.repos import commit, git

TREES = 20


def large_repo(world):
    repo = world.home / "large"
    repo.mkdir()
    git(repo, "init", "--quiet")
    for top, count in (("src", 50_000), ("node_modules", 20_000)):
        for number in range(count):
            if number % 25 == 0:
                (folder := repo / f"{top}/{number // 1000}/{number // 25}").mkdir(parents=True)
            (folder / f"{number}.js").write_text("x\n")
    commit(repo, {".gitignore": "node_modules/\n"})
    time.sleep(1)
    git(repo, "status")  # An index as old as its files makes git read them all.
    project = world.projects[0]._replace(repo=repo, agent=world.herdr.open(repo).start_agent())
    statuses, edits = [], []
    with world.daemon() as daemon:
        rows = Rows.of(daemon)
        time.sleep(5)
        for _ in range(20):
            time.sleep(0.4)
            edits.append(toggle_file(rows, project))
            started = now()
            git(repo, "--no-optional-locks", "status", "--porcelain", "--untracked-files=all")
            statuses.append(now() - started)
    project.agent.call("pane.close")
    edit, status = median(edits), median(statuses)
    yield Result(
        "One edit among 50,000 files",
        ms(edit),
        f"one git status {ms(status)}",
        "under half",
        edit < status / 2,
    )


def storms(world):
    busy, other = world.projects[:2]

    def build():
        for number in range(20_000):
            if number % 100 == 0:
                (folder := busy.repo / f"out/{number}").mkdir(parents=True)
                time.sleep(0.03)
            (folder / str(number)).write_text("x")
        return 20_000

    def write_without_pause():
        until = now() + 10
        while now() < until:
            (busy.repo / f"out/0/{random.randrange(100)}").write_text(str(now()))
        (busy.repo / "out/last").touch()
        return 20_001

    with world.daemon() as daemon, ThreadPoolExecutor(1) as pool:
        world.settle(rows := Rows.of(daemon))
        for name, storm in (
            ("A build of 20,000 files", build),
            ("Writes without pause", write_without_pause),
        ):
            meter, count, delays = Meter(daemon.process.pid), pool.submit(storm), []
            while not count.done():
                time.sleep(0.5)
                delays += [toggle_file(rows, other)]
            rows.when(busy.agent, f"{count.result()} files changed")
            share, delay = meter.children() / meter.elapsed(), median(delays)
            measured = f"git {share:.0%} of a core, count right"
            yield Result(
                name, measured, f"another repo's edit {ms(delay)}", "under 25%", share < 0.25
            )
    git(busy.repo, "clean", "-fdq")
    git(other.repo, "clean", "-fdq")


def work_trees(_):
    """One commit in each work tree of a repo, with an agent in each. All the 190 pairs clash."""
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
        with world.daemon() as daemon:
            rows, counts = Rows.of(daemon), [git_processes_at_rest(daemon)]
            for some in (slice(1), slice(1, None)):
                for tree, agent in zip(trees[some], agents[some], strict=True):
                    commit(tree, {"app.txt": tree.name})
                    rows.when(agent, "1 commit ahead")
                counts.append(git_processes_at_rest(daemon))
            for agent in agents:
                rows.when(agent, "tree_overlap")
    one, every = counts[1] - counts[0], counts[2] - counts[0]
    name = f"{TREES} work trees, each committing once, overlap warnings on"
    against = f"the first commit alone: {one:.0f}"
    yield Result(name, f"{every:.0f} git processes", against, "under 300", every < 300)
