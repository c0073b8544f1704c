"""Which pull request is a branch's, and what its fact says."""

import math
import os
import subprocess

import pytest
import trio

from crook.bus.facts.pulls import NoPull, UnknownPull
from tests.support import needs
from tests.support.github.model import timestamp
from tests.support.github.schema import Failure
from tests.support.pulls import Follower, skip_gh, start_branch
from tests.support.repos import commit, git


@pytest.fixture
async def follow(rig, github, monkeypatch):
    skip_gh(github, monkeypatch)
    github.quota = github.remaining = 10**7  # So that no look waits for the budget.
    return Follower(rig)


@pytest.fixture
def shop(github):
    return github.create_repo()


@pytest.fixture
def clone(shop, home):
    return shop.clone(home / "shop")


@pytest.fixture
def pull(shop, clone):
    start_branch(clone)
    return shop.open_pull("fix")


async def test_a_branch_from_its_first_commit_to_its_merge(follow, github, shop, clone):
    start_branch(clone, push=())
    assert await follow.read(clone) == NoPull() == await follow.after(3600, clone)
    assert not github.requests
    git(clone, "push", "origin", "fix")
    assert await follow.read(clone) == NoPull() == await follow.after(0.1, clone)
    assert len(github.requests) == 1

    pull = shop.open_pull("fix")
    fact = await follow.look(clone)
    assert (fact.repo, fact.number, fact.url, fact.base) == ("acme/shop", 1, pull.url, "main")
    assert (fact.head, fact.local, fact.checks) == (pull.head, "same", "none")
    assert fact.merge == "unknown"  # Its checks may be about to appear.
    fact = await follow.after(60, clone)
    assert (fact.merge, fact.merge_method) == ("ready", "squash")

    pull.merge(delete_branch=True)
    git(clone, "fetch", "--prune")
    merged = await follow.look(clone)
    assert (merged.state, merged.head, merged.local) == ("merged", pull.head, "same")
    sent = len(github.requests)
    assert await follow.after(7200, clone) == merged
    assert len(github.requests) == sent
    github.is_offline = True
    assert await follow.look(clone) == merged

    github.is_offline = False
    commit(clone, {"more.txt": "x"})
    assert (await follow.read(clone)).local == "ahead"
    git(clone, "push", "origin", "fix")
    await follow.look(clone)
    shop.open_pull("fix")
    assert (await follow.after(301, clone)).number == 2


async def test_local_commits_show_at_once_and_cost_nothing(follow, github, shop, clone, pull):
    await follow.look(clone)
    sent = len(github.requests)
    for step, standing in [
        (("commit", "--allow-empty", "--message=More"), "ahead"),
        (("reset", "--hard", "main"), "behind"),
        (("commit", "--allow-empty", "--message=Other"), "diverged"),
        (("reset", "--hard", "origin/fix"), "same"),
    ]:
        git(clone, *step)
        fact = await follow.read(clone)
        assert (fact.local, fact.local_head) == (standing, git(clone, "rev-parse", "HEAD"))
    await follow.after(1, clone)
    assert len(github.requests) == sent
    shop.commit("fix", {"theirs.txt": "x"})
    assert (await follow.look(clone)).local == "behind"
    commit(clone, {"ours.txt": "x"})
    assert (await follow.read(clone)).local == "diverged"


async def test_the_old_heads_verdict_does_not_outlive_a_push(follow, shop, clone, pull):
    old = pull.head
    shop.check(old, "test", "FAILURE")
    pull.thread("anna", "Why?")
    assert (await follow.look(clone)).checks == "failed"
    pull.is_lagging = True
    commit(clone, {"fix.txt": "better"})
    git(clone, "push")
    new = git(clone, "rev-parse", "HEAD")
    for fact in (await follow.read(clone), await follow.after(20, clone)):
        assert (fact.head, fact.local, fact.open_threads) == (new, "same", 0)
        assert (fact.checks, fact.failed_checks, fact.merge) == ("pending", (), "unknown")
    assert (await follow.after(300, clone)).head == old  # By now it is no lag.
    pull.is_lagging = False
    shop.check(new, "test", "SUCCESS")
    assert (await follow.look(clone)).merge == "ready"


