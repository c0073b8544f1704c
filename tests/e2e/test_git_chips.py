"""Each git source appears and disappears over the WebSocket, with nobody asking."""

import os

import psutil

from crook.actors.adapters.system import file_events
from tests.support.repos import commit, diverge, fingerprint, git, make_repo
from tests.support.waiting import eventually_sync


def test_an_idle_shell_is_offered_an_agent_only_in_a_repo_and_at_its_prompt(herdr, daemon, repo):
    pane = herdr.open(repo.parent)
    watcher = daemon.watch()
    assert watcher.kinds(pane) == []

    pane.run("cd shop")
    assert watcher.kinds(pane, "shell_idle") == [
        {
            "kind": "shell_idle",
            "performer": "app",
            "label": "Start an agent",
            "detail": "idle shell in shop",
            "action": "start_agent",
            "params": {"pane": pane.id},
            "rank": 10,
        }
    ]
    pane.run("cat")
    watcher.kinds(pane)
    assert (
        daemon.why_not(pane, "shell_idle") == "No agent to start: the shell is running a command."
    )
    pane.interrupt()
    watcher.kinds(pane, "shell_idle")
    pane.run("cd .git")
    watcher.kinds(pane)
    pane.run("cd ..")
    watcher.kinds(pane, "shell_idle")
    pane.run("exec cat")
    watcher.kinds(pane)


def test_a_shell_that_runs_a_script_is_not_idle(herdr, start_daemon, repo):
    pane = herdr.open(repo)
    pane.run("exec sh -c 'echo $((6*7))x; read line; exec sh'")
    eventually_sync(lambda: "42x" in pane.screen())
    daemon = start_daemon()
    watcher = daemon.watch()
    eventually_sync(lambda: "running a command" in (daemon.why_not(pane, "shell_idle") or ""))
    assert daemon.post("/agent/start", kind="claude", pane_id=pane.id).status_code == 409
    pane.run("")
    watcher.kinds(pane, "shell_idle")


def test_changes_are_counted_while_an_agent_is_there(herdr, daemon, repo):
    pane, watcher = herdr.open(repo), daemon.watch()
    (repo / "app.txt").write_text("two\n")
    watcher.kinds(pane, "shell_idle")

    pane.start_agent()
    watcher.chip(pane, "git_dirty", detail="1 file changed", label="Review changes")
    (repo / "src/a/b").mkdir(parents=True)
    (repo / "src/a/b/new ünï.txt").touch()
    watcher.chip(pane, "git_dirty", detail="2 files changed")
    commit(repo, {})
    watcher.kinds(pane)

    pane.interrupt()
    pane.interrupt()
    watcher.kinds(pane, "shell_idle")


def test_a_pull_request_is_offered_until_the_work_is_in_main(herdr, daemon, repo):
    pane, watcher = herdr.open(repo).start_agent(), daemon.watch()
    on_main = "No pull request: main is the default branch."
    eventually_sync(lambda: daemon.why_not(pane, "create_pr") == on_main)

    git(repo, "switch", "--quiet", "--create", "fix/login")
    commit(repo, {"login.txt": "".join(f"{n}\n" for n in range(30))})
    chip = watcher.chip(
        pane, "create_pr", detail="fix/login → main · 1 commit ahead · not pushed yet"
    )
    assert (chip["performer"], chip["action"]) == ("agent", "prompt_agent")
    assert "git push -u origin fix/login" in chip["params"]["prompt"]
    git(repo, "push", "--quiet", "--set-upstream", "origin", "fix/login")
    watcher.chip(pane, "create_pr", detail="fix/login → main · 1 commit ahead")

    pane.block_agent()
    watcher.kinds(pane)
    pane.call("pane.send_keys", keys=["enter"])
    watcher.kinds(pane, "create_pr")

    other = repo.with_name("other")
    git(repo.parent, "clone", "--quiet", f"{repo}-origin.git", other)
    git(other, "merge", "--squash", "origin/fix/login")
    commit(other, {}, "Squashed")
    commit(other, {"login.txt": (other / "login.txt").read_text(), "app.txt": "later\n"})
    git(other, "push", "--quiet")
    git(repo, "fetch", "--quiet")
    watcher.kinds(pane)
    assert "already in main" in daemon.why_not(pane, "create_pr")
    assert pane.heard() == ["ask"]


