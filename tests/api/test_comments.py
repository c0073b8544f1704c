"""Keeping and sending comments, and prompts that are for one state of a work tree."""

import contextlib
import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

from tests.support.repos import commit, diverge, git, make_repo
from tests.support.waiting import eventually_sync


def add(daemon, repo, name, **more):
    body = {"id": name, "root": str(repo), "path": "app.txt", "line": 1, "code": "one"}
    return daemon.request("POST", "/comments/add", json=body | {"text": f"About {name}"} | more)


def texts(daemon, repo):
    return [one["text"] for one in daemon.json("/comments", root=str(repo))["comments"]]


def send(daemon, repo, pane, **versions):
    seen = [{"id": name, "version": version} for name, version in versions.items()]
    return daemon.post("/comments/send", root=str(repo), pane=pane.id, comments=seen)


def hold(daemon, repo, agent):
    """Send comment "a" to an agent that works until .git/gate is written to."""
    os.mkfifo(repo / ".git/gate")
    agent.tell_agent("!cat .git/gate")
    eventually_sync(lambda: agent.status() == "working")
    body = {"root": str(repo), "pane": agent.id, "comments": [{"id": "a", "version": 1}]}
    return daemon.post("/comments/send", **body, confirm=True).json()["review"]


def test_changes_are_told_to_other_clients_and_outlast_a_restart(daemon, repo):
    stream = daemon.socket(f"/comments/stream?root={quote(str(repo))}")
    stream.until("changed")
    tag = daemon.get("/comments", root=str(repo)).headers["ETag"]
    with ThreadPoolExecutor() as pool:
        held = pool.submit(
            daemon.get, "/comments", root=str(repo), wait=30, headers={"If-None-Match": tag}
        )
        assert all(pool.map(lambda name: add(daemon, repo, name).is_success, "aabc"))
        assert held.result().json()["comments"]
    stream.until("changed")
    assert daemon.post("/comments/edit", id="a", version=1, text="Mine").is_success
    assert daemon.post("/comments/edit", id="a", version=1, text="Theirs").status_code == 409
    assert daemon.post("/comments/delete", id="a", version=1).status_code == 409
    assert all(daemon.post("/comments/delete", id="b", version=1).is_success for _ in range(2))
    assert add(daemon, repo, "b").status_code == 409
    daemon.stop()
    assert sorted(texts(daemon.start(), repo)) == ["About c", "Mine"]


def test_bad_comments_are_refused_in_words(daemon, repo, home):
    bad = [{"text": " "}, {"text": "x" * 20_001}, {"id": "a b"}, {"line": 0}, {"path": "a\0"}]
    bad += [{"head": "--all"}, {"branch": "a\0"}]
    for change in [*bad, {"revision": "--all"}, {"root": "\0"}, {"above": [1]}]:
        assert add(daemon, repo, "a", **change).status_code == 400, change
    (repo / "src").mkdir()
    for folder in (home, home / "missing", repo / "src"):
        assert add(daemon, folder, "a").status_code == 409
    assert daemon.json("/comments/all") == {"trees": []}


def test_exactly_those_seen_are_sent_once_and_only_within_their_tree(herdr, daemon, repo, home):
    agent = herdr.open(repo).start_agent()
    stranger = herdr.open(make_repo(home / "infra")).start_agent()
    for name in "abc":
        add(daemon, repo, name)
    daemon.post("/comments/edit", id="b", version=1, text="Changed")
    (target,) = daemon.json("/comments/agents", root=str(repo))["agents"]
    assert (target["paneId"], target["repo"], target["branch"]) == (agent.id, "shop", "main")
    assert "does not work in this project" in send(daemon, repo, stranger, a=1).text
    assert send(daemon, home / "infra", stranger, a=1).status_code == 409
    assert "just been changed" in send(daemon, repo, agent, a=1, b=1).text

    (repo / "app.txt").write_text("zero\none\n")
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: send(daemon, repo, agent, a=1, b=2).json(), range(2))
    assert first == second
    assert send(daemon, repo, agent, a=1, c=1).status_code == 409
    daemon.stop()
    assert send(daemon.start(), repo, agent, a=1, b=2).json() == first
    assert texts(daemon, repo) == ["About c"]
    note = Path(daemon.json("/review/pick", id=first["review"])["notePath"]).read_text()
    assert "## 2. app.txt:2\n\n> Changed" in note and "About c" not in note
    assert (len(agent.heard()), stranger.heard()) == (1, [])