@pytest.mark.parametrize("squash", [True, False])
async def test_a_finished_pull_is_not_a_new_branchs_of_that_name(follow, rig, clone, pull, squash):
    pull.merge(squash=squash, delete_branch=True)
    commit(clone, {"more.txt": "x"})
    git(clone, "fetch", "--prune")
    fact = await follow.look(clone)
    assert (fact.state, fact.local) == ("merged", "ahead")
    git(clone, "switch", "--detach", "origin/main")
    git(clone, "branch", "--delete", "--force", "fix")
    start_branch(clone)
    assert await follow.read(clone) == NoPull() == await follow.look(clone)


async def test_a_pull_that_was_updated_on_the_site_and_merged_is_found(follow, shop, clone, pull):
    shop.commit("fix", {"suggestion.txt": "x"})
    pull.merge()
    fact = await follow.look(clone)
    assert (fact.state, fact.head, fact.local) == ("merged", pull.head, "behind")


async def test_a_closed_pull_gives_way_to_the_next(follow, shop, clone, pull):
    await follow.look(clone)
    pull.close()
    assert (await follow.look(clone)).state == "closed"
    second = shop.open_pull("fix")
    assert (await follow.look(clone)).number == 2
    second.close()
    shop.open_pull("fix")
    assert (await follow.look(clone)).number == 3


async def test_forks(follow, shop, home):
    mine, theirs = shop.fork("me"), shop.fork("bob")
    lone = mine.clone(home / "lone")
    start_branch(lone)
    theirs.commit("fix", {"bob.txt": "x"})
    shop.open_pull("fix", source=theirs)
    assert await follow.look(lone) == NoPull()
    pull = shop.open_pull("fix", source=mine)
    for _ in range(30):
        shop.open_pull("fix", source=theirs)
    mine.rename("me/store")
    shop.rename("acme/store")
    fact = await follow.look(lone)
    assert (fact.repo, fact.id) == ("acme/store", pull.id)

    # Pushed to a fork that git has not been told to push to.
    both = theirs.clone(home / "both")
    git(both, "remote", "add", "mine", "git@github.localhost:me/shop.git")
    start_branch(both, "vat", push=["mine"])
    git(both, "config", "remote.origin.gh-resolved", "bob/shop")
    into_theirs = theirs.open_pull("vat", source=mine)
    shop.open_pull("vat", source=mine)
    assert (await follow.look(both)).id == into_theirs.id


async def test_a_branch_under_another_name_is_not_one_that_it_is_stacked_on(follow, shop, clone):
    start_branch(clone, push=())
    git(clone, "push", "--set-upstream", "origin", "fix:me/fix")
    shop.open_pull("me/fix")
    assert (await follow.look(clone)).number == 1
    git(clone, "switch", "--create", "next", "--track", "origin/me/fix")
    commit(clone, {"next.txt": "x"})
    assert await follow.look(clone) == NoPull()


@pytest.mark.parametrize(("branch", "may_push"), [("patch-1", False), ("main", True)])
async def test_a_forks_pull_that_gh_has_checked_out(follow, shop, clone, branch, may_push):
    theirs = shop.fork("bob")
    theirs.commit(branch, {"bob.txt": "x"})
    pull = shop.open_pull(branch, source=theirs, maintainerCanModify=may_push)
    subprocess.run(["gh", "pr", "checkout", "1"], cwd=clone, check=True)
    fact = await follow.look(clone)
    assert (fact.id, fact.local) == (pull.id, "same")


