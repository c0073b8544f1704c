"""The child that runs watchfiles, on this system's real events."""

import contextlib
import select
import subprocess
import sys

import psutil
import pytest
import structlog.testing

from crook.actors.adapters.system import file_events, portable_files
from crook.actors.adapters.system.choice import choose_system
from crook.actors.adapters.system.file_events import COMMAND, FileEvents, Root, folded
from crook.actors.adapters.system.portable_files import PortableWatcher
from tests.support import needs
from tests.support.waiting import eventually, eventually_sync, has_ended

pytestmark = pytest.mark.skipif(
    sys.platform not in ("linux", "darwin"), reason="only Linux and macOS use file events"
)


class Listener:
    def __init__(self, events):
        self.events, self.heard = events, set()

    async def until(self, roots, condition):
        async def step():
            await self.events.follow(roots)
            self.heard |= self.events.take()
            return condition()

        await eventually(step)

    async def listen_to(self, *folders):
        roots = {Root(str(folder), (0, 0)) for folder in folders}
        await self.until(roots, lambda: self.events.roots == roots)

    async def hear(self, *folders):
        await self.until(self.events.roots, lambda: {folded(str(f)) for f in folders} <= self.heard)


@pytest.fixture
def listener(cleanup, monkeypatch):
    monkeypatch.setattr(file_events, "FIRST_RETRY", 0.05)
    return Listener(cleanup.enter_context(contextlib.closing(FileEvents())))


def children(home):
    found = []
    for child in psutil.Process().children():
        with contextlib.suppress(psutil.Error):
            found += [child] if str(home) in " ".join(child.cmdline()) else []
    return found


async def test_an_edit_is_seen_by_its_event_alone(home, nursery, cleanup, monkeypatch):
    events = FileEvents()
    watcher, seen = cleanup.enter_context(contextlib.closing(PortableWatcher(events))), set()
    (home / "real/src").mkdir(parents=True)
    (home / "link").symlink_to("real")

    async def collect():
        while True:
            seen.update((await watcher.changes()).paths)

    await watcher.watch([f"{home}/link/src"], f"{home}/link")
    nursery.start_soon(collect)
    await eventually(lambda: events.roots)
    for budget in ("BUDGET", "AUDIT_BUDGET"):
        monkeypatch.setattr(portable_files, budget, 0)
    (home / "real/src/new\nline").touch()
    await eventually(lambda: f"{home}/link/src/new\nline" in seen)


async def test_no_event_is_lost_while_a_root_is_added(listener, home):
    folders = [home / f"one/{n}" for n in range(1200)]
    for folder in (*folders, home / "two"):
        folder.mkdir(parents=True)
    await listener.listen_to(home / "one")
    listener.heard.clear()
    both, edited = {Root(str(home / name), (0, 0)) for name in ("one", "two")}, []

    def edit_another():
        edited.append(folders.pop())
        (edited[-1] / "a").touch()
        return listener.events.roots == both and len(children(home)) == 1

    await listener.until(both, edit_another)
    (home / "two/a").touch()
    await listener.hear(*edited, home / "two")


async def test_a_child_that_dies_is_missed_and_replaced(listener, home):
    await listener.listen_to(home)
    children(home)[0].kill()
    await listener.until(listener.events.roots, lambda: not listener.events.roots)
    await listener.listen_to(home)
    (home / "a").touch()
    await listener.hear(home)
    await listener.listen_to()
    await eventually(lambda: not children(home))


async def test_a_child_that_dies_as_its_successor_starts_leaves_a_gap_that_shows(listener, home):
    """Nothing says that the two overlapped, so the watcher must read their trees through."""
    await listener.listen_to(home)
    (old,) = children(home)
    await listener.events.follow({Root(str(home), (0, 0)), Root(str(home), (0, 1))})
    old.kill()
    eventually_sync(lambda: has_ended(old))
    eventually_sync(lambda: select.select([listener.events._starting.pipe], [], [], 0)[0])
    listener.events._current.read()  # Any events that came before its end.
    listener.events.take()
    assert not listener.events.roots
    await eventually(lambda: (listener.events.take(), listener.events.roots)[1])


async def test_a_directory_is_named_by_its_real_path_whatever_links_lead_to_it(listener, home):
    """As in a workspace, whose node_modules links to its packages."""
    for parent, other in ("ab", "ba"):  # inotify names it by the path that it was given last.
        (home / parent / "package").mkdir(parents=True)
        (home / parent / "link").symlink_to(f"../{other}/package")
    await listener.listen_to(home)
    listener.heard.clear()
    for parent in "ab":
        (home / parent / "package/index.js").touch()
    await listener.hear(home / "a/package", home / "b/package")


@needs.any_bytes_in_names
async def test_a_name_that_is_not_utf8_costs_only_a_restart(listener, home):
    await listener.listen_to(home)
    (home / needs.latin1_name("café")).touch()
    await listener.until(listener.events.roots, lambda: not listener.events.roots)
    await listener.listen_to(home)


async def test_a_root_that_is_made_again_is_listened_to_again(listener, home):
    (root := home / "tree").mkdir()
    await listener.listen_to(root)
    root.rmdir()
    await listener.until(listener.events.roots, lambda: not listener.events.roots)
    root.mkdir()
    await listener.listen_to(root)
    listener.heard.clear()
    (root / "a").touch()
    await listener.hear(root)


@pytest.mark.parametrize(
    ("program", "deadline", "reason"),
    [
        ("import signal; signal.pause()", 0, "did not begin to report"),
        ("print(end='no room\\0')", 60, "no room"),
    ],
)
async def test_a_child_that_hangs_or_fails_is_ended_and_logged(
    home, monkeypatch, program, deadline, reason
):
    monkeypatch.setattr(file_events, "START_DEADLINE", deadline)
    listener = Listener(FileEvents([sys.executable, "-ISc", program]))
    with structlog.testing.capture_logs() as logs:
        await listener.until({Root(str(home), (0, 0))}, lambda: logs)
    assert reason in logs[0]["reason"] and not listener.events.roots
    await eventually(lambda: not children(home))


def test_the_child_does_not_outlive_a_daemon_that_is_killed(home):
    command = ["sh", "-c", '"$@" & wait', "sh", *COMMAND, home]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as parent:
        assert parent.stdout.read(1) == b"\0"
        (child,) = psutil.Process(parent.pid).children()
        parent.kill()
        eventually_sync(lambda: has_ended(child))


@pytest.mark.parametrize(("platform", "listens"), [("darwin", True), ("freebsd14", False)])
def test_only_repos_get_events_and_never_from_kqueue(monkeypatch, platform, listens):
    choose_system(portable=True)  # Its imports must see the real platform.
    monkeypatch.setattr(sys, "platform", platform)
    system = choose_system(portable=False)
    assert bool(system.open_repo_watcher()._events) == listens
    assert system.open_file_watcher()._events is None
