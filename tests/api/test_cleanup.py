"""Cleaning up a work tree, through real panes."""

import os
from concurrent.futures import ThreadPoolExecutor

from tests.support.repos import commit, git
from tests.support.waiting import eventually_sync
from tests.support.work_trees import add_tree, merged_tree, squash, write

ACTIONS = "?actions=clean_up,start_agent"


def plan_of(daemon, tree):
    return daemon.json("/cleanup/plan", root=str(tree))["plan"]


def confirm(daemon, plan, key=None):
    body = {"root": plan["root"], "seen": plan["seen"]}
    return daemon.request("POST", "/cleanup", json=body, headers=key and {"Idempotency-Key": key})


def open_panes(herdr):
    return {pane["terminal_id"]: pane for pane in herdr.call("pane.list")["panes"]}


def split(pane, cwd):
    made = pane.server.call(
        "pane.split", target_pane_id=pane.local_id, direction="down", cwd=str(cwd)
    )
    new = type(pane)(pane.server, made["pane"])
    eventually_sync(lambda: "$" in new.screen())
    return new


def test_all_that_was_shown_goes_and_nothing_else(start_herdr, herdr, daemon, repo):
    tree, lab = merged_tree(repo), start_herdr("lab")
    write(tree, ".env", "node_modules/a/index.js")
    home = herdr.open(repo)
    opened = herdr.call("worktree.open", cwd=str(repo), path=str(tree))
    agent = type(home)(herdr, opened["root_pane"])
    eventually_sync(lambda: "$" in agent.screen())
    agent.start_agent()
    git(repo, "worktree", "lock", "--reason", f"claude session fix (pid {os.getpid()})", tree)
    assert "from outside its panes" in daemon.get("/cleanup/plan", root=str(tree)).text
    git(repo, "worktree", "unlock", tree)
    reason = f"claude session fix (pid {agent.job().pid} start 3218034)"  # As `--worktree` does.
    git(repo, "worktree", "lock", "--reason", reason, tree)
    elsewhere = split(agent, repo.parent)
    far = lab.open(tree / "node_modules")
    far.run("sleep 601 & sleep 600")
    far.wait_for_job("sleep")
    chip = daemon.watch(ACTIONS).chip(far, "clean_up", detail="fix was merged into main")
    assert chip["params"]["root"] == str(tree)

    plan = plan_of(daemon, tree)
    running = {pane["pane"]: sorted(pane["running"]) for pane in plan["closing"]}
    assert running == {agent.id: ["claude"], far.id: ["sleep 600", "sleep 601"]}
    assert [pane["pane"] for pane in plan["staying"]] == [elsewhere.id]
    assert [one["path"] for one in plan["ignored"]] == [".env", "node_modules/"]
    assert (plan["subject"], plan["other_programs"]) == ("Round the VAT", [])
    assert plan["lifts_lock"]

    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda key: confirm(daemon, plan, key), "aab"))
    assert replies[0].text == replies[1].text
    done, refused = sorted(replies[1:], key=lambda reply: reply.status_code)
    assert (done.status_code, refused.status_code) == (200, 409), done.text
    assert done.json()["commit"] == plan["commit"]
    assert not tree.exists()
    assert git(repo, "branch", "--list", "fix") == ""
    assert len(git(repo, "worktree", "list").splitlines()) == 1
    assert open_panes(herdr).keys() == {pane.record["terminal_id"] for pane in (home, elsewhere)}
    assert far.record["terminal_id"] not in open_panes(lab)
    assert str(tree) not in str(herdr.call("workspace.list"))


def test_whatever_has_changed_since_the_plan_stops_it(herdr, daemon, repo):
    tree = merged_tree(repo)
    pane = herdr.open(tree)

    def refuses(change, words):
        plan = plan_of(daemon, tree)
        change()
        reply = confirm(daemon, plan)
        assert (reply.status_code, words in reply.text) == (409, True), reply.text
        assert tree.exists()
        assert pane.record["terminal_id"] in open_panes(herdr)

    def move():
        pane.run("cd scratch; echo moved-$((6*7))")
        eventually_sync(lambda: "moved-42" in pane.screen())

    refuses(lambda: write(tree, "scratch/notes.md"), "the ignored files")
    refuses(lambda: (commit(tree, {"b": "b"}), squash(repo)), "the branch")
    refuses(lambda: herdr.open(tree), "the panes")
    refuses(move, "the panes")
    refuses(lambda: pane.pose_as("pi", "working"), "pi is working")
    assert daemon.post("/cleanup", root=str(repo), seen="x").status_code == 409
    assert daemon.get("/cleanup/plan", root=str(tree / "scratch")).status_code == 409
    assert daemon.get("/cleanup/plan", root="shop").status_code == 400


def test_what_a_program_saves_as_it_dies_is_kept(herdr, daemon, repo):
    tree, other = merged_tree(repo), merged_tree(repo, "other")
    pane = herdr.open(repo)
    # Herdr closes all of a repo's work trees with the last pane of the repo's own workspace.
    sibling = herdr.call("worktree.open", cwd=str(repo), path=str(other))["root_pane"]
    last_words = "trap 'echo >last.log; exit' HUP; echo up-$((6*7)); while :; do sleep 0.02; done"
    (repo.parent / "dying.sh").write_text(last_words)
    pane.run(f"cd {tree}; sh ../dying.sh")
    eventually_sync(lambda: "up-42" in pane.screen())

    reply = confirm(daemon, plan_of(daemon, tree))
    assert reply.status_code == 409
    assert "1 pane closed. crook left the folder and the branch" in reply.text
    assert sibling["terminal_id"] in open_panes(herdr)

    git(repo, "switch", "--ignore-other-worktrees", "fix")
    plan = plan_of(daemon, tree)
    assert (plan["closing"], plan["ignored"][0]["path"]) == ([], "last.log")
    assert plan["keeps_branch"]
    assert confirm(daemon, plan).json()["branch_kept"] == "another work tree is using it."
    assert not tree.exists()
    assert git(repo, "rev-parse", "fix") == plan["commit"]


def test_the_forges_word_is_enough_and_outlasts_the_last_pane(github, herdr, daemon, home):
    hub = github.create_repo()
    repo = hub.clone(home / "shop")
    tree = add_tree(repo)
    commit(tree, {"fix.txt": "fixed\n"})
    git(tree, "push", "--quiet", "--set-upstream", "origin", "fix")
    pull = hub.open_pull("fix")
    hub.commit("fix", {"fix.txt": "as a reviewer suggests\n"})
    pull.merge(delete_branch=True)
    git(repo, "fetch", "--quiet", "--prune")

    daemon.watch(ACTIONS).chip(herdr.open(tree), "clean_up", detail="fix was merged in #1")
    assert confirm(daemon, plan_of(daemon, tree)).status_code == 200
    assert not tree.exists()
    assert git(repo, "branch", "--list", "fix") == ""
