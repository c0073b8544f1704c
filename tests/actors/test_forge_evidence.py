"""What is read from GitHub for the sheets of Fix CI and Address review."""

import pytest

from crook.actors.adapters.forge.errors import ForgeError, NotFound
from crook.actors.adapters.forge.gh import End, Gh
from crook.actors.adapters.forge.github import GitHub
from crook.actors.services.findings import of_check, of_discussion
from tests.support import pull_facts
from tests.support.job_logs import failing_step, job_log
from tests.support.pulls import skip_gh


@pytest.fixture
def pull(github, monkeypatch):
    async def get_end(_, host, path, keep):
        if (log := github.logs.get(int(path.split("/")[-2]))) is None:
            raise NotFound
        return End(log, is_cut=False)

    skip_gh(github, monkeypatch)
    monkeypatch.setattr(Gh, "get_end", get_end)
    shop = github.create_repo()
    shop.commit("fix", {"fix.txt": "x"})
    return shop.open_pull("fix")


def fact(pull, **fields):
    return pull_facts.pull(host="github.localhost", repo="acme/shop", head=pull.head, **fields)


async def test_each_failed_check_comes_with_what_there_is_to_know(pull):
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
    found = list(map(of_check, await GitHub(Gh()).failed_checks(fact(pull))))
    assert {one.title: (one.note, one.text) for one in found} == {
        "test": ("", "$ pytest\n1 failed\nError: Process completed with exit code 1."),
        "audit": (
            "The base branch fails this check too. GitHub has no log for it, or no longer.",
            "",
        ),
        "deploy": ("Its log is not on GitHub.", "No space"),
    }
    assert "javascript" not in repr(found)


async def test_reviews_and_threads_come_without_drafts_or_what_is_settled(pull):
    review = pull.review("reviewer", "CHANGES_REQUESTED", "Needs a test.")
    thread = pull.thread("reviewer", "Why two?")
    thread["comments"][0]["diffHunk"] = "@@ -1 +1 @@\n-one\n+two"
    pull.reply(thread, "second", "I wondered too.")
    pull.reply(thread, "me", "Not sent yet.", is_draft=True)
    pull.thread("reviewer", "Settled.", line=2)["isResolved"] = True
    threads = tuple(thread["id"] for thread in pull.threads)
    asked = fact(pull, review_ids=(review["id"],), open_thread_ids=threads)
    found = map(of_discussion, await GitHub(Gh()).discussions(asked))
    assert [(one.title, one.note, one.code, one.text) for one in found] == [
        ("reviewer asked for changes", "", "", "reviewer: Needs a test."),
        ("app.txt:1", "", "-one\n+two", "reviewer: Why two?\n\nsecond: I wondered too."),
    ]


async def test_only_jobs_use_up_the_logs_and_hidden_checks_are_owned_up_to(pull):
    shop, forge = pull.repo, GitHub(Gh())
    shop.check(pull.head, "no id", "FAILURE", databaseId=None)
    for number in range(5):
        shop.check(pull.head, f"other {number}", "FAILURE", workflow=None)
    for number in range(6):
        shop.check(pull.head, f"job {number}", "FAILURE", log="the log")
    found = await forge.failed_checks(fact(pull))
    assert [check.name for check in found if check.output] == [f"job {n}" for n in range(5)]
    shop.hides_check_runs = True
    (check,) = await forge.failed_checks(fact(pull))
    assert "fine-grained token" in check.why_no_log


async def test_an_emptied_thread_is_left_out_and_nonsense_is_a_clear_error(pull, github):
    forge, threads = GitHub(Gh()), [pull.thread("anna", "Why?") for _ in range(2)]
    threads[0]["comments"].clear()
    asked = fact(pull, open_thread_ids=tuple(thread["id"] for thread in threads))
    assert len(await forge.discussions(asked)) == 1
    for read, part in [
        (forge.discussions, [{"path": "a.py"}]),
        (forge.failed_checks, {"object": {"statusCheckRollup": {"contexts": {"nodes": [1]}}}}),
    ]:
        github.refusal = 200, {}, {"data": {"p0": part}}
        with pytest.raises(ForgeError, match="cannot read"):
            await read(asked)
