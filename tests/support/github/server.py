"""The stand-in's HTTP side: logins, limits, accounts, and the few writes that an agent makes."""

import contextlib
import http.server
import itertools
import json
import os
import re
import socketserver
import threading
import time
import traceback
from typing import NamedTuple

from tests.support import needs
from tests.support.github import schema
from tests.support.github.model import Repo, timestamp, user
from tests.support.github.schema import Failure
from tests.support.repos import git

TOKEN = "made-up"
# git calls it with a host and a command, such as: git-upload-pack 'acme/shop.git'
SSH = '#!/bin/sh\ncd "$(dirname "$0")" && exec sh -c "git ${2#git-}"\n'
_JOB_LOG = re.compile(r"(?:/api/v3)?/repos/[^/]+/[^/]+/actions/jobs/(\d+)/logs")


class Request(NamedTuple):
    host: str
    method: str
    path: str
    query: str
    cost: int


class GitHub:
    """`requests` and `points` are crook's alone. What an agent's gh sends is in `others`.

    Closing it fails the test if crook tried to write, or sent a query that GitHub would reject.
    """

    def __init__(self, home, monkeypatch):
        program = os.environ.get("TEST_GH") or needs.program("gh")
        monkeypatch.setenv("PATH", f"{home / 'github/bin'}{os.pathsep}{os.environ['PATH']}")
        schema.load()
        self.home, self.folder, self.login = home, home / "github", "me"
        self.repos, self.logs = {}, {}  # By name in lower case, and by job.
        self.requests, self.others, self.faults = [], [], []
        self.quota = self.remaining = 5000  # None for a host that has no limits.
        self.resets_in = 3600
        self.lacks = set()  # Such as "PullRequest.isInMergeQueue", for an older Enterprise Server.
        self.is_offline = False
        self.refusal = None  # The status, headers and body that crook gets for every request.
        self.may_answer = threading.Event()  # Clear it to keep crook waiting.
        self.may_answer.set()
        self._nodes, self._numbers, self.lock = {}, itertools.count(1), threading.RLock()

        (self.folder / "bin").mkdir(parents=True)
        (self.folder / "bin/gh").symlink_to(program)
        (self.folder / "ssh").write_text(SSH)
        (self.folder / "ssh").chmod(0o755)
        git(home, "config", "--global", "core.sshCommand", self.folder / "ssh")
        git(home, "config", "--global", "ssh.variant", "simple")
        (home / ".config/gh").mkdir(parents=True, exist_ok=True)
        socket = self.folder / "api.sock"
        (home / ".config/gh/config.yml").write_text(f'version: "1"\nhttp_unix_socket: {socket}\n')
        self.log_in("github.localhost")
        monkeypatch.setenv("GH_NO_UPDATE_NOTIFIER", "1")
        monkeypatch.setenv("GH_TELEMETRY", "0")
        self._server = socketserver.ThreadingUnixStreamServer(str(socket), _Handler)
        self._server.github, self._server.daemon_threads = self, True
        threading.Thread(target=self._server.serve_forever, args=[0.01]).start()

    def close(self):
        self.may_answer.set()
        self._server.shutdown()
        self._server.server_close()
        assert not self.faults, self.faults

    def log_in(self, host, token=TOKEN):
        """Be this host. gh takes any name but github.localhost for an Enterprise Server."""
        self.host = host
        login = f"{host}:\n    user: {self.login}\n    oauth_token: {token}\n"
        (self.home / ".config/gh/hosts.yml").write_text(login)

    def log_out(self):
        (self.home / ".config/gh/hosts.yml").unlink()

    def create_repo(self, name="acme/shop", files=None):
        """A repo with one commit on main. With `files={}` it is empty, to be pushed to."""
        self.repos[name.lower()] = repo = Repo(self, name)
        if files != {}:
            repo.commit("main", files or {"app.txt": "one\n"}, "Start")
        return repo

    def limit(self, retry_after=None):
        """Refuse crook as a secondary limit does. For the primary one, set `remaining` to 0."""
        headers = {} if retry_after is None else {"Retry-After": retry_after}
        self.refusal = 403, headers, {"message": "You have exceeded a secondary rate limit."}

    @property
    def points(self):
        return sum(request.cost for request in self.requests)

    def next_number(self):
        return next(self._numbers)

    def register(self, prefix, node):
        """Give an id to the object that `node()` describes."""
        self._nodes[node_id := f"{prefix}_{self.next_number()}"] = node
        return node_id

    def answer(self, method, path, headers, body):
        """The status, headers and body for one request."""
        is_crook = headers.get("User-Agent") == "crook"
        sent = json.loads(body) if path.endswith("/graphql") and body else {}
        log = self.requests if is_crook else self.others
        with self.lock:
            log.append(Request(headers["Host"], method, path, sent.get("query", ""), 0))
            if path.startswith("/blobs/"):
                log.pop()  # The second half of a request for a log.
                return 200, {"Content-Type": "text/plain"}, self.logs[int(path.split("/")[2])]
            if not headers.get("Authorization", "").endswith(TOKEN):
                return 401, {}, {"message": "Bad credentials"}
            if is_crook and self.refusal:
                return self.refusal
            if sent:
                reply, cost = self.graphql(sent["query"], sent.get("variables"), is_crook=is_crook)
                log[-1] = log[-1]._replace(cost=cost)
                return 200, self._quota_headers(), reply
            if method != "GET" and is_crook:
                self.faults.append(f"crook sent {method} {path}")
            if (job := _JOB_LOG.fullmatch(path)) and int(job[1]) in self.logs:
                return 302, {"Location": f"http://blobs.localhost/blobs/{job[1]}"}, b""
            return 404, {}, {"message": "Not Found"}

    def graphql(self, text, variables, *, is_crook=True):
        """The reply's body, and its cost."""
        if self.remaining == 0:
            return {"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]}, 0
        try:
            query = schema.Query(text, variables, self.lacks)
        except schema.Invalid as invalid:
            [errors] = invalid.args
            if is_crook and not all("extensions" in error for error in errors):
                self.faults.append(errors)
            return {"errors": errors}, 0
        if query.is_mutation and is_crook:
            self.faults.append(f"crook sent {text}")
            return {"errors": [{"type": "FORBIDDEN", "message": "crook may only read"}]}, 0
        if self.quota:
            self.remaining = max(self.remaining - query.cost, 0)
        return query.run(self._root(query)), query.cost

    def _quota_headers(self):
        reset = int(time.time()) + self.resets_in
        values = {"Limit": self.quota, "Remaining": self.remaining, "Reset": reset}
        return {f"X-RateLimit-{name}": value for name, value in values.items() if self.quota}

    def _root(self, query):
        rate = {"cost": query.cost, "nodeCount": query.nodes, "resetAt": timestamp(self.resets_in)}
        return {
            "viewer": user(self.login),
            "rateLimit": self.quota and rate | {"limit": self.quota, "remaining": self.remaining},
            "repository": self._repository,
            "node": lambda **by: self._node(by["id"]),
            "nodes": lambda ids: [self._node_or_failure(one) for one in ids],
            "createPullRequest": lambda **given: self._create_pull(given["input"]),
            "mergePullRequest": lambda **given: self._merge_pull(given["input"]),
        }

    def _repository(self, owner, name, **_):
        if not (repo := self.repos.get(f"{owner}/{name}".lower())):
            message = f"Could not resolve to a Repository with the name '{owner}/{name}'."
            raise Failure("NOT_FOUND", message)
        return repo.node()

    def _node(self, node_id):
        if node_id not in self._nodes:
            message = f"Could not resolve to a node with the global id of '{node_id}'"
            raise Failure("NOT_FOUND", message)
        return self._nodes[node_id]()

    def _node_or_failure(self, node_id):
        try:
            return self._node(node_id)
        except Failure as failure:
            return failure

    def _create_pull(self, given):
        repo = self._nodes[given["repositoryId"]].__self__
        owner, _, branch = given["headRefName"].rpartition(":")
        source = self.repos[f"{owner}/{repo.name.partition('/')[2]}".lower()] if owner else repo
        if not source.tip(branch):
            raise Failure("UNPROCESSABLE", "Head ref must be a branch")
        fields = {"title": given["title"], "isDraft": bool(given.get("draft"))}
        pull = repo.open_pull(branch, source=source, base=given["baseRefName"], **fields)
        return {"pullRequest": pull.node()}

    def _merge_pull(self, given):
        pull = self._nodes[given["pullRequestId"]].__self__
        if given.get("expectedHeadOid") not in (None, pull.head):
            raise Failure("UNPROCESSABLE", "Head branch was modified. Review and try again.")
        if pull.merge_state() not in ("CLEAN", "UNSTABLE"):
            raise Failure("UNPROCESSABLE", "Pull Request is not mergeable")
        pull.merge(squash=given.get("mergeMethod") != "MERGE")
        return {"pullRequest": pull.node()}


class _Handler(http.server.BaseHTTPRequestHandler):
    def _serve(self):
        github, body = self.server.github, self._read_body()
        if github.is_offline:
            return
        try:
            status, headers, reply = github.answer(self.command, self.path, self.headers, body)
        except Exception:
            github.faults.append(traceback.format_exc())
            status, headers, reply = 500, {}, {"message": "The stand-in crashed"}
        if self.headers.get("User-Agent") == "crook":
            github.may_answer.wait()
        data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        usual = {"Content-Type": "application/json; charset=utf-8", "Content-Length": len(data)}
        with contextlib.suppress(OSError):  # crook may have given up.
            self.send_response(status)
            for name, value in (usual | headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    def _read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve  # noqa: N815

    def log_message(self, *_):
        pass
