"""After each fault the rows are right again, with no help from an audit."""

import os
import shutil
import signal

import pytest

from crook.actors.adapters.git import runner
from crook.bus import wait_until
from tests.support import needs
from tests.support.core import running_core, settles
from tests.support.repos import make_repo
from tests.support.waiting import eventually


@pytest.fixture
def inotify():
    needs.linux("inotify")
    from crook.actors.adapters.system.linux_files import InotifyWatcher

    return InotifyWatcher


async def test_every_actor_may_crash(herdr, home, repo):
    agent, shell = herdr.open(repo).pose_as("claude"), herdr.open(repo)
    panes = {agent: None, shell: shell.serve()}
    async with running_core(home) as (services, actors):
        health = services.bus.health
        await settles(services, panes)
        for name, actor in actors.items():
            actor.crash()
            (repo / name).touch()
            await wait_until(lambda name=name: health.get(name).restarts == 1, health)
            await settles(services, panes)


def test_herdr_may_talk_nonsense(chaos, start_daemon, repo):
    garbage = b"\xff\xfe\n"
    pane, daemon = chaos.herdr.open(repo), start_daemon()
    watcher = daemon.watch()
    chaos.garbage = garbage
    chaos.inject(garbage)
    watcher.until(lambda: watcher.sessions["default"] == "down")
    watcher.kinds(pane)
    assert daemon.get("/suggestions", pane=pane.id).status_code == 502
    chaos.garbage = None
    watcher.kinds(pane, "shell_idle")
    assert daemon.metric("actor_restarts") == 0


def test_a_frozen_session_holds_up_no_other(herdr, start_herdr, daemon, repo):
    frozen, other = herdr.open(repo), start_herdr("lab").open(repo.parent)
    watcher = daemon.watch()
    herdr.process.send_signal(signal.SIGSTOP)
    try:
        other.run("cd shop")
        watcher.kinds(other, "shell_idle")
        assert daemon.get("/suggestions", pane="w9:p9").status_code == 502
        watcher.kinds(frozen)
        assert daemon.json("/snapshot")["result"]["snapshot"]["sessions"] == ["lab"]
    finally:
        herdr.process.send_signal(signal.SIGCONT)
    watcher.kinds(frozen, "shell_idle")


def test_without_git_server_chips_still_work(herdr, start_daemon, repo, home):
    (home / "empty").mkdir()
    pane, daemon = herdr.open(repo), start_daemon(env={"PATH": str(home / "empty")})
    assert daemon.why_not(pane, "shell_idle") == "No agent to start: git is not installed."
    assert "git is not installed, so there will be server chips only." in daemon.log()
    pane.serve()
    watcher = daemon.watch()
    watcher.kinds(pane, "dev_server_local")
    pane.interrupt()
    (home / "empty/git").symlink_to(shutil.which("git"))
    watcher.kinds(pane, "shell_idle")


async def test_git_may_hang_on_one_repo(herdr, home, repo, monkeypatch):
    bad = make_repo(home / "bad")
    script = f'#!/bin/sh\nif [ "$2" = {bad} -a -e {home}/ill ]; then exec sleep 600; fi\n'
    script += f'exec {shutil.which("git")} "$@"\n'
    (home / "bin/git").write_text(script)
    (home / "bin/git").chmod(0o755)
    (home / "ill").touch()
    monkeypatch.setattr(runner, "DEADLINE", 2)
    well, ill = herdr.open(repo).start_agent(), herdr.open(bad)
    async with running_core(home) as (services, _):
        (repo / "new.txt").touch()
        await eventually(lambda: getattr(services.bus.repos.get(str(repo)), "changed", 0))
        await eventually(lambda: getattr(services.bus.repos.get(str(bad)), "reason", ""))
        assert services.bus.row_of(ill.id, None).offered == ()
        (home / "ill").unlink()
        await settles(services, {well: None, ill: None})


async def test_a_repo_may_be_deleted_and_made_again_under_its_panes(herdr, home, repo):
    (repo / "sub").mkdir()
    agent, shell = herdr.open(repo).start_agent(), herdr.open(repo / "sub")
    panes = {agent: None, shell: None}
    async with running_core(home) as (services, _):
        for change in (
            lambda: (repo / "sub").rmdir(),
            lambda: shutil.rmtree(repo / ".git"),
            lambda: make_repo(repo) and (repo / "new.txt").touch(),
            lambda: repo.rename(home / "moved"),
            lambda: shutil.rmtree(home / "moved"),
            lambda: make_repo(repo) and shell.run(f"cd {repo}"),
        ):
            await settles(services, panes)
            change()
        await eventually(lambda: shell.call("pane.get")["pane"].get("foreground_cwd") == str(repo))
        await settles(services, panes)


async def test_the_inotify_queue_may_overflow(herdr, home, repo, inotify):
    overflows = []

    class Noting(inotify):
        async def changes(self):
            overflows.append((batch := await super().changes()).overflowed)
            return batch

    with open("/proc/sys/fs/inotify/max_queued_events") as file:
        queue_length = int(file.read())
    (repo / "sub").mkdir()
    panes = {herdr.open(repo).start_agent(): None}
    async with running_core(home, open_repo_watcher=Noting) as (services, _):
        (repo / "a").touch()
        (repo / "sub/b").touch()
        await settles(services, panes)
        for _ in range(queue_length):  # With no await, so nothing is read meanwhile.
            os.utime(repo / "a")
            os.utime(repo / "app.txt")
        (repo / "unheard").mkdir()
        (repo / "unheard/first").touch()
        await settles(services, panes)
        (repo / "unheard/second").touch()
        await settles(services, panes)
    assert any(overflows)


async def test_past_the_watch_limit_a_tree_is_read_slowly_and_crook_says_so(
    herdr, home, repo, inotify, capsys
):
    for number in range(60):
        (repo / str(number)).mkdir()
    panes = {herdr.open(repo).start_agent(): None}
    async with running_core(home, open_repo_watcher=lambda: inotify(limit=40)) as (services, _):
        await eventually(lambda: services.metrics.counts["unwatched_trees"])
        (repo / "59/new.txt").touch()
        await settles(services, panes)
    assert capsys.readouterr().out.count("cannot watch this repo") == 1


def test_a_build_of_many_files_ends_on_the_right_count(herdr, daemon, repo):
    pane, watcher = herdr.open(repo).start_agent(), daemon.watch()
    for folder in range(100):
        (repo / f"out/{folder}").mkdir(parents=True)
        for name in range(30):
            (repo / f"out/{folder}/{name}").touch()
    watcher.chip(pane, "git_dirty", detail="3000 files changed")
    shutil.rmtree(repo / "out")
    watcher.kinds(pane)
    assert daemon.metric("git_reads") < 1000
