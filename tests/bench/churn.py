"""Ten minutes in which everything comes and goes."""

import contextlib
import itertools
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil

from tests.bench.world import (
    Result,
    median,
    megabytes,
    now,
    watches,
)
from tests.support import network
from tests.support.repos import commit, git

CHURN = 600
SHELLS = ("bash", "zsh", "fish")
# What shells do in turn. The sleeps outlast the looks that follow a write.
HABITS = (
    "cd src",
    "sleep 6; cd ..; sleep 6; cd src; sleep 6",
    "sleep 5 | sleep 12; cd ..",
    "{shell}",
    "cd src; sleep 7",
    "exit",
    "exec {shell}",
    "cd {repo}; sleep 9 &",
)
SHELL_RESTS = 30  # After each line: for its jobs, and for the audit to come round.


def _use_shells(world, done):
    """Take two shells of each project through the habits together."""
    (world.home / ".zshrc").write_text("PROMPT='$ '\n")
    (world.home / ".local/share/fish/generated_completions").mkdir(parents=True, exist_ok=True)
    panes = [(pane, project.repo) for project in world.projects for pane in project.shells[:2]]
    for step in itertools.count():
        for number, (pane, repo) in enumerate(panes):
            shell = SHELLS[(number + step // len(HABITS)) % len(SHELLS)]
            line = HABITS[(step - 1) % len(HABITS)] if step else "exec {shell}"
            pane.run(line.format(shell=shell, repo=repo))
            if done.wait(SHELL_RESTS / len(panes)):
                return


def churn(world):
    """Panes, directories, branches, servers, previews and subscribers come and go."""
    assert all(map(shutil.which, SHELLS)), f"The churn run needs {SHELLS}."
    samples, done = [], threading.Event()
    with (
        world.daemon(addr=f"{network.ADDRESS}:0") as daemon,
        ThreadPoolExecutor(1) as pool,
        contextlib.ExitStack() as cleanup,
    ):
        cleanup.callback(pool.submit(_use_shells, world, done).result)
        cleanup.callback(done.set)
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
