"""How soon a change reaches a subscriber, and what it costs to be idle."""

import os
import random
import signal
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from crook.bus.demand import LATELY
from tests.bench.world import (
    HERE,
    Result,
    Rows,
    median,
    ms,
    now,
    p95,
    running,
    share_of_a_core,
)
from tests.support.herdr import PYTHON
from tests.support.repos import git
from tests.support.waiting import eventually_sync

ROUNDS = 3
LONGEST_CYCLE = 6  # A pause of up to this before each change puts it at a random phase.
IDLE = 20
SERVER = """\
import os, socket, sys, time
server = socket.create_server(("127.0.0.1", 0))
with open(sys.argv[1], "w") as note:
    print(os.getpid(), time.monotonic(), file=note)
while True:
    with server.accept()[0] as connection:
        connection.recv(1000)
        connection.sendall(b"HTTP/1.0 200 OK\\r\\n\\r\\n")
"""


def _delays(world, rows):
    """Each project is changed in three ways at once. A git command counts from its start."""
    delays = defaultdict(list)
    (world.home / "server.py").write_text(SERVER)

    def change(name, act, pane, kind, *, present=True):
        time.sleep(random.uniform(0, LONGEST_CYCLE))
        started = now()
        started = act() or started
        delays[name].append(rows.when(pane, kind, present=present) - started)

    def in_git(repo, agent, _):
        def edit():
            (repo / "src/0/0.txt").write_text(str(now()))

        def run(*arguments):
            git(repo, *arguments, check=False)

        change("Edit", edit, agent, "git_dirty")
        change("Commit", lambda: run("commit", "-qam", "x"), agent, "git_dirty", present=False)
        change("Conflict", lambda: run("merge", "rival"), agent, "git_conflict")
        run("merge", "--abort")
        rows.when(agent, "git_conflict", present=False)
        rows.when(agent, "git_dirty", present=False)

    def in_shell(repo, _, shells):
        change("cd", lambda: shells[0].run("cd /"), shells[0], "shell_idle", present=False)
        change("cd", lambda: shells[0].run(f"cd {repo}"), shells[0], "shell_idle")

    def in_server(repo, _, shells):
        note = repo.with_suffix(".note")

        def start():
            note.write_text("")
            shells[1].run(f"{PYTHON} -IS ../server.py {note}")
            return float(eventually_sync(note.read_text).split()[1])

        def stop():
            os.kill(int(note.read_text().split()[0]), signal.SIGTERM)

        change("Server start", start, shells[1], "dev_server")
        change("Server stop", stop, shells[1], "dev_server", present=False)

    jobs = [
        (track, project) for track in (in_git, in_shell, in_server) for project in world.projects
    ]
    with ThreadPoolExecutor(len(jobs)) as pool:
        list(pool.map(lambda job: [job[0](*job[1]) for _ in range(ROUNDS)], jobs))
    return delays


def against_caches(world):
    command = (sys.executable, HERE / "baseline.py", world.herdr.socket_path)
    with running(*command, stdout=subprocess.PIPE) as baseline:
        world.settle(rows := Rows(baseline.stdout))
        polled = share_of_a_core(baseline.pid, IDLE)
        cached = _delays(world, rows)
    with world.daemon() as daemon:
        time.sleep(LATELY / 2)
        unwatched = share_of_a_core(daemon.process.pid, IDLE)
        world.settle(rows := Rows.of(daemon))
        watched = share_of_a_core(daemon.process.pid, IDLE)
        pushed = _delays(world, rows)

    for name in ("Edit", "Commit", "Conflict", "cd", "Server start", "Server stop"):
        ours, theirs = ([measure(d[name]) for measure in (median, p95)] for d in (pushed, cached))
        sooner = [slow / quick for slow, quick in zip(theirs, ours, strict=True)]
        yield Result(
            f"{name} → subscriber (median, p95)",
            f"{ms(ours[0])}, {ms(ours[1])}",
            f"{theirs[0]:.1f} s, {theirs[1]:.1f} s: {sooner[0]:.0f}×, {sooner[1]:.0f}× later",
            "40×, 30×",
            sooner[0] >= 40 and sooner[1] >= 30,
        )
    for name, share, most in (
        ("all panes watched", watched, 5),
        ("nobody watching", unwatched, 25),
    ):
        against = f"polled {polled:.1%}: {polled / share:.1f}× more"
        yield Result(
            f"Idle CPU, {name}", f"{share:.2%}", against, f"{most}×", share <= polled / most
        )
