"""A pane server to test against: the built-in host, or real Herdr when HERDR_BIN names it."""

import contextlib
import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import uuid
from pathlib import Path

import psutil

from crook.actors.adapters.herdr.discovery import host_program
from crook.actors.services.terminals.stream import real_size
from crook.ops.demo import agent
from tests.support import schema
from tests.support.waiting import eventually_sync

HERDR_CONFIG = "[update]\nversion_check = false\nmanifest_check = false\n"
PAGE_SERVER = Path(__file__).with_name("page_server.py")
RECORDING_HOST = Path(__file__).with_name("recording_host.py")
PYTHON = os.path.realpath(sys.executable)
_ports_given = set()


class HerdrRefusedError(Exception):
    pass


def free_port():
    while True:
        with socket.socket() as probe:
            probe.bind(("", 0))
            if (port := probe.getsockname()[1]) not in _ports_given:
                _ports_given.add(port)
                return port


def server_command(host, port, *options):
    return shlex.join([PYTHON, "-IS", str(PAGE_SERVER), host, str(port), *options])


def prepare_home(home, monkeypatch):
    """Shells that find the stand-in agent, whatever the machine's own start-up files say."""
    agent.install(home / "bin")
    path = f"{home / 'bin'}:{os.environ['PATH']}"
    for name in (".bashrc", ".bash_profile", ".profile"):
        (home / name).write_text(f"export PATH={shlex.quote(path)}\nPS1='$ '\n")
    (home / ".config/herdr").mkdir(parents=True)
    (home / ".config/herdr/config.toml").write_text(HERDR_CONFIG)
    monkeypatch.setenv("PATH", path)
    monkeypatch.setenv("SHELL", shutil.which("bash") or "/bin/sh")  # A Mac's /bin/bash is 3.2.
    monkeypatch.setenv("STAND_IN_LOG", str(home / "agent.log"))
    # How long it looks busy. Herdr reads the screen up to half a second late, as may a busy host.
    monkeypatch.setenv("STAND_IN_PAUSE", "1")


def subscribe(herdr, cleanup, *entries):
    connection = cleanup.enter_context(socket.socket(socket.AF_UNIX))
    connection.settimeout(10)
    connection.connect(herdr.socket_path)
    request = {"id": "s", "method": "events.subscribe", "params": {"subscriptions": entries}}
    connection.sendall(json.dumps(request).encode() + b"\n")
    lines = map(json.loads, cleanup.enter_context(connection.makefile("rb")))
    assert next(lines)["result"] == {"type": "subscription_started"}
    return lines


def open_after_update(herdr, home):
    """Open a pane, and make its `herdr` program one that is newer than the server."""
    pane, program = herdr.open(home), home / "bin/herdr"
    refusal = {"id": "cli", "error": {"code": "protocol_mismatch", "message": "client is newer"}}
    for replaced in (program, Path(host_program(herdr.socket_path))):
        replaced.unlink(missing_ok=True)
    program.write_text(f"#!/bin/sh\n: > $0.ran\necho '{json.dumps(refusal)}' >&2\nexit 1\n")
    program.chmod(0o700)
    pane.run(f"HERDR_BIN_PATH={program} exec bash")  # A Mac hides its own sh's variables.
    eventually_sync(lambda: pane.shell().environ().get("HERDR_BIN_PATH") == str(program))
    return pane


