import os

import pytest

from tests.support import needs
from tests.support.diffs import PNG
from tests.support.repos import commit, diverge, git, make_repo

ODD_NAMES = ["ünï 日本.txt", 'a "quote"\\.txt', "new\nline", "x b/y", ":(glob)*", "-dash"]
LINES = "".join(f"line {number}\n" for number in range(1, 501))


def files_of(daemon, pane, **params):
    return {file["path"]: file for file in daemon.json("/diff", pane=pane.id, **params)["files"]}


def test_every_kind_of_change_is_right_from_a_subdirectory(herdr, daemon, repo):
    commit(
        repo, dict.fromkeys(ODD_NAMES, "old\n") | {"sub/moved": LINES, "gone": "x\n", "bin": "\0a"}
    )
    git(repo, "config", "diff.noprefix", "true")
    for name in ODD_NAMES:
        (repo / name).write_text("diff --git a/app.txt b/app.txt\n")
    git(repo, "mv", "sub/moved", "renamed")
    (repo / "renamed").write_text(f"{LINES}more\n")
    (repo / "gone").unlink()
    (repo / "bin").write_text("\0b")
    (repo / "sub/new é.txt").write_text("a\nb")
    (repo / "picture").write_bytes(b"\xff\xd8\0")
    (repo / (latin := needs.latin1_name("latiné"))).write_text("x\n")
    pane = herdr.open(repo / "sub").start_agent()

    answer, files = daemon.json("/diff", pane=pane.id), files_of(daemon, pane)
    daemon.watch().chip(pane, "git_dirty", detail=f"{len(files)} files changed")
    assert answer["git"] == {
        "repo": True,
        "root": str(repo),
        "name": "shop",
        "branch": "main",
        "head": git(repo, "rev-parse", "HEAD"),
        "remote": "origin",
        "default_branch": "main",
        "default_ref": "refs/remotes/origin/main",
        "upstream": "origin/main",
        "ahead": 1,
        "behind": 0,
        "dirty": True,
        "changed": 12,
    }
    for name in ODD_NAMES:
        assert (files[name]["status"], files[name]["additions"]) == ("modified", 1)
        assert files[name]["diff"].endswith("-old\n+diff --git a/app.txt b/app.txt")
    renamed = files["renamed"]
    assert (renamed["status"], renamed["old_path"], renamed["additions"]) == (
        "renamed",
        "sub/moved",
        1,
    )
    assert (files["gone"]["status"], files["gone"]["deletions"]) == ("deleted", 1)
    assert "Binary files" in files["bin"]["diff"]
    assert files["picture"]["diff"] == "Binary file, not shown."
    assert files["sub/new é.txt"]["diff"] == (
        "--- /dev/null\n+++ b/sub/new é.txt\n+a\n+b\n\\ No newline at end of file"
    )
    assert files[latin.replace("\udce9", "\\xe9")]["additions"] == 1
    context = daemon.json("/diff", pane=pane.id, context=1)
    assert (context["git"], context["files"]) == (answer["git"], [])


def test_a_plain_pane_has_a_diff_with_conflicts_unborn_or_outside_a_repo(herdr, daemon, repo, home):
    diverge(repo)
    git(repo, "rebase", "main", check=False)
    pane = herdr.open(repo)
    (file,) = files_of(daemon, pane).values()
    assert file["conflict"]
    assert "+<<<<<<<" in file["diff"]
    assert daemon.json("/diff", pane=pane.id)["git"]["operation"] == "rebase"

    git(home, "init", "--quiet", "unborn")
    (home / "unborn/first").write_text("x\n")
    git(home / "unborn", "add", "first")
    assert files_of(daemon, herdr.open(home / "unborn"))["first"]["diff"].endswith("\n+x")
    assert daemon.json("/diff", pane=herdr.open(home).id)["git"]["repo"] is False
    assert daemon.get("/diff", pane="w9:p9").status_code == 404


def test_the_whole_branch_is_compared_with_where_it_left_main(herdr, daemon, repo):
    git(repo, "branch", "feature")
    commit(repo, {"only-on-main": "x"})
    git(repo, "push", "--quiet")
    git(repo, "switch", "--quiet", "feature")
    commit(repo, {"committed": "x\n"})
    (repo / "untracked").write_text("x")
    os.utime(repo / "app.txt", (0, 0))
    statuses = {p: f["status"] for p, f in files_of(daemon, herdr.open(repo), base=1).items()}
    assert statuses == {"committed": "added", "untracked": "untracked"}


def test_huge_diffs_are_cut_with_a_notice_and_hide_nothing_else(herdr, daemon, repo):
    commit(repo, {"a-huge": "", "z-small": ""})
    (repo / "a-huge").write_text(LINES * 4500)
    (repo / "z-small").write_text("seen\n")
    (repo / "new").write_text("é" * 50_001)
    files = files_of(daemon, herdr.open(repo))
    for name in ("a-huge", "new"):
        assert files[name]["diff"].endswith("\n… (truncated)")
        assert 10_000 < len(files[name]["diff"]) < 300_000
    assert files["a-huge"]["additions"] == 500 * 4500
    assert files["z-small"]["diff"].endswith("+seen")


