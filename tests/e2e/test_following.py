"""A daemon follows a pull request through the real gh, and accounts for it."""

from tests.support.daemon import crook
from tests.support.pulls import start_branch
from tests.support.repos import commit, fingerprint, git
from tests.support.waiting import eventually_sync


def pull_with(daemon, **fields):
    def found():
        facts = daemon.json("/admin/facts")["facts"]
        pulls = (fact["value"] for fact in facts if fact["table"] == "pulls")
        return next((pull for pull in pulls if pull and fields.items() <= pull.items()), None)

    return eventually_sync(found)


def doctor():
    return " ".join(crook("doctor").stdout.split())


def test_a_pull_request_is_followed_and_only_read(github, herdr, start_daemon, home):
    github.quota = github.remaining = 10**7
    shop = github.create_repo()
    start_branch(clone := shop.clone(home / "shop"))
    pull = shop.open_pull("fix")
    shop.check(pull.head, "test", "FAILURE", log="1 failed")
    pull.thread("anna", "Why?")
    pane = herdr.open(clone).start_agent()
    before = fingerprint(clone)
    daemon = start_daemon(config="forge.interval = 0.2")
    pull_with(daemon, number=1, failed_checks=["test"], local="same")
    assert fingerprint(clone) == before
    assert not [one for one in github.requests if one.method == "GET" or "body" in one.query]
    for path, text in [("/pull/checks", "1 failed"), ("/pull/threads", "anna: Why?")]:
        assert [one["text"] for one in daemon.json(path, pane=pane.id)["findings"]] == [text]

    commit(clone, {"fix.txt": "better"})
    pull_with(daemon, local="ahead")
    git(clone, "push")
    shop.check(pull.head, "test", "SUCCESS")
    pull_with(daemon, head=pull.head, merge="ready")

    github.is_offline = True
    reason = "github.localhost cannot be reached: this machine may be offline."
    pull_with(daemon, reason=reason)
    refused = daemon.get("/pull/threads", pane=pane.id)
    assert (refused.status_code, reason in refused.text) == (502, True)
    said = doctor()
    assert f"cannot be followed: {reason}" in said and f"1 branch is unknown: {reason}" in said
    github.is_offline = False
    pull.merge()
    pull_with(daemon, state="merged")
    assert daemon.get("/pull/checks", pane=pane.id).status_code == 404
    assert daemon.metric("forge_points_total") == github.points
    assert daemon.metric("forge_last_hour_points") == github.points
    assert daemon.metric("forge_remaining_points") == github.remaining
    assert daemon.metric("forge_requests_total") > len(github.requests)
    assert "ok gh reads github.localhost as me, with" in doctor()

    daemon.stop()
    sent = len(github.requests)
    daemon = start_daemon(config="forge.follow = false")
    pull_with(daemon, reason="forge.follow is false in the settings.")
    assert "gh is never run" in doctor()
    assert len(github.requests) == sent and not github.others
