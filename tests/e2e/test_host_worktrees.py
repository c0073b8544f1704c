"""The `worktree.*` methods. With HERDR_BIN set, this shows that the host matches Herdr."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import schema
from tests.support.herdr import HerdrRefusedError, subscribe
from tests.support.repos import commit, git
from tests.support.waiting import eventually_sync


def refusal(herdr, method, **params):
    with pytest.raises(HerdrRefusedError) as caught:
        herdr.call(method, **params)
    return str(caught.value)


def snapshot(herdr):
    return herdr.call("session.snapshot")["snapshot"]


def test_a_work_tree_is_created_listed_opened_and_removed(herdr, repo, home, cleanup):
    events = subscribe(
        herdr, cleanup, *({"type": f"worktree.{k}"} for k in ("created", "opened", "removed"))
    )
    herdr.open(home)
    first = git(repo, "rev-parse", "HEAD")
    commit(repo, {"later.txt": ""})
    made = herdr.call("worktree.create", cwd=str(repo), branch="fix/VAT_é", base=first)
    path = home / ".herdr/worktrees/shop/fix-vat"
    assert next(events)["data"]["worktree"] == made["worktree"]
    assert made["worktree"] == {
        "path": str(path),
        "branch": "fix/VAT_é",
        "label": "shop",
        "is_bare": False,
        "is_detached": False,
        "is_prunable": False,
        "is_linked_worktree": True,
        "open_workspace_id": "w3",
    }
    assert (made["root_pane"]["cwd"], git(path, "rev-parse", "HEAD")) == (str(path), first)
    group = {"repo_key": str(repo / ".git"), "repo_name": "shop", "repo_root": str(repo)}
    assert [(w["label"], w.get("worktree")) for w in snapshot(herdr)["workspaces"][1:]] == [
        ("shop", group | {"checkout_path": str(repo), "is_linked_worktree": False}),
        ("fix-vat", group | {"checkout_path": str(path), "is_linked_worktree": True}),
    ]
    assert snapshot(herdr)["focused_workspace_id"] == "w1"

    for source in ({"cwd": str(path)}, {"workspace_id": "w2"}, {"workspace_id": "w3"}):
        listed = herdr.call("worktree.list", **source)
        parent = {"source_checkout_path": str(repo), "source_workspace_id": "w2"}
        assert listed["source"] == group | parent
        assert listed["worktrees"][1:] == [made["worktree"]]
        assert not listed["worktrees"][0]["is_linked_worktree"]

    assert herdr.call("worktree.open", cwd=str(repo), path=str(path))["already_open"]
    assert next(events)["data"]["already_open"]
    herdr.call("workspace.close", workspace_id="w3")
    opened = herdr.call("worktree.open", cwd=str(repo), branch="fix/VAT_é", label="VAT")
    assert (opened["already_open"], opened["workspace"]["label"]) == (False, "VAT")
    assert next(events)["event"] == "worktree_opened"

    (path / "new.txt").touch()
    assert refusal(herdr, "worktree.remove", workspace_id="w4") == "dirty_worktree_requires_force"
    (path / "new.txt").unlink()
    removed = herdr.call("worktree.remove", workspace_id="w4")
    assert (removed["path"], removed["forced"], path.exists()) == (str(path), False, False)
    assert next(events)["data"]["worktree"]["branch"] == "fix/VAT_é"
    assert [w["workspace_id"] for w in snapshot(herdr)["workspaces"]] == ["w1", "w2"]
    assert snapshot(herdr)["focused_workspace_id"] == "w2"

    # The branch has stayed, so it is checked out as it is, whatever the base.
    again = herdr.call("worktree.create", workspace_id="w2", branch="fix/VAT_é", focus=True)
    assert (again["workspace"]["focused"], git(path, "rev-parse", "HEAD")) == (True, first)
    (path / "new.txt").touch()
    assert herdr.call("worktree.remove", workspace_id="w5", force=True)["forced"]


def test_refusals_have_herdrs_codes(herdr, repo, home):
    main, linked, gone = {"cwd": str(repo)}, home / "linked", home / "gone"
    assert refusal(herdr, "worktree.list") == "invalid_request"
    for path in (linked, gone):
        git(repo, "worktree", "add", "--quiet", path)
    shutil.rmtree(gone)
    herdr.open(home)
    herdr.open(linked)
    for method, params, code in [
        ("list", {}, "not_git_worktree"),
        ("list", {"cwd": "shop"}, "invalid_request"),
        ("list", {**main, "workspace_id": "w1"}, "invalid_request"),
        ("list", {"workspace_id": "w9"}, "workspace_not_found"),
        ("create", {"cwd": str(linked)}, "linked_worktree_source"),
        ("create", {"workspace_id": "w2"}, "linked_worktree_source"),
        ("create", {**main, "branch": " "}, "invalid_request"),
        ("create", {**main, "branch": "a..b"}, "worktree_create_failed"),
        ("create", {**main, "branch": "main"}, "worktree_create_failed"),
        ("create", {**main, "branch": "b", "base": "nowhere"}, "worktree_create_failed"),
        ("create", {**main, "branch": "b", "path": "here"}, "invalid_request"),
        ("open", main, "invalid_request"),
        ("open", {**main, "branch": "nowhere"}, "worktree_not_found"),
        ("open", {**main, "path": str(gone)}, "worktree_not_found"),
        ("remove", {"workspace_id": "w9"}, "workspace_not_found"),
        ("remove", {"workspace_id": "w2"}, "not_linked_worktree"),
    ]:
        assert refusal(herdr, f"worktree.{method}", **params) == code, (method, params)

    # Opening makes a member of the workspace that is there, and only then can it be removed.
    opened = herdr.call("worktree.open", **main, path=str(linked))
    assert (opened["already_open"], opened["workspace"]["workspace_id"]) == (True, "w2")
    assert refusal(herdr, "worktree.remove", workspace_id="w3") == "not_linked_worktree"
    assert refusal(herdr, "pane.close", pane_id="w3:p1") == "confirmation_required"
    assert refusal(herdr, "tab.close", tab_id="w3:t1") == "confirmation_required"
    herdr.call("workspace.close", workspace_id="w3", close_group=True)
    assert [w["workspace_id"] for w in snapshot(herdr)["workspaces"]] == ["w1"]


def test_a_bare_repo_is_a_source_and_a_slow_checkout_holds_up_only_itself(herdr, repo, home):
    bare = home / "shop-origin.git"
    hook = bare / "hooks/post-checkout"
    hook.write_text(f"#!/bin/sh\ntouch {home}/begun\nuntil [ -e {home}/go ]; do sleep 0.05; done\n")
    hook.chmod(0o755)
    params = {"cwd": str(bare), "branch": "slow"}
    with ThreadPoolExecutor() as pool:
        creating = pool.submit(herdr.call, "worktree.create", **params)
        try:
            eventually_sync((home / "begun").exists)
            assert refusal(herdr, "worktree.create", **params) == "worktree_operation_in_progress"
        finally:
            (home / "go").touch()
    path = home / ".herdr/worktrees/shop-origin.git/slow"
    assert creating.result()["worktree"]["path"] == str(path)
    listed = herdr.call("worktree.list", cwd=str(path))
    assert listed["source"]["repo_root"] == str(bare)
    assert [tree["is_bare"] for tree in listed["worktrees"]] == [True, False]


@schema.needs_schema
def test_replies_and_events_fit_herdrs_schema(herdr, repo, cleanup):
    herdr.open(repo)
    kinds = ["workspace.updated", "workspace.renamed", "workspace.closed"]
    kinds += ["worktree.created", "worktree.opened", "worktree.removed"]
    events = subscribe(herdr, cleanup, *({"type": kind} for kind in kinds))
    for method, params in [
        ("worktree.create", {}),
        ("worktree.list", {}),
        ("worktree.open", {"branch": "main", "label": "x"}),
        ("session.snapshot", {}),
        ("worktree.remove", {"workspace_id": "w2"}),
    ]:
        reply = herdr.exchange(json.dumps({"id": "t", "method": method, "params": params}).encode())
        schema.check("success_response", reply)
    awaited = {kind.replace(".", "_") for kind in kinds}
    while awaited:
        schema.check("event", event := next(events))
        awaited.discard(event["event"])
