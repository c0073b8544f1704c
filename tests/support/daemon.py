"""A real daemon in its own process, and clients for it."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
from websockets.sync.client import connect

from tests.support import macos, schema
from tests.support.waiting import PATIENCE, eventually_sync

CROOK = os.environ.get("TEST_CROOK") or str(Path(sys.executable).with_name("crook"))
TOKEN = "the-admin-token-of-the-tests"


def crook(*arguments, **options):
    return subprocess.run(
        [CROOK, *arguments], capture_output=True, text=True, timeout=60, **options
    )


class CheckedClient(httpx.Client):
    """Checks each reply from its `base_url` against the OpenAPI document."""

    def request(self, *arguments, **options):
        response = super().request(*arguments, **options)
        if response.url.port == self.base_url.port and response.request.method != "HEAD":
            schema.check_reply(response)
        return response


class Daemon:
    def __init__(self, home, *arguments, addr="127.0.0.1:0", config="", env=None, checked=True):
        """Without `checked`, frames are not checked against the document: that takes time."""
        self._checked = checked
        self.home, self.state = home, home / ".local/state/crook"
        (home / ".config/crook").mkdir(parents=True, exist_ok=True)
        (home / ".config/crook/config.toml").write_text(config)
        self._env = {"CROOK_ADMIN_TOKEN": TOKEN, **(env or {})}
        if backend := os.environ.get("TEST_BACKEND"):
            self._env.setdefault("CROOK_BACKEND", backend)
        is_like_macos = self._env.get("CROOK_BACKEND") == "portable" and sys.platform == "linux"
        program = [sys.executable, "-P", macos.__file__] if is_like_macos else [CROOK]
        self._command = [*program, "serve", "--addr", addr, *(arguments or ("--panes", "herdr"))]
        self._sockets = contextlib.ExitStack()
        self.process = None

    def start(self, **options):
        with (self.home / "daemon.log").open("w") as log:
            self.process = subprocess.Popen(
                self._command,
                cwd=self.home,
                env=os.environ | self._env,
                stdout=log,
                stderr=log,
                **options,
            )
        eventually_sync(lambda: "Next," in self.log() or self.process.poll() is not None, within=30)
        assert self.process.poll() is None, self.log()
        self.url = json.loads((self.state / "daemon.json").read_text())["url"]
        self.address = httpx.URL(self.url).host, httpx.URL(self.url).port
        self.http = CheckedClient(base_url=self.url, trust_env=False, timeout=60, verify=False)
        self._sockets.callback(self.http.close)
        return self

    def stop(self):
        self.process.terminate()
        try:
            return self.process.wait(10)
        finally:
            self.process.kill()
            self._sockets.close()

    def log(self):
        return (self.home / "daemon.log").read_text()

    def request(
        self, method, path, *, token=TOKEN, host=None, headers=None, params=None, **options
    ):
        headers = {**(headers or {}), **({"Host": host} if host else {})}
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        return self.http.request(method, path, headers=headers, params=params or None, **options)

    def get(self, path, /, *, token=TOKEN, host=None, headers=None, **params):
        return self.request("GET", path, token=token, host=host, headers=headers, params=params)

    def post(self, path, *, token=TOKEN, host=None, **body):
        return self.request("POST", path, token=token, host=host, json=body)

    def json(self, path, **params):
        response = self.get(path, **params)
        assert response.status_code == 200, response.text
        return response.json()

    def row(self, pane, **options):
        return self.json("/suggestions", pane=pane.id, **options)["suggestions"]

    def why_not(self, pane, kind):
        sources = self.json("/suggestions/explain", pane=pane.id)["sources"]
        return next(source.get("reason") for source in sources if source["kind"] == kind)

    def pair(self, name="phone"):
        code = self.post("/admin/pairing").json()["code"]
        return self.post("/pair", token=None, code=code, device_name=name).json()

    def socket(self, path, *, token=TOKEN, host=None):
        uri = f"ws://{host or self.address[0]}:{self.address[1]}{path}"
        opened = connect(
            uri,
            sock=socket.create_connection(self.address),
            additional_headers={"Authorization": f"Bearer {token}"},
            close_timeout=1,
            max_size=None,
            max_queue=None,
        )
        return Socket(self._sockets.enter_context(opened), path if self._checked else None)

    def watch(self, query="", **options):
        return Watcher(self.socket(f"/suggestions/stream{query}", **options))

    def metric(self, name):
        lines = self.get("/metrics").text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(f"crook_{name}"))


class Socket:
    """Keeps what it receives, and checks each text frame against the OpenAPI document."""

    def __init__(self, connection, path):
        self.connection, self.frames, self._path = connection, [], path

    def next(self, timeout=PATIENCE):
        message = self.connection.recv(timeout)
        if isinstance(message, str):
            message = json.loads(message)
            if self._path:
                schema.check_frame(self._path, message)
        self.frames.append(message)
        return message

    def until(self, condition):
        """The next frame that meets the condition, or that has this type."""
        deadline = time.monotonic() + PATIENCE
        while True:
            frame = self.next(deadline - time.monotonic())
            if condition(frame) if callable(condition) else _type_of(frame) == condition:
                return frame


def _type_of(frame):
    return frame.get("type") if isinstance(frame, dict) else None


class Watcher:
    """Knows only what was pushed to it."""

    def __init__(self, opened):
        self.socket, self.frames = opened, opened.frames
        first = opened.next()
        assert first["type"] == "snapshot"
        self.rows, self.sessions = dict(first["panes"]), dict(first["sessions"])

    def until(self, condition, within=PATIENCE):
        deadline = time.monotonic() + within
        while not (value := condition()):
            try:
                frame = self.socket.next(deadline - time.monotonic())
            except TimeoutError:
                raise AssertionError(f"still {self.rows} in {self.sessions}") from None
            if frame["type"] == "row":
                assert self.rows.get(frame["pane"]) != frame["suggestions"], "a row came twice"
                self.rows[frame["pane"]] = frame["suggestions"]
            elif frame["type"] == "gone":
                del self.rows[frame["pane"]]
            elif frame["type"] == "session":
                self.sessions[frame["name"]] = frame["status"]
        return value

    def kinds(self, pane, *kinds):
        """Wait for the row to be exactly these, and return it."""
        self.until(lambda: [c["kind"] for c in self.rows.get(pane.id, [{"kind": 0}])] == [*kinds])
        return self.rows[pane.id]

    def chip(self, pane, kind, **fields):
        def found():
            row = self.rows.get(pane.id, ())
            return next((c for c in row if (fields | {"kind": kind}).items() <= c.items()), None)

        return self.until(found)

    def ever_had(self, kind):
        rows = (frame["suggestions"] for frame in self.frames if frame["type"] == "row")
        return any(chip["kind"] == kind for row in rows for chip in row)