def test_a_stopped_operation_shows_in_any_pane(herdr, daemon, repo):
    diverge(repo)
    pane, watcher = herdr.open(repo), daemon.watch()
    git(repo, "rebase", "main", check=False)
    chips = watcher.kinds(pane, "git_conflict", "shell_idle")
    assert (chips[0]["label"], chips[0]["detail"]) == ("Resolve", "rebase in progress")
    git(repo, "rebase", "--abort")
    watcher.kinds(pane, "shell_idle")


def test_a_healthy_rebase_never_flashes_a_chip(herdr, daemon, repo):
    git(repo, "switch", "--quiet", "--create", "feature")
    for number in range(3):
        commit(repo, {f"{number}.txt": "x"})
    pane, watcher = herdr.open(repo).start_agent(), daemon.watch()
    for step in ("true", "true", "sleep 0.6"):
        git(repo, "rebase", "--force-rebase", "--exec", step, "main")
    commit(repo, {"last.txt": "x"})
    watcher.chip(pane, "create_pr", detail="feature → main · 4 commits ahead · not pushed yet")
    assert not watcher.ever_had("git_conflict")


def test_an_agent_is_judged_where_its_process_is(herdr, daemon, repo, home):
    elsewhere = make_repo(home / "elsewhere")
    (elsewhere / "new.txt").touch()
    pane, watcher = herdr.open(repo), daemon.watch()
    pane.run(f"(cd {elsewhere} && exec claude)")
    watcher.kinds(pane, "git_dirty")


def test_crook_writes_nothing_and_runs_nothing_that_the_repo_names(herdr, start_daemon, repo, home):
    lines = [f"{number}\n" for number in range(30)]
    commit(repo, {".gitattributes": "* filter=x diff=x merge=x\n", "long.txt": "".join(lines)})
    git(repo, "branch", "feature")
    commit(repo, {"long.txt": "".join(["top\n", *lines])})
    git(repo, "push", "--quiet")
    git(repo, "switch", "--quiet", "feature")
    commit(repo, {"long.txt": "".join([*lines, "bottom\n"])})
    trap = home / "trap"
    trap.write_text(f'#!/bin/sh\necho "$0 $*" >> {home}/sprung\ncat\n')
    trap.chmod(0o755)
    for key in (
        "filter.x.clean",
        "merge.x.driver",
        "diff.x.textconv",
        "diff.external",
        "core.fsmonitor",
    ):
        git(repo, "config", "--file", home / "included", key, trap)
    git(repo, "config", "include.path", home / "included")
    (repo / "app.txt").write_text("uno\n")  # The same size, so git must read it.
    os.utime(repo / "long.txt", (0, 0))  # A plain status would now rewrite the index.
    before = fingerprint(repo / ".git")

    pane, daemon = herdr.open(repo).start_agent(), start_daemon()
    daemon.watch().kinds(pane, "git_dirty", "create_pr")
    assert len(daemon.json("/diff", pane=pane.id, base=1)["files"]) == 2
    assert not (home / "sprung").exists()
    assert fingerprint(repo / ".git") == before
    git(repo, "status")
    assert (home / "sprung").exists()  # The trap is a real one.


def test_reading_rows_and_writing_ignored_files_start_no_process(herdr, daemon, repo):
    commit(repo, {".gitignore": "build/\n*.log\n"})
    (repo / "build").mkdir()
    (repo / "dev.log").touch()
    pane, marker = herdr.open(repo).start_agent(), herdr.open(repo.parent)
    watcher = daemon.watch()

    def started_over_some_reads():
        before = daemon.metric("git_processes")
        for number in range(100):
            (repo / "dev.log").write_text(str(number))
            (repo / f"build/{number}").touch()
            assert daemon.row(pane) == []
        marker.serve()  # A whole round of sampling passes.
        watcher.kinds(marker, "dev_server_local")
        marker.interrupt()
        watcher.kinds(marker)
        return daemon.metric("git_processes") - before

    eventually_sync(lambda: started_over_some_reads() == 0)  # The first reads may be unfinished.
    assert started_over_some_reads() == 0
    assert daemon.metric("git_processes") > 0
    children = psutil.Process(daemon.process.pid).children()
    assert [child for child in children if file_events.COMMAND[-1] not in child.cmdline()] == []