async def test_an_ssh_alias_of_an_older_enterprise_server(follow, github, clone, pull, home):
    (home / "ssh_config").write_text("Host work\n  HostName Code.Corp.Test\n")
    wrapper = github.folder / "bin/ssh"  # ssh does not look in $HOME.
    wrapper.write_text(f'#!/bin/sh\nexec {needs.program("ssh")} -F {home}/ssh_config "$@"\n')
    os.chmod(wrapper, 0o755)
    github.log_in("code.corp.test")
    github.quota = github.remaining = None
    github.lacks = {"PullRequest.isInMergeQueue", "WorkflowRun.event"}
    git(clone, "remote", "set-url", "origin", "git@nas:acme/shop.git")
    assert "no login for nas" in (await follow.look(clone)).reason
    assert trio.lowlevel.current_statistics().seconds_to_next_deadline == math.inf
    git(clone, "remote", "set-url", "origin", "git@work:acme/shop.git")
    await follow.read(clone)
    fact = await follow.after(60, clone)
    assert (fact.host, fact.id, fact.merge) == ("code.corp.test", pull.id, "ready")
    github.lacks.add("PullRequest.mergeStateStatus")
    assert (await follow.look(clone)).merge == "unknown"


async def test_a_repo_that_fails_leaves_the_others_known(follow, github, clone, pull, home):
    other = github.create_repo("corp/vault")
    vault, gone = other.clone(home / "vault"), other.clone(home / "gone")
    start_branch(vault)
    start_branch(gone, "old")
    other.open_pull("fix")
    git(gone, "remote", "set-url", "origin", "git@github.localhost:corp/gone.git")
    for one in (gone, vault, clone):
        await follow.read(one)
    assert (await follow.after(0.1, vault)).state == "open"
    assert "does not have the repo corp/gone" in follow.fact(gone).reason
    other.failure = Failure("FORBIDDEN", "Resource protected by organization SAML enforcement.")
    assert (await follow.look(clone)).id == pull.id
    assert "single sign-on" in follow.fact(vault).reason
    other.failure, other.pulls[0].fields["headRefOid"] = None, "--output=x"
    assert "cannot read" in (await follow.look(vault)).reason
    assert follow.fact(clone).id == pull.id


async def test_a_pull_that_github_gives_up_on_leaves_the_others_known(
    follow, github, shop, clone, pull, home, monkeypatch
):
    huge = shop.clone(home / "huge")
    start_branch(huge, "huge")
    huge_id, answer = shop.open_pull("huge").id.encode(), github.answer
    monkeypatch.setattr(
        github, "answer", lambda *sent: (502, {}, {}) if huge_id in sent[-1] else answer(*sent)
    )
    await follow.read(huge)
    assert (await follow.look(clone)).id == pull.id
    assert follow.fact(huge) == UnknownPull("github.localhost did not answer in time (HTTP 502).")


async def test_checks(follow, shop, clone, pull):
    async def verdict():
        fact = await follow.look(clone)
        return fact.checks, fact.failed_checks, fact.merge

    def check(*arguments, **options):
        shop.check(pull.head, *arguments, **options)

    check("docs", "SKIPPED")
    check("size", "NEUTRAL")
    assert await verdict() == ("passed", (), "ready")
    check("test", "FAILURE")
    check("test (arm)", "CANCELLED")
    check("lint", "IN_PROGRESS")
    assert await verdict() == ("failed", ("test",), "blocked")
    check("test", "QUEUED", rerun=True, startedAt=None)
    assert await verdict() == ("pending", (), "blocked")
    shop.checks[pull.head].pop()
    check("test", "SUCCESS", rerun=True)
    check("lint", "SUCCESS")
    assert await verdict() == ("failed", ("test (arm)",), "blocked")
    check("test (arm)", "SUCCESS", rerun=True)
    assert await verdict() == ("passed", (), "ready")
    check("lint", "TIMED_OUT", workflow="Nightly")
    check("lint", "SUCCESS", rerun=True)
    shop.status(pull.head, "ci/other", "ERROR")
    assert await verdict() == ("failed", ("ci/other", "lint"), "blocked")

    for count, names in [(150, ("last",)), (450, ())]:
        shop.checks.clear()
        for number in range(count):
            check(f"job {number}", "SUCCESS", rerun=True)
        assert await verdict() == ("passed", (), "ready")
        check("last", "QUEUED")
        assert await verdict() == ("pending", (), "blocked")
        check("last", "FAILURE")
        assert await verdict() == ("failed", names, "blocked")


