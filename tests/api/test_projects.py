"""Opening a project and finishing a work tree, as gothalo's app does, in a named session."""

import tempfile
from pathlib import Path

import pytest

from tests.support.repos import commit, git
from tests.support.work_trees import add_tree


@pytest.fixture
def herdr(start_herdr):
    return start_herdr("lab")


def call(daemon, method, **params):
    reply = daemon.post("/herdr", method=method, params=params, session="lab")
    assert reply.status_code == 200, reply.text
    return reply.json()["result"]


def open_workspace(daemon, method, **params):
    return call(daemon, method, **params)["workspace"]["workspace_id"]


def test_a_directory_is_found_and_opened(daemon, repo, home, cleanup):
    def entry():
        return next(one for one in daemon.json("/browse")["entries"] if one["name"] == repo.name)

    assert entry() == {"name": repo.name, "path": str(repo), "is_repo": True, "is_symlink": False}
    opened = open_workspace(daemon, "worktree.open", cwd=str(repo), path=str(repo))
    assert entry()["open_workspace_id"] == opened

    far = Path(cleanup.enter_context(tempfile.TemporaryDirectory())).resolve()
    (far / "notes").mkdir()
    paths = (far, home / "missing", "shop")
    assert [daemon.get("/browse", path=str(p)).status_code for p in paths] == [403, 404, 400]
    opened = open_workspace(daemon, "workspace.create", cwd=str(far / "notes"))
    beside = daemon.get("/browse", path=str(far)).json()
    assert [root["path"] for root in beside["roots"]] == [str(home), str(far)]
    assert (beside["parent"], beside["entries"][0]["open_workspace_id"]) == ("", opened)


def test_a_work_tree_is_removed_and_then_its_branch(daemon, repo, home):
    tree = add_tree(repo)
    commit(tree, {"fixed": "yes"})
    head = git(tree, "rev-parse", "HEAD")
    git(tree, "branch", "--set-upstream-to", "main")
    main = open_workspace(daemon, "worktree.open", cwd=str(repo), path=str(repo))
    linked = open_workspace(daemon, "worktree.open", cwd=str(repo), path=str(tree))
    plain = open_workspace(daemon, "workspace.create", cwd=str(home))

    def info(workspace):
        return daemon.json("/branch-info", workspace_id=workspace)

    def delete(**changes):
        return daemon.post("/branch-delete", **{"repo_root": str(repo), "branch": "fix"} | changes)

    assert info(linked) == {
        "workspace_id": linked,
        "repo_root": str(repo),
        "checkout_path": str(tree),
        "branch": "fix",
        "default_branch": "main",
        "is_default": False,
        "checked_out_elsewhere": [],
        "merged": False,
        "merged_into": "",
        "unmerged_commits": 1,
        "upstream": "main",
        "deletable": True,
        "blocked_reason": "",
    }
    for workspace, reason in [(main, "main work tree"), (plain, "not a git work tree")]:
        assert not info(workspace)["deletable"]
        assert reason in info(workspace)["blocked_reason"]
    assert (info(main)["default_branch"], info(main)["is_default"]) == ("main", True)
    git(repo, "switch", "--ignore-other-worktrees", "fix")
    assert (info(linked)["checked_out_elsewhere"], info(linked)["deletable"]) == (
        [str(repo)],
        False,
    )
    git(repo, "switch", "main")

    assert str(tree) in delete(force=True).json()["error"]
    call(daemon, "worktree.remove", workspace_id=linked)
    refusals = [
        (delete(), 409),
        (delete(branch="other"), 404),
        (delete(repo_root="shop"), 400),
        (delete(force="yes"), 400),
        (daemon.get("/branch-delete"), 405),
        (daemon.get("/branch-info"), 400),
        (daemon.get("/branch-info", workspace_id=linked), 404),
        (daemon.get("/branch-info", workspace_id="gone/w1"), 404),
    ]
    for reply, status in refusals:
        assert (reply.status_code, list(reply.json())) == (status, ["error"])
    assert delete(token=None).text == "unauthorized\n"
    assert delete(force=True).json() == {
        "branch": "fix",
        "deleted": True,
        "forced": True,
        "merged": False,
        "merged_into": "",
        "sha": head,
        "upstream": "main",
        "remote_deleted": False,
    }
    assert git(repo, "branch", "--list", "fix") == ""
