"""Ten minutes in which everything comes and goes."""

import itertools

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