class PaneServer:
    def __init__(self, home, name="default", socket_path=None, environment=None):
        """With an `environment`, the server and its panes get that one and nothing else."""
        self.home, self.name, self._environment = home, name, environment
        folder = home / ".config/herdr" / ("" if name == "default" else f"sessions/{name}")
        self.socket_path = str(socket_path or folder / "herdr.sock")
        self._elsewhere = {"HERDR_SOCKET_PATH": self.socket_path} if socket_path else {}
        self.process = None
        self.recording = home / f".config/host-{uuid.uuid4().hex}.jsonl"

    def start(self):
        host = ["-m", "crook.ops.host"]
        if schema.herdr_schemas():
            host = [RECORDING_HOST, self.recording]
        command = [sys.executable, "-P", *host, "--socket", self.socket_path]
        if binary := os.environ.get("HERDR_BIN"):
            command = [
                binary,
                *([] if self.name == "default" else ["--session", self.name]),
                "server",
            ]
        self.process = subprocess.Popen(
            command,
            cwd=self.home,
            env=(self._environment or os.environ) | self._elsewhere,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
        )
        eventually_sync(self._answers, within=30)
        return self

    def _answers(self):
        try:
            return self.call("workspace.list")
        except (OSError, ValueError, HerdrRefusedError):
            return None

    def stop(self):
        if self.process.poll() is None:
            self.process.terminate()
            try:
                self.process.wait(10)
            except subprocess.TimeoutExpired:
                self.kill()
        if self.recording.exists():
            schema.check_recording(self.recording)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def exchange(self, line):
        with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as replies:
            connection.settimeout(30)
            connection.connect(self.socket_path)
            connection.sendall(line + b"\n")
            return json.loads(replies.readline())

    def call(self, method, **params):
        reply = self.exchange(json.dumps({"id": "t", "method": method, "params": params}).encode())
        if "error" in reply:
            raise HerdrRefusedError(reply["error"]["code"])
        return reply["result"]

    def open(self, cwd):
        created = self.call("workspace.create", cwd=str(cwd))
        pane = Pane(self, created["root_pane"])
        eventually_sync(lambda: "$" in pane.screen())
        return pane

    def resize(self, pane, columns, rows):
        """With nobody at the desk, a pane keeps the size that a controller gave it."""
        shell = pane.shell()
        program = os.environ.get("HERDR_BIN") or host_program(self.socket_path)
        environment = (self._environment or os.environ) | {"HERDR_SOCKET_PATH": self.socket_path}
        command = [program, "terminal", "session", "control"]
        command += [pane.local_id, "--cols", str(columns), "--rows", str(rows)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
        with subprocess.Popen(command, env=environment, **pipes):
            eventually_sync(lambda: real_size(shell.pid) == (columns, rows))


class Pane:
    def __init__(self, server, record):
        self.server, self.record, self.local_id = server, record, record["pane_id"]
        self.id = self.local_id if server.name == "default" else f"{server.name}/{self.local_id}"

    def call(self, method, **params):
        return self.server.call(method, pane_id=self.local_id, **params)

    def run(self, command):
        self.call("pane.send_input", text=command, keys=["enter"])

    def interrupt(self):
        self.call("pane.send_keys", keys=["ctrl+c"])

    def reach_prompt(self):
        """End its job, and wait until the shell has nothing left to run and a clean screen.

        `at_prompt` cannot tell that: it is also true between two commands that were typed ahead.
        """
        eventually_sync(lambda: self.at_prompt() or self.interrupt())
        mark = uuid.uuid4().hex
        # A shell that is still handling Ctrl-C may drop the start of a line, so one is spared.
        self.run("")
        self.run(f"clear; echo {mark}-$((6*7))")
        eventually_sync(lambda: f"{mark}-42" in self.screen())

    def screen(self):
        return self.call("pane.read", source="visible")["read"]["text"]

    def status(self):
        return self.call("pane.get")["pane"]["agent_status"]

    def processes(self):
        return self.call("pane.process_info")["process_info"]

    def shell(self):
        return psutil.Process(self.processes()["shell_pid"])

    def job(self):
        """The leader of the job in front. Only for a job that is known to have begun, and stays."""
        return psutil.Process(self.processes()["foreground_process_group_id"])

    def wait_for_job(self, *names):
        """Wait until these programs, and no others, have the terminal.

        Between two jobs the terminal still names the one that has ended, so `job` would raise.
        """

        def in_front():
            return {process["name"] for process in self.processes().get("foreground_processes", ())}

        eventually_sync(lambda: in_front() == set(names))

    def at_prompt(self):
        info = self.processes()
        return info["shell_pid"] == info.get("foreground_process_group_id")

    def nest_shell(self):
        self.run("PS1=nested: sh")
        eventually_sync(lambda: self.screen().rstrip().endswith("nested:"))

    def start_agent(self):
        self.run("claude")
        return self.wait_for_agent()

    def wait_for_agent(self):
        """A slow one is called idle before it is up, and then drops what was typed."""
        eventually_sync(lambda: "No model runs here" in self.screen())
        eventually_sync(lambda: self.status() in ("idle", "done"))
        return self

    def press_until(self, key, condition):
        """Press a key until it has its effect: a real agent ignores one as its dialog opens."""

        def has_taken_it():
            self.call("pane.send_keys", keys=[key])
            with contextlib.suppress(AssertionError):
                return eventually_sync(condition, within=3)

        eventually_sync(has_taken_it)

    def answer_dialog(self, key, showing):
        """Wait for this text, and press a key until it is gone."""
        eventually_sync(lambda: showing in self.screen())
        self.press_until(key, lambda: showing not in self.screen())

    def tell_agent(self, text):
        self.call("pane.send_text", text=f"{text}\r")

    def report_session(self, session, kind="claude"):
        self.call(
            "pane.report_agent_session",
            source=f"herdr:{kind}",
            agent=kind,
            agent_session_id=session,
        )

    def pose_as(self, kind, state="idle"):
        self.call("pane.report_agent", source="test", agent=kind, state=state)
        return self

    def block_agent(self):
        self.tell_agent("ask")
        eventually_sync(lambda: self.status() == "blocked")

    def serve(self, host="127.0.0.1", *options, port=None):
        port = port or free_port()
        self.run(server_command(host, port, *options))
        return port

    def heard(self, what="prompt"):
        """What the stand-in agent has been given: each prompt, or each answer."""
        log = self.server.home / "agent.log"
        events = map(json.loads, log.read_text().split("\n")[:-1]) if log.exists() else ()
        return [e[what] for e in events if what in e and e["pane"] == self.local_id]