def test_expand_reads_the_work_tree_and_nothing_else(herdr, daemon, repo, home):
    commit(repo, {"sub/long": LINES, "bin": "\0"})
    (home / "secret").write_text("the secret\n")
    for name, target in (
        ("out", home / "secret"),
        ("up", home),
        ("git", ".git"),
        ("in", "sub/long"),
    ):
        (repo / name).symlink_to(target)
    os.mkfifo(repo / "pipe")
    pane = herdr.open(repo / "sub")

    def expand(path, start=1, count=1):
        return daemon.get("/diff/expand", pane=pane.id, path=path, start=start, count=count)

    first = {"path": "in", "start": 1, "lines": ["line 1"], "eof": False, "total": 500}
    assert expand("in", -5, 0).json() == first
    assert len(expand("sub/long", 1, 9999).json()["lines"]) == 400
    assert expand("sub/long", 900).json().items() >= {"start": 501, "eof": True}.items()
    outside = [
        "",
        "../secret",
        str(home / "secret"),
        "out",
        "up/secret",
        "git/config",
        ".GIT/HEAD",
        "a\0",
    ]
    statuses = dict.fromkeys(outside, 400) | {"sub": 404, "nothing": 404, "pipe": 404, "bin": 415}
    assert {path: expand(path).status_code for path in statuses} == statuses
    assert "the secret" not in daemon.get("/diff", pane=pane.id).text


@pytest.mark.parametrize("name", ["app.txt", "untracked.txt"])
def test_each_edit_is_signalled_even_with_no_agent(herdr, daemon, repo, name):
    pane = herdr.open(repo)
    signals = daemon.socket(f"/diff/stream?pane={pane.id}")
    for text in (f"edit {number}" for number in range(7)):  # A few frames come unprompted.
        (repo / name).write_text(text)
        signals.until(lambda _, text=text: text in daemon.get("/diff", pane=pane.id).text)


def test_a_partial_clone_keeps_its_chips_and_says_what_it_lacks(herdr, daemon, repo, home):
    for branch in ("feature", "main"):
        git(repo, "switch", "--quiet", "--force-create", branch, "origin/main")
        commit(repo, {"app.txt": f"{branch}\n"})
        git(repo, "push", "--quiet", "origin", branch)
    origin = home / "shop-origin.git"
    git(origin, "config", "uploadpack.allowFilter", "true")
    git(home, "clone", "--quiet", "--filter=tree:0", "--branch=feature", origin.as_uri(), "part")
    (home / "part/new.txt").touch()
    pane = herdr.open(home / "part").start_agent()
    daemon.watch().kinds(pane, "git_dirty", "create_pr")
    assert len(daemon.json("/diff", pane=pane.id)["files"]) == 1
    assert daemon.get("/diff", pane=pane.id, base=1).status_code == 502


def test_commits_are_listed_and_viewed_and_a_rebase_names_its_branch(herdr, daemon, repo):
    diverge(repo)
    git(repo, "push", "--quiet", "origin", "main")
    tip, parent = git(repo, "rev-parse", "HEAD", "HEAD^").split()
    git(repo, "rebase", "main", check=False)
    pane = herdr.open(repo)

    (listed,) = daemon.json("/diff/commits", pane=pane.id)["commits"]
    answer = daemon.json("/diff", pane=pane.id, commit=listed["id"])
    assert (answer["commit"], listed["id"], answer["old_revision"]) == (listed, tip, parent)
    assert (answer["additions"], answer["deletions"]) == (1, 1)
    assert answer["git"]["paused_branch"] == "feature"
    lines = daemon.get("/diff/expand", pane=pane.id, path="app.txt", revision=tip)
    assert lines.json()["lines"] == ["the branch's line"]
    for name, status in (("HEAD", 400), ("0" * 40, 404)):
        assert daemon.get("/diff", pane=pane.id, commit=name).status_code == status
        refused = daemon.get("/diff/expand", pane=pane.id, path="app.txt", revision=name)
        assert refused.status_code == status


def test_an_image_is_sent_so_that_it_cannot_run_as_a_page(herdr, daemon, repo):
    svg = '<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>'
    commit(repo, {"a.svg": svg, "a.html": svg})
    (repo / "a.svg").unlink()
    pane = herdr.open(repo)
    old = daemon.json("/diff", pane=pane.id)["old_revision"]
    image = daemon.get("/diff/image", pane=pane.id, path="a.svg", revision=old)
    assert (image.text, image.headers["Content-Type"]) == (svg, "image/svg+xml")
    assert image.headers["Content-Security-Policy"].startswith("sandbox; default-src 'none'")
    assert image.headers["Content-Disposition"] == "attachment"
    assert image.headers["X-Content-Type-Options"] == "nosniff"
    for path, status in (("a.svg", 404), ("a.html", 415), ("../a.svg", 400)):
        assert daemon.get("/diff/image", pane=pane.id, path=path).status_code == status


def test_a_request_about_a_tree_that_the_pane_has_left_is_refused(herdr, daemon, repo, home):
    (repo / "a.png").write_bytes(PNG)
    other = make_repo(home / "other")
    panes = {200: herdr.open(repo), 409: herdr.open(other)}
    for route in ("expand", "files", "image", "commits"):
        path = "a.png" if route == "image" else "app.txt"
        for status, pane in panes.items():
            answer = daemon.get(f"/diff/{route}", pane=pane.id, path=path, root=str(repo))
            assert answer.status_code == status
    outside = herdr.open(home)
    assert daemon.get("/diff/files", pane=outside.id, root=str(repo)).status_code == 409
    assert daemon.get("/diff/files", pane=outside.id).status_code == 404