def test_they_are_kept_if_nothing_can_be_typed_or_they_cannot_be_marked(herdr, daemon, repo):
    agent = herdr.open(repo).start_agent()
    add(daemon, repo, "a")
    with contextlib.closing(sqlite3.connect(daemon.state / "crook.db")) as db:
        db.execute(
            "CREATE TRIGGER full BEFORE UPDATE ON comments BEGIN SELECT RAISE(FAIL, 'full'); END"
        )
        assert send(daemon, repo, agent, a=1).status_code == 507
        db.execute("DROP TRIGGER full")
    agent.call("pane.send_text", text="a draft")
    eventually_sync(lambda: "a draft" in agent.screen())
    assert "Nothing was sent" in send(daemon, repo, agent, a=1).text
    assert (texts(daemon, repo), agent.heard()) == (["About a"], [])
    assert daemon.json("/review/list")["sent"] == []


def test_it_is_of_the_branch_that_was_shown_and_not_of_the_one_at_saving(daemon, repo):
    git(repo, "switch", "--quiet", "--create", "feat")
    commit(repo, {"app.txt": "one\ntwo\n"})
    shown = {"branch": "feat", "head": git(repo, "rev-parse", "HEAD")}
    git(repo, "switch", "--quiet", "main")
    add(daemon, repo, "a", line=2, code="two", above=["one"], **shown)
    (comment,) = daemon.json("/comments", root=str(repo))["comments"]
    assert (comment["outdated"], comment["other_branch"]) == (True, "feat")
    git(repo, "switch", "--quiet", "feat")
    (comment,) = daemon.json("/comments", root=str(repo))["comments"]
    assert (comment["line"], comment.get("other_branch")) == (2, None)


def test_a_held_review_names_the_lines_and_branch_of_its_delivery(herdr, daemon, repo):
    git(repo, "switch", "--quiet", "--create", "feat")
    agent = herdr.open(repo).start_agent()
    add(daemon, repo, "a")
    review = hold(daemon, repo, agent)
    daemon.post("/review/pick/follow-up", pickId=review, comment="And this", confirm=True)
    git(repo, "switch", "--quiet", "main")
    (repo / "app.txt").write_text("new\n" * 4 + "one\n")
    (repo / ".git/gate").write_text("")
    eventually_sync(lambda: daemon.json("/review/pick", id=review)["status"] == "done")
    (sent,) = daemon.json("/review/list")["sent"]
    assert (sent["repo"], sent["branch"], texts(daemon, repo)) == ("shop", "main", [])
    note = Path(sent["notePath"]).read_text()
    assert 'Branch: "main"' in note and "## 1. app.txt:5" in note
    assert note.endswith('another branch: "feat"\n\n## Follow-up 1\n\n> And this\n')


def test_a_held_review_outlasts_the_repos_first_commit(herdr, daemon, home):
    git(home, "init", "--quiet", repo := home / "new")
    (repo / "app.txt").write_text("one\n")
    agent = herdr.open(repo).start_agent()
    add(daemon, repo, "a")
    review = hold(daemon, repo, agent)
    commit(repo, {"app.txt": "two\n"})
    (repo / ".git/gate").write_text("")
    eventually_sync(lambda: daemon.json("/review/pick", id=review)["status"] == "done")


def test_a_held_review_gives_its_comments_back_if_its_agent_leaves(herdr, daemon, repo):
    agent, other = (herdr.open(repo).start_agent() for _ in range(2))
    add(daemon, repo, "a")
    review = hold(daemon, repo, agent)
    daemon.stop()
    assert texts(daemon.start(), repo) == []
    agent.call("pane.close")
    eventually_sync(lambda: daemon.json("/review/pick", id=review).get("returned"))
    assert texts(daemon, repo) == ["About a"]
    reply = daemon.post("/review/pick/follow-up", pickId=review, comment="More")
    assert "Send its comments again" in reply.text
    assert send(daemon, repo, other, a=1).json()["review"] != review
    assert (len(other.heard()), texts(daemon, repo)) == (1, [])


def test_a_prompt_is_typed_only_in_the_state_that_it_was_written_for(herdr, daemon, repo, home):
    diverge(repo)
    agent = herdr.open(repo).start_agent()

    def refusal(**expected):
        reply = daemon.post("/prompt", pane=agent.id, text="go", **expected)
        assert reply.status_code == 409
        return reply.text

    assert f"now works in {repo}" in refusal(root=str(home / "infra"))
    assert "No file is in conflict" in refusal(in_conflict=True)
    git(repo, "switch", "--quiet", "--create", "other")
    assert "now on other, not on feature" in refusal(root=str(repo), branch="feature")
    git(repo, "rebase", "main", check=False)
    assert "now on no branch" in refusal(branch="other")
    assert agent.heard() == []
    expected = {"root": str(repo), "branch": "other", "in_conflict": True}
    assert daemon.post("/prompt", pane=agent.id, text="go", **expected).is_success
    assert agent.heard() == ["go"]
