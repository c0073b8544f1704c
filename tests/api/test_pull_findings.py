"""/pull/checks and /pull/threads, through the real gh."""

import pytest

from tests.support.job_logs import failing_step, job_log
from tests.support.repos import commit, git


@pytest.fixture
def pull(github, home):
    shop = github.create_repo()
    clone = shop.clone(home / "shop")
    git(clone, "switch", "--quiet", "--create", "fix")
    commit(clone, {"app.txt": "two\n"})
    git(clone, "push", "--quiet", "--set-upstream", "origin", "fix")
    return shop.open_pull("fix")


def findings(daemon, path, pane):
    found = daemon.json(path, pane=pane.id)["findings"]
    return {one["title"]: (one["note"], one["text"]) for one in found}


def test_failed_checks_and_threads_are_read_only_when_asked_for(
    github, pull, herdr, start_daemon, home
):
    shop, head = pull.repo, pull.head
    steps = [{"conclusion": "FAILURE", "completedAt": "2026-01-31T09:00:01Z"}]
    log = job_log(
        failing_step("pytest", "\x1b[31m1 failed\x1b[0m"), failing_step("report", second=2)
    )
    for number in range(100):
        shop.check(head, f"shard {number}", "SUCCESS")
    shop.check(head, "test", "FAILURE", log=log, steps=steps)
    shop.check(head, "flaky", "FAILURE")
    shop.check(head, "flaky", "SUCCESS", rerun=True)
    shop.check(head, "matrix", "CANCELLED")
    shop.check(head, "audit", "FAILURE")
    shop.check(shop.tip("main"), "audit", "FAILURE")
    shop.status(head, "deploy", "ERROR", description="No space", targetUrl="javascript:alert(1)")
    pull.review("reviewer", "CHANGES_REQUESTED", "Needs a test.")
    thread = pull.thread("reviewer", "Why two?")
    thread["comments"][0]["diffHunk"] = "@@ -1 +1 @@\n-one\n+two"
    pull.reply(thread, "second", "I wondered too.")
    pull.reply(thread, "me", "Not sent yet.", is_draft=True)
    pull.thread("reviewer", "Settled.", line=2)["isResolved"] = True

    daemon, pane = start_daemon(), herdr.open(home / "shop").start_agent()
    daemon.watch().chip(pane, "ci_failed")
    assert not [one for one in github.requests if one.method == "GET" or "body" in one.query]
    assert findings(daemon, "/pull/checks", pane) == {
        "test": ("", "$ pytest\n1 failed\nError: Process completed with exit code 1."),
        "audit": (
            "The base branch fails this check too. GitHub has no log for it, or no longer.",
            "",
        ),
        "deploy": ("Its log is not on GitHub.", "No space"),
    }
    assert "javascript" not in daemon.get("/pull/checks", pane=pane.id).text
    assert findings(daemon, "/pull/threads", pane) == {
        "reviewer asked for changes": ("", "reviewer: Needs a test."),
        "app.txt:1": ("", "reviewer: Why two?\n\nsecond: I wondered too."),
    }
    assert daemon.json("/pull/threads", pane=pane.id)["findings"][1]["code"] == "-one\n+two"

    assert daemon.get("/pull/checks", pane=herdr.open(home).id).status_code == 404
    github.is_offline = True
    refused = daemon.get("/pull/threads", pane=pane.id)
    assert (refused.status_code, "cannot be reached" in refused.text) == (502, True)
