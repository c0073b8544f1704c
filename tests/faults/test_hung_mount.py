"""A directory that hangs shows as unknown, holds up nothing else, and recovers."""

import os
import sys
import threading

import pytest

from crook.actors.observers.git import roots
from crook.bus.facts.git import Unreadable
from tests.support import needs
from tests.support.core import running_core, settles
from tests.support.mounts import Mount
from tests.support.repos import make_repo
from tests.support.waiting import eventually, eventually_sync

LOOK_UPS = ("stat", "lstat", "scandir", "listdir", "access", "open", "mkdir")


class HungDirectory:
    """Makes this process's look-ups under a directory wait, and notes any on the event loop."""

    def __init__(self, path, monkeypatch):
        self._path, self._answers = str(path), threading.Event()
        self.on_the_loop, self.recover = [], self._answers.set
        self.recover()
        for name in LOOK_UPS:
            monkeypatch.setattr(os, name, self._slowed(getattr(os, name)))
        if sys.platform == "linux":
            from inotify_simple import INotify

            monkeypatch.setattr(INotify, "add_watch", self._slowed(INotify.add_watch))

    def hang(self):
        self._answers.clear()

    def _slowed(self, call):
        def slowed(*arguments, **options):
            inside = any(isinstance(a, str) and a.startswith(self._path) for a in arguments)
            if inside and threading.current_thread() is threading.main_thread():
                self.on_the_loop.append((call.__name__, *arguments))
            elif inside:
                self._answers.wait()
            return call(*arguments, **options)

        return slowed


@pytest.mark.parametrize("backend", ["native", "portable"])
async def test_no_path_is_looked_up_on_the_loop(herdr, home, repo, monkeypatch, backend):
    monkeypatch.setenv("TEST_BACKEND", backend)
    monkeypatch.setattr(roots, "HANG_CHECK_EVERY", 0.1)
    monkeypatch.setattr(roots, "LOOKUP_DEADLINE", 0.5)
    far = make_repo(home / "far")
    for name in ("gone", "not (deleted)"):
        (far / name).mkdir()
    well, ill, mover = herdr.open(repo).pose_as("claude"), herdr.open(far), herdr.open(home)
    odd = [herdr.open(far / name) for name in ("gone", "not (deleted)")]
    (far / "gone").rmdir()
    ill.pose_as("claude")
    hung = HungDirectory(far, monkeypatch)
    async with running_core(home) as (services, _):
        bus = services.bus

        def kinds(pane):
            row = bus.row_of(pane.id, None)
            return row and [suggestion.kind for suggestion in row.offered]

        await eventually(lambda: kinds(odd[1]) == ["shell_idle"])
        await eventually(lambda: getattr(bus.repos.get(str(far)), "changed", None) == 0)
        try:
            hung.hang()
            await eventually(lambda: isinstance(bus.repos.get(str(far)), Unreadable))
            await eventually(lambda: kinds(odd[1]) == [])
            (repo / "new.txt").touch()
            mover.run("cd shop")
            await eventually(lambda: [kinds(well), kinds(mover)] == [["git_dirty"], ["shell_idle"]])
            (far / "unseen.txt").touch()
        finally:
            hung.recover()
        await eventually(lambda: [kinds(ill), kinds(odd[1])] == [["git_dirty"], ["shell_idle"]])
        await eventually(lambda: bus.shells.get(odd[0].id).cwd is None)
    assert hung.on_the_loop == []


async def test_herdrs_own_directory_may_hang(herdr, home, repo, monkeypatch):
    monkeypatch.setattr("crook.actors.observers.herdr.watcher.SCAN_DEADLINE", 0.1)
    pane = herdr.open(repo)
    hung = HungDirectory(home / ".config/herdr", monkeypatch)
    async with running_core(home) as (services, _):
        hung.on_the_loop.clear()  # Start-up may block.
        await settles(services, {pane: None})
        try:
            hung.hang()
            await services.bus.look_again_at_herdr.listing.request().wait()
        finally:
            hung.recover()
        await settles(services, {pane: None, herdr.open(repo): None})
    assert hung.on_the_loop == []


@pytest.fixture
def mount(home, cleanup):
    """A repo, seen through a mount that can hang."""
    needs.namespaces()
    try:
        mounted = Mount(make_repo(home / "source"), home / "mounted")
    except OSError as error:
        needs.missing(f"FUSE cannot be mounted here: {error.strerror}")
    cleanup.callback(mounted.close)
    return mounted


def test_a_hung_mount_does_not_stop_its_neighbours_being_browsed(mount, herdr, daemon, repo, home):
    herdr.open(mount.path)
    (home / "shortcut").symlink_to(mount.path / "inside")
    mount.hang()
    listing = daemon.json("/browse")
    is_repo = {entry["name"]: entry["is_repo"] for entry in listing["entries"]}
    assert (is_repo[repo.name], is_repo["mounted"], "shortcut" in is_repo) == (True, False, False)
    assert listing["truncated"]
    assert daemon.get("/browse", path=str(mount.path)).status_code == 504


def test_a_real_mount_may_hang_and_not_even_delay_the_exit(mount, herdr, start_daemon, repo, home):
    well, ill = herdr.open(repo).pose_as("claude"), herdr.open(mount.path).pose_as("claude")
    mount.hang()
    daemon = start_daemon()
    watcher = daemon.watch()
    (repo / "new.txt").touch()
    watcher.kinds(well, "git_dirty")
    eventually_sync(lambda: "may be hung" in daemon.why_not(ill, "git_dirty"))

    (home / "source/new.txt").touch()
    mount.recover()
    watcher.kinds(ill, "git_dirty")
    mount.hang()
    watcher.kinds(ill)
    assert daemon.stop() == 0
