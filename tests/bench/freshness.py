"""How soon a change reaches a subscriber, and what it costs to be idle."""

import contextlib
import os
import random
import signal
import subprocess
import sys
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from crook.bus.demand import LATELY
from crook.bus.ticker import YOUNG_FOR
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
# How many times sooner than the baseline: at the median, and at p95.
SOONER = {
    "Edit": (400, 30),
    "Commit": (150, 30),
    "Conflict": (150, 30),
    "cd": (200, 150),
    "Server start": (200, 150),
    "Server stop": (40, 30),
}
SERVER = """\
import os, socket, sys, time
is_silent = len(sys.argv) > 2  # Then it is given the moment at which to listen.
time.sleep(max(0, float(sys.argv[2]) - time.monotonic()) if is_silent else 0)
server, since = socket.create_server(("127.0.0.1", 0)), time.monotonic()
if not is_silent:
    print("Listening")
with open(sys.argv[1], "w") as note:
    print(os.getpid(), since, file=note)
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
        note = repo.with_suffix(".moved")

        def move(directory):
            """Not from the typing: Herdr takes 100 ms over a request now and then."""
            note.write_text("")
            shells[0].run(f"echo $EPOCHREALTIME >{note}; cd {directory}")
            return float(eventually_sync(note.read_text)) - time.time() + now()

        change("cd", lambda: move("/"), shells[0], "shell_idle", present=False)
        change("cd", lambda: move(repo), shells[0], "shell_idle")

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


@contextlib.contextmanager
def _redrawing(world, every):
    """Turn a spinner on each agent's terminal, each at a phase of its own."""
    done = threading.Event()

    def spin(path):
        terminal = os.open(path, os.O_WRONLY | os.O_NOCTTY)
        time.sleep(random.uniform(0, every))
        while not done.wait(every):
            os.write(terminal, b"\x1b7\x1b[1;70H%c\x1b8" % random.choice(b"|/-"))
        os.close(terminal)

    with ThreadPoolExecutor(len(world.projects)) as pool:
        spinners = [pool.submit(spin, p.agent.shell().terminal()) for p in world.projects]
        try:
            time.sleep(YOUNG_FOR)
            yield
        finally:
            done.set()
            for spinner in spinners:
                spinner.result()


def _idle_shares(world, pid):
    """With every pane watched: at rest, and while the agents redraw slowly and quickly."""
    time.sleep(LATELY / 2)
    shares = [share_of_a_core(pid, IDLE)]
    for every in (1, 0.1):
        with _redrawing(world, every):
            shares.append(share_of_a_core(pid, IDLE))
    return shares


def against_caches(world):
    command = (sys.executable, HERE / "baseline.py", world.herdr.socket_path)
    with running(*command, stdout=subprocess.PIPE) as baseline:
        world.settle(rows := Rows(baseline.stdout))
        polled, polled_slow, polled_busy = _idle_shares(world, baseline.pid)
        cached = _delays(world, rows)
    with world.daemon() as daemon:
        time.sleep(LATELY / 2)
        unwatched = share_of_a_core(daemon.process.pid, IDLE)
        world.settle(rows := Rows.of(daemon))
        watched, slow, busy = _idle_shares(world, daemon.process.pid)
        pushed = _delays(world, rows)

    for name, least in SOONER.items():
        ours, theirs = ([measure(d[name]) for measure in (median, p95)] for d in (pushed, cached))
        sooner = [slow / quick for slow, quick in zip(theirs, ours, strict=True)]
        yield Result(
            f"{name} → subscriber (median, p95)",
            f"{ms(ours[0])}, {ms(ours[1])}",
            f"{theirs[0]:.1f} s, {theirs[1]:.1f} s: {sooner[0]:.0f}×, {sooner[1]:.0f}× later",
            "{}×, {}×".format(*least),
            sooner[0] >= least[0] and sooner[1] >= least[1],
        )
    for name, share, theirs, most in (
        ("all panes watched", watched, polled, 25),
        ("ten agents redrawing once a second", slow, polled_slow, 6),
        ("ten agents redrawing ten times a second", busy, polled_busy, 6),
        ("nobody watching", unwatched, polled, 25),
    ):
        against = f"polled {theirs:.1%}: {theirs / share:.1f}× more"
        yield Result(
            f"Idle CPU, {name}", f"{share:.2%}", against, f"{most}×", share <= theirs / most
        )


def silent_servers(world):
    """Forty jobs start together and print nothing. Half listen early, and half once all is calm."""
    (world.home / "server.py").write_text(SERVER)
    shells = [shell for project in world.projects for shell in project.shells]
    notes = {shell: world.home / f"{shell.id}.note" for shell in shells}
    young, old = shells[::2], shells[1::2]
    with world.daemon() as daemon:
        world.settle(rows := Rows.of(daemon))
        time.sleep(YOUNG_FOR)
        for shell, note in notes.items():
            after = random.uniform(2, 9.5) if shell in young else random.uniform(15, 25)
            shell.run(f"{PYTHON} -IS ../server.py {note} {now() + after}")
        shown = {shell: rows.when(shell, "dev_server") for shell in shells}
        early, late = (
            [shown[shell] - float(notes[shell].read_text().split()[1]) for shell in some]
            for some in (young, old)
        )
        for shell in shells:
            shell.reach_prompt()
    yield Result(
        "A silent server, in its job's first 10 s (median)",
        ms(median(early)),
        "",
        "68 ms",
        median(early) <= 0.068,
    )
    figures = f"{ms(median(late))}, {ms(max(late))}"
    yield Result("A silent server, later (median, worst)", figures, "", "1 s", max(late) < 1)
