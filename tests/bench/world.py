"""The panes and repos that are measured, and the instruments."""

import contextlib
import glob
import json
import os
import socket
import statistics
import subprocess
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple

import psutil
import pytest
from websockets.exceptions import ConnectionClosed

from crook.actors.observers.git.pacing import LONGEST_REST
from tests.support.daemon import Daemon
from tests.support.herdr import Pane, PaneServer, prepare_home
from tests.support.home import scrub_environment
from tests.support.real_agents import RealAgents
from tests.support.repos import commit, git, make_repo
from tests.support.waiting import eventually_sync

HERE = Path(__file__).parent
OPTIONAL_FEATURES = "nudge = true\nchips.sidebar = true\n"
PAGE_SOCKETS = ("/board/stream?actions=all", "/pulse")
now = time.monotonic
median = statistics.median


def p95(values):
    return sorted(values)[round(0.95 * (len(values) - 1))]


class Project(NamedTuple):
    repo: Path
    agent: Pane
    shells: list


class World:
    """Each project is a repo of 200 files, with one agent and four shells in it."""

    def __init__(self, cleanup, projects, *, model=None):
        """With a `model`, the panes get the real agents, and no other part of the environment."""
        self.cleanup = cleanup
        # A shell may still write its history while the folder is being removed.
        folder = tempfile.TemporaryDirectory(prefix="crook-bench-", ignore_cleanup_errors=True)
        self.home = Path(cleanup.enter_context(folder))
        patch = cleanup.enter_context(pytest.MonkeyPatch.context())
        scrub_environment(self.home, patch)
        prepare_home(self.home, patch)
        if model:
            self.agents = RealAgents(self.home, model, patch)
            cleanup.callback(self.agents.stop)
        self.herdr = PaneServer(self.home, environment=model and self.agents.environment).start()
        cleanup.callback(self.herdr.stop)
        self.projects = [self._project(self.home / f"repo{number}") for number in range(projects)]
        for project in self.projects:
            eventually_sync(lambda pane=project.agent: pane.status() in ("idle", "done"), within=60)

    def _project(self, repo):
        make_repo(repo, remote=True)
        commit(repo, {f"src/{n // 20}/{n}.txt": f"{n}\n" for n in range(200)})
        git(repo, "push", "--quiet")
        git(repo, "switch", "--quiet", "--create", "rival")
        commit(repo, {"app.txt": "rival\n"})
        git(repo, "switch", "--quiet", "--create", "feature", "main")
        commit(repo, {"app.txt": "feature\n"})
        agent = self.herdr.open(repo)
        agent.run("claude")
        where = {"workspace_id": agent.record["workspace_id"], "cwd": str(repo)}
        shells = [
            Pane(self.herdr, self.herdr.call("tab.create", **where)["root_pane"]) for _ in range(4)
        ]
        return Project(repo, agent, shells)

    def settle(self, rows):
        """Wait until each pane has the row that it starts with."""
        for project in self.projects:
            rows.when(project.agent, "create_pr")
            for shell in project.shells:
                rows.when(shell, "shell_idle")

    @contextlib.contextmanager
    def daemon(self, *, features=OPTIONAL_FEATURES, config="", **options):
        daemon = Daemon(self.home, checked=False, config=features + config, **options).start()
        try:
            yield daemon
        finally:
            daemon.stop()


