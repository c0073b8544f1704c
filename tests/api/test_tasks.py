"""New tasks, through the API, on real repos and panes."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from tests.support.herdr import Pane
from tests.support.repos import commit, git
from tests.support.tasks import (
    accepted,
    retry_task,
    setup_table,
    start_task,
    task_now,
    task_prints,
    task_reaches,
)
from tests.support.waiting import eventually_sync, text_in


def pane_of(herdr, task):
    return Pane(herdr, {"pane_id": task["pane_id"].rpartition("/")[2]})


def branches(repo):
    return git(repo, "branch", "--format=%(refname:short)").split()


def hook(repo, script):
    path = repo / ".git/hooks/post-checkout"
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def test_a_task_goes_from_a_prompt_to_an_agent_in_a_new_tree(herdr, start_daemon, repo, home):
    commit(repo, {".gitignore": ".env\n*.out\n", ".worktreeinclude": ".env\n"})
    git(repo, "push", "--quiet", "origin", "main", "main:fix-vat")
    git(repo, "config", "branch.autoSetupMerge", "always")
    git(repo, "switch", "--quiet", "--create", "side")
    commit(repo, {"side.txt": ""})
    (repo / ".env").write_text("RATE=20")
    with (home / ".bashrc").open("a") as start_up:
        start_up.write("export FROM_RC=yes; case $PWD in *worktrees*) sleep 0.2; cd; esac\n")
    herdr.open(repo)
    command = 'echo "$(cat .env) $FROM_RC $CROOK_REPO" > setup.out'
    daemon = start_daemon(config=setup_table({"~/shop/": command}))
    prompt = "Fix the VAT.\n\n$(`'\" ë"

    plan = accepted(daemon.post("/tasks/plan", repo=str(repo), prompt="Fix the VAT."))
    folder = home / ".herdr/worktrees/shop/fix-vat-2"
    assert plan == {
        "branch": "fix-vat-2",
        "problem": "",
        "base": "origin/main",
        "unpushed": 0,
        "folder": str(folder),
        "copies_from": str(repo),
        "setup": command,
        "session": "default",
    }
    stream = daemon.socket("/tasks/stream")
    with ThreadPoolExecutor() as pool:  # A double tap, and two phones that write the same words.
        same = {"id": "tap", "branch": "fix-vat-2", "setup": command}
        taps = [pool.submit(start_task, daemon, repo, prompt, **same) for _ in range(2)]
        twins = [pool.submit(start_task, daemon, repo, "Почини корзину") for _ in range(2)]
    stream.until(lambda frame: [task["state"] for task in frame["tasks"]] == ["done"] * 3)

    task = task_now(daemon, taps[1].result())
    pane = pane_of(herdr, task)
    assert (pane.heard(), pane.job().cwd()) == ([prompt], str(folder))
    assert [result["step"] for result in task["results"]] == ["tree", "files", "setup", "agent"]
    assert (folder / "setup.out").read_text() == f"RATE=20 yes {repo}\n"
    assert git(folder, "rev-parse", "HEAD") == git(repo, "rev-parse", "origin/main")
    assert git(folder, "rev-parse", "@{upstream}", check=False) == ""
    names = {Path(twin.result()["folder"]).name for twin in twins}
    assert names == {"почини-корзину", "почини-корзину-2"}
    assert set(branches(repo)) == {"main", "side", "fix-vat-2", *names}
    assert herdr.call("session.snapshot")["snapshot"]["focused_workspace_id"] == "w1"


def test_repos_are_offered_once_and_bad_requests_make_nothing(
    chaos, start_herdr, start_daemon, repo, home
):
    git(repo, "worktree", "add", "--quiet", home / "linked")
    git(home, "init", "--quiet", "empty")
    (home / ".config/herdr/config.toml").write_text('[worktrees]\ndirectory = "~/trees"\n')
    (home / "trees/shop/docs").mkdir(parents=True)
    lab, bare = start_herdr("lab"), home / "shop-origin.git"
    lab.open(home / "linked")
    setups = setup_table(dict.fromkeys([home / "empty", "~/no", "~/linked"], ""))
    daemon = start_daemon(config=f'{setups}[base_branches]\n"{bare}" = "main"\n')
    offered = [str(repo), str(home / "empty"), str(bare)]
    eventually_sync(lambda: [r["path"] for r in daemon.json("/tasks/repos")["repos"]] == offered)
    assert daemon.json("/tasks/repos")["unused_setups"] == [str(home / "no"), str(home / "linked")]

    plan = accepted(daemon.post("/tasks/plan", repo=str(home / "linked"), prompt="docs"))
    assert (plan["session"], plan["folder"]) == ("lab", str(home / "trees/shop/docs-2"))
    good = {"repo": str(repo), "prompt": "Docs", "kind": "claude"}
    chaos.missing = {"worktree.list"}
    for change, status, words in [
        ({"prompt": " \n"}, 400, "needs a prompt"),
        ({"prompt": "x" * 200_000}, 400, "over 160 KB"),
        ({"id": "../x"}, 400, "id is up to"),
        ({"repo": "shop"}, 400, "absolute"),
        ({"repo": str(home / "no")}, 409, "not the top folder of a git repo"),
        ({"repo": str(home / "empty")}, 409, "has no commit"),
        ({"kind": "maki"}, 409, "maki is not installed"),
        ({"branch": "Linked"}, 409, "linked is in use"),
        ({"branch": "origin/docs"}, 409, "name of a remote"),
        ({"branch": "my docs"}, 409, "does not take that"),
        ({"setup": "make"}, 409, "has changed"),
        ({"session": "nowhere"}, 404, "no Herdr session"),
        ({"session": "default"}, 502, "cannot make work trees"),
    ]:
        refused = daemon.post("/tasks/start", **good | change)
        assert (refused.status_code, words in refused.text) == (status, True), refused.text
    assert (daemon.json("/tasks")["tasks"], branches(repo)) == ([], ["linked", "main"])

    (bare / "refs/heads/locked.lock").touch()
    task = task_reaches(daemon, start_task(daemon, bare, "Locked", session="lab"), "failed")
    assert (task["made_nothing"], task["detail"][:17]) == (True, "Nothing was made:")

    started = [start_task(daemon, path, "Docs", session="lab") for path in (repo, bare)]
    for task in started:
        task = task_reaches(daemon, task, "done")
        assert (task["pane_id"][:4], pane_of(lab, task).heard()) == ("lab/", ["Docs"])


def test_each_step_can_fail_and_go_on_in_the_same_tree(
    push_service, herdr, start_daemon, repo, home
):
    hook(repo, f"touch {home}/begun; until [ -e {home}/go ]; do sleep 0.05; done")
    (repo / ".worktreeinclude").write_text("#" * 300_000)
    command = f'echo $$ > {home}/pid; echo Token?\nread token; eval "$token"\necho went on'
    daemon = start_daemon(config=setup_table({repo: command}))
    push_service.subscribe(daemon)
    task = start_task(daemon, repo, "Add a basket")

    eventually_sync((home / "begun").exists)
    assert daemon.post("/tasks/dismiss", id=task["id"]).status_code == 409
    task = accepted(daemon.post("/tasks/cancel", id=task["id"]))
    assert task["detail"].startswith("Cancelled. Herdr may still finish the work tree")
    assert daemon.post("/tasks/retry", id=task["id"], step="tree", skip=True).status_code == 400
    retry_task(daemon, task)
    (home / "go").touch()

    task = task_reaches(daemon, task, "failed")
    assert (task["step"], "over 256 KB" in task["detail"]) == ("files", True)
    alert = push_service.wait_for(1)  # The first: the cancelling raised none.
    assert (alert["agent"], alert["agent_title"]) == ("", "add-basket")
    assert alert["body"].endswith(task["detail"])
    retry_task(daemon, task, skip=True)
    assert daemon.post("/tasks/retry", id=task["id"], step="files", skip=True).status_code == 409

    pane_of(herdr, task_prints(daemon, task, "Token?")).run("(exit 3)")
    task = task_reaches(daemon, task, "failed")
    assert task["detail"] == "The set-up command failed with status 3."
    assert task["output"].splitlines()[:2] == ["Token?", "(exit 3)"]

    retry_task(daemon, task)
    task_prints(daemon, task, "Token?")
    pane_of(herdr, task).run("trap '' INT; echo $((6*7)); sleep 600")
    task_prints(daemon, task, "42")
    stubborn = psutil.Process(int(text_in(home / "pid")))
    task = accepted(daemon.post("/tasks/cancel", id=task["id"]))
    assert task["detail"] == "Cancelled. The set-up command was stopped."
    eventually_sync(lambda: not stubborn.is_running() or stubborn.status() == "zombie")

    retry_task(daemon, task)
    pane_of(herdr, task_prints(daemon, task, "Token?")).call("pane.close")
    task = task_reaches(daemon, task, "failed")
    assert "set-up command" in task["detail"]

    task = task_reaches(daemon, retry_task(daemon, task, skip=True), "done")
    assert pane_of(herdr, task).heard() == ["Add a basket"]
    assert [result["is_partial"] for result in task["results"]] == [False, True, True, False]
    assert branches(repo) == ["add-basket", "main"]


def test_a_restart_keeps_the_prompt_and_takes_up_the_set_up(herdr, start_daemon, repo, home):
    hook(repo, "echo 'no node' >&2; exit 2")
    config = setup_table({repo: "echo ran >> runs; echo Token?; read token"})
    daemon = start_daemon(config=config)
    (repo / ".git/info/attributes").write_text("* filter=broken")
    git(repo, "config", "filter.broken.required", "true")
    git(repo, "config", "filter.broken.smudge", "false")
    task = task_reaches(daemon, start_task(daemon, repo, "Add a basket", id="one"), "failed")
    assert task["detail"].startswith("The branch was made, but not its work tree:\n")
    (repo / ".git/info/attributes").unlink()
    task = task_reaches(daemon, retry_task(daemon, task), "failed")
    assert task["detail"] == "The work tree was made, but then a hook or Herdr failed:\nno node"
    pane = pane_of(herdr, task_prints(daemon, retry_task(daemon, task), "Token?"))

    daemon.stop()
    daemon = start_daemon(config=config)
    task = start_task(daemon, repo, "Add a basket", id="one")
    assert (task["state"], task["step"]) == ("failed", "setup")
    assert task["detail"].startswith("crook stopped during the set-up.")
    assert "has changed" in daemon.post("/tasks/retry", id="one", step="setup", setup="old").text
    retry_task(daemon, task)
    task_prints(daemon, task, "Token?")
    agent = home / "bin/claude"
    working = agent.read_text()
    agent.write_text("#!/bin/sh\nexit 1\n")
    pane.run("secret")

    task = task_reaches(daemon, task, "failed")
    assert (task["step"], task["prompt"]) == ("agent", "Add a basket")
    assert "claude did not start" in task["detail"]
    agent.write_text(working)
    task_reaches(daemon, retry_task(daemon, task), "done")
    assert (pane.heard(), Path(task["folder"], "runs").read_text()) == (["Add a basket"], "ran\n")
    accepted(daemon.post("/tasks/dismiss", id="one"))
    assert (daemon.json("/tasks")["tasks"], os.listdir(daemon.state / "tasks")) == ([], [])
