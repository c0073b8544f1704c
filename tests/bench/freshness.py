"""How soon a change reaches a subscriber, and what it costs to be idle."""

import json
import os
import random
import signal
import socket
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from crook.bus.demand import LATELY
from tests.bench.world import (
    HERE,
    Meter,
    Result,
    Rows,
    median,
    ms,
    now,
    p95,
    running,
    share_of_a_core,
    toggle_file,
)
from tests.support.herdr import PYTHON
from tests.support.repos import commit, git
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


def _settle(world, rows):
    for project in world.projects:
        rows.when(project.agent, "create_pr")
        for shell in project.shells:
            rows.when(shell, "shell_idle")


def against_caches(world):
    command = (sys.executable, HERE / "baseline.py", world.herdr.socket_path)
    with running(*command, stdout=subprocess.PIPE) as baseline:
        _settle(world, rows := Rows(baseline.stdout))
        polled = share_of_a_core(baseline.pid, IDLE)
        cached = _delays(world, rows)
    with world.daemon() as daemon:
        time.sleep(LATELY / 2)
        unwatched = share_of_a_core(daemon.process.pid, IDLE)
        _settle(world, rows := Rows.of(daemon))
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


def herdr_events(world):
    herdr, delays, reads = world.herdr, [], []
    with world.daemon() as daemon, socket.socket(socket.AF_UNIX) as events:
        rows = Rows.of(daemon)
        events.connect(herdr.socket_path)
        params = {"subscriptions": [{"type": "pane.closed"}]}
        events.sendall(
            json.dumps({"id": "", "method": "events.subscribe", "params": params}).encode() + b"\n"
        )
        lines = events.makefile()
        with ThreadPoolExecutor(1) as pool:
            for _ in range(20):
                pane = herdr.open(world.home)
                rows.when(pane, "[]")
                time.sleep(random.uniform(0.2, 0.3))
                started = now()
                herdr.call("session.snapshot")
                reads.append(now() - started)
                heard = pool.submit(
                    lambda id_=pane.id: next(now() for line in lines if f'"{id_}"' in line)
                )
                pane.call("pane.close")
                delays.append(rows.when(pane, "null") - heard.result())
    delay, read = median(delays), median(reads)
    yield Result(
        "Herdr's event → subscriber",
        ms(delay),
        f"one snapshot {ms(read)}",
        "that + 10 ms",
        delay <= read + 0.01 if delay >= 0 else None,  # Negative: Herdr told crook first.
    )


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
        _settle(world, rows := Rows.of(daemon))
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