@contextlib.contextmanager
def running(*command, port=None, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            while port and socket.socket().connect_ex(("127.0.0.1", port)):
                assert process.poll() is None
                time.sleep(0.05)
            yield process
        finally:
            process.kill()


class Rows:
    """Each pane's latest row, with the moment at which it arrived."""

    def __init__(self, lines):
        self._rows, self._changed = {}, threading.Condition()
        threading.Thread(target=self._read, args=(lines,), daemon=True).start()

    @classmethod
    def of(cls, daemon):
        """The rows that a subscriber gets, while a phone has the page open too."""
        rows = cls(daemon.socket("/suggestions/stream").connection)
        for path in PAGE_SOCKETS:
            daemon.socket(path)
        return rows

    def _read(self, lines):
        with contextlib.suppress(ConnectionClosed, ValueError):
            for line in lines:
                arrived, frame = now(), json.loads(line)
                rows = (
                    {frame["pane"]: frame.get("suggestions")}
                    if "pane" in frame
                    else frame.get("panes", {})
                )
                with self._changed:
                    self._rows |= {pane: (json.dumps(row), arrived) for pane, row in rows.items()}
                    self._changed.notify_all()

    def when(self, pane, text, *, present=True):
        """When the row came that has, or lacks, this text. A pane that is gone has "null"."""
        with self._changed:
            found = self._changed.wait_for(
                lambda: pane.id in self._rows and (text in self._rows[pane.id][0]) == present, 60
            )
            assert found, (pane.id, text, self._rows.get(pane.id))
            return self._rows[pane.id][1]


def children_cpu(pid):
    times = psutil.Process(pid).cpu_times()
    return times.children_user + times.children_system


class Meter:
    """CPU time from now on, children included. Linux counts a thread's in nanoseconds."""

    def __init__(self, pid):
        self._pid, self._started = pid, now()
        self._before, self._children = self._own(), children_cpu(pid)

    def _own(self):
        return time.clock_gettime(((~self._pid) << 3) | 2)  # That process's CPU clock.

    def children(self):
        return children_cpu(self._pid) - self._children

    def seconds(self):
        return self._own() - self._before + self.children()

    def elapsed(self):
        return now() - self._started


def share_of_a_core(pid, seconds):
    meter = Meter(pid)
    time.sleep(seconds)
    return meter.seconds() / meter.elapsed()


def megabytes(pid):
    return psutil.Process(pid).memory_info().rss / 1e6


def watches(pid):
    count = 0
    for path in glob.glob(f"/proc/{pid}/fdinfo/*"):
        with contextlib.suppress(OSError):
            count += Path(path).read_text().count("inotify wd")
    return count


def wait_for_end_of_replay(daemon):
    """An older Herdr replays its history to a new subscriber, at ten events a second."""
    before = -2
    while (count := daemon.metric("herdr_snapshots")) > before + 1:  # One may be an audit.
        before = count
        time.sleep(3)


def git_processes_at_rest(daemon, quiet=LONGEST_REST + 1):
    count = None
    while count != (count := daemon.metric("git_processes")):
        time.sleep(quiet)
    return count


def toggle_file(rows, project):
    """Seconds from making or removing a file until the row says so."""
    path = project.repo / "toggled.txt"
    existed, started = path.exists(), now()
    os.unlink(path) if existed else path.write_text("x")
    return rows.when(project.agent, "git_dirty", present=not existed) - started


class Client:
    """Requests on one kept connection, at almost no cost of its own."""

    def __init__(self, address, headers=""):
        self._address, self._headers, self._buffer = address, headers, bytearray(1 << 20)
        self._socket = socket.create_connection(address)

    def get(self, path):
        self._socket.sendall(
            f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n{self._headers}\r\n".encode()
        )
        head, _, body = self._socket.recv(65536).partition(b"\r\n\r\n")
        assert head.startswith(b"HTTP/1.1 200"), head
        size = int(head.lower().partition(b"content-length: ")[2].split()[0])
        left = size - len(body)
        while left:
            left -= self._socket.recv_into(self._buffer)
        if b"connection: close" in head.lower():
            self._socket.close()
            self._socket = socket.create_connection(self._address)
        return size

    def time(self, path):
        started = now()
        self.get(path)
        return now() - started


class Result(NamedTuple):
    measure: str
    crook: str
    against: str
    target: str
    met: bool | None  # None when the figure says nothing about the target.


def ms(seconds):
    return f"{seconds * 1000:.{0 if seconds >= 0.02 else 1 if seconds >= 0.002 else 2}f} ms"
