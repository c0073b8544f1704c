"""Nudge's port, asked as its extension asks."""

import contextlib
import hashlib
import re
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from crook.actors.adapters.herdr.client import REPLY_DEADLINE
from tests.support.daemon import crook
from tests.support.waiting import eventually_sync

EXTENSION_WAITS = 8
NOTES = [{"url": "http://localhost/", "comment": "Make it green"}]


def call(path, token="", body=None, **params):
    return httpx.request(
        "POST" if body else "GET",
        f"http://127.0.0.1:8791{path}",
        params=params,
        json=body,
        headers={"Origin": "chrome-extension://abc", "Authorization": f"Bearer {token or '-'}"},
        timeout=EXTENSION_WAITS,
        trust_env=False,
    )


def can_pair(token):
    """The three checks that the extension makes."""
    return (
        bool(re.fullmatch("[a-f0-9]{32}", token))
        and call("/health").json()["tokenHint"] == token[:4]
        and call("/targets", token, url="chrome://extensions/").status_code == 200
    )


@pytest.fixture
def daemon(chaos, start_daemon, tailnet):
    """`tailnet` is for its namespace, in which Nudge's fixed port is free."""
    return start_daemon("--panes", "herdr", "--nudge")


@pytest.fixture
def device(daemon):
    return daemon.post("/admin/review-token").json()


@pytest.fixture
def agent(chaos, repo):
    return chaos.herdr.open(repo).start_agent()


@pytest.fixture
def review(agent):
    return {"url": f"diff:{agent.id}", "paneId": agent.id, "selections": [], "pageNotes": NOTES}


def stall(chaos, seconds=60, *, after=None):
    """Keep back each of Herdr's replies, from now or from a method's call, until resumed."""
    resumed = threading.Event()

    def rewrite(reply):
        if after is None or chaos.calls(after):
            resumed.wait(seconds)
        return reply

    chaos.rewrite = rewrite
    return resumed


def test_every_token_pairs_across_restarts_until_it_is_revoked(daemon, device):
    first, second = device["bearer"], crook("extension", "--token").stdout.strip()
    assert first != second
    assert (can_pair(first), can_pair(second)) == (True, True)
    daemon.post("/admin/devices/revoke", id=device["id"])
    daemon.stop()
    daemon.start()
    assert (can_pair(first), can_pair(second)) == (False, True)


def test_a_token_of_the_older_length_still_works(daemon, device):
    older = "ab" * 32
    daemon.stop()
    with contextlib.closing(sqlite3.connect(daemon.state / "crook.db")) as db, db:
        stored = hashlib.sha256(older.encode()).hexdigest()
        db.execute("UPDATE devices SET bearer_sha256 = ? WHERE id = ?", (stored, device["id"]))
    daemon.start()
    assert call("/targets", older, url="chrome://extensions/").status_code == 200
    assert daemon.get("/review/targets", token=older, url="http://localhost/").status_code == 200
    assert daemon.get("/snapshot", token=older).status_code == 401


def test_revoking_ends_a_request_that_is_under_way(chaos, daemon, device, review):
    asked, resumed = len(chaos.requests), stall(chaos)
    with ThreadPoolExecutor() as pool:
        sending = pool.submit(call, "/send", device["bearer"], review)
        eventually_sync(lambda: len(chaos.requests) > asked)
        daemon.post("/admin/devices/revoke", id=device["id"])
        assert sending.result().status_code == 401
    resumed.set()


def test_a_slow_herdr_gets_a_true_answer_in_time_and_one_prompt(chaos, device, agent, review):
    token = device["bearer"]
    resumed = stall(chaos)
    refused = call("/send", token, review)
    resumed.set()
    assert refused.status_code in (502, 504)

    eventually_sync(lambda: call("/targets", token, url=review["url"]).json().get("resolved"))
    resumed = stall(chaos, REPLY_DEADLINE / 2, after="pane.send_input")
    queued = call("/send", token, review).json()
    assert call("/pick", token, id=queued["pickId"]).json()["status"] == "queued"
    resumed.set()
    (prompt,) = eventually_sync(agent.heard)
    assert queued["notePath"] in prompt
    assert len(chaos.calls("pane.send_input")) == 1