async def test_a_token_that_may_not_read_check_runs_gets_githubs_summary(follow, shop, clone, pull):
    shop.hides_check_runs = True
    shop.status(pull.head, "preview", "SUCCESS")
    for state, expected in [
        ("IN_PROGRESS", ("pending", "blocked")),
        ("FAILURE", ("failed", "blocked")),
        ("SUCCESS", ("passed", "ready")),
    ]:
        shop.check(pull.head, "test", state)
        fact = await follow.look(clone)
        assert (fact.checks, fact.merge) == expected
    del shop.checks[pull.head][0]
    assert (await follow.look(clone)).checks == "passed"


async def test_ready_means_that_github_would_merge_it(follow, shop, clone, pull):
    async def merge():
        return (await follow.look(clone)).merge

    for owner, fields, expected in [
        (pull, {"isDraft": True}, "blocked"),
        (pull, {"mergeable": "UNKNOWN"}, "unknown"),
        (pull, {"isInMergeQueue": True}, "queued"),
        (pull, {"autoMergeRequest": {"enabledAt": timestamp()}}, "queued"),
        (shop, {"viewerPermission": "READ"}, "blocked"),
        (shop, {"isArchived": True}, "blocked"),
    ]:
        owner.fields = fields
        assert await merge() == expected, fields
        owner.fields = {}
    shop.requires_approval = True
    assert (await merge(), follow.fact(clone).awaits_approval) == ("blocked", True)
    pull.review("anna", "APPROVED")
    shop.commit("main", {"other.txt": "x"})
    assert (await merge(), follow.fact(clone).awaits_approval) == ("ready", False)
    shop.requires_up_to_date = True
    assert await merge() == "behind"
    shop.commit("main", {"fix.txt": "theirs"})
    assert await merge() == "conflicts"


async def test_feedback_is_what_came_since_the_last_push(follow, github, clone, pull):
    async def feedback():
        fact = await follow.look(clone)
        assert fact.open_threads == len(fact.open_thread_ids)
        return fact.changes_requested_by, fact.open_thread_ids

    old = pull.head
    pull.review("anna", "CHANGES_REQUESTED", at=timestamp(-60))
    asked = pull.thread("anna", "Why?", at=(newest := timestamp(-50)))
    own = pull.thread("me", "Agent: rename this.", at=timestamp(-55))
    pull.thread("bob", "Done with.")["isResolved"] = True
    pull.thread("me", "Not sent yet.", is_draft=True)
    assert await feedback() == (("anna",), (asked["id"], own["id"]))
    assert follow.fact(clone).feedback_at == newest
    sent = len(github.requests)
    await feedback()
    assert len(github.requests) == sent + 1  # The threads' comments are not read again.

    pull.reply(asked, "me", "Because.", at=timestamp(-40))
    assert await feedback() == (("anna",), (own["id"],))
    commit(clone, {"fix.txt": "renamed"})
    git(clone, "push")
    assert await feedback() == ((), ())
    assert (follow.fact(clone).feedback_at, follow.fact(clone).awaits_approval) == ("", True)

    asked["isOutdated"] = True
    pull.reply(asked, "anna", "Still no.")
    pull.review("bob", "CHANGES_REQUESTED", oid=old, at=timestamp(5))  # From a stale page.
    assert await feedback() == (("bob",), (asked["id"],))
    pull.review("bob", "APPROVED")
    asked["isResolved"] = True
    assert await feedback() == ((), ())


async def test_an_open_thread_behind_many_resolved_ones_is_not_lost(follow, clone, pull):
    pull.thread("anna", "Why?")
    for count, expected in [(150, (1, "ready")), (200, (0, "unknown"))]:
        for _ in range(count):
            pull.thread("bob", "Nit.")["isResolved"] = True
        fact = await follow.look(clone)
        assert (fact.open_threads, fact.merge) == expected
