"""The portable watcher on a real disk and a virtual clock, with events as FSEvents gives them.

Each tree takes some seconds to read through, so a change that is seen at once was announced.
"""

import os
import shutil
import unicodedata

import pytest

from crook.actors.adapters.system import portable_files
from crook.actors.adapters.system.file_events import folded
from crook.actors.adapters.system.portable_files import EVERY, PortableWatcher
from crook.bus import Flag

SIZE = 40
AT_ONCE = EVERY
POLLED_THROUGH = EVERY * (SIZE / 10 + 4)
AUDITED_THROUGH = EVERY * (SIZE + 6)


class Events:
    """Names only what the test tells it to. It begins to listen at once, unless it `is_down`."""

    def __init__(self):
        self.wanted, self.is_down, self._names, self._told = set(), False, set(), Flag()

    @property
    def roots(self):
        return set() if self.is_down else self.wanted

    def tell(self, *directories):
        self._names |= {folded(str(directory)) for directory in directories}
        self._told.set()

    async def follow(self, roots):
        self.wanted = roots

    async def wait(self):
        await self._told.wait()

    def take(self):
        self._told.clear()
        names, self._names = self._names, set()
        return names

    def close(self):
        self.wanted = set()


class Tree:
    def __init__(self, rig, path):
        self.rig, self.path, self.events, self._seen = rig, path, Events(), {}
        self.watcher = PortableWatcher(self.events)

    async def watch(self, *names):
        """Watch it and these folders in it, which end up last in every queue."""
        folders = [self.path / name for name in (*map(str, range(SIZE)), *names)]
        for folder in folders:
            folder.mkdir(parents=True, exist_ok=True)
        await self.watcher.watch([str(self.path), *map(str, folders)], str(self.path))
        await self.rig.advance(portable_files.BUSY_FOR + 2 * AUDITED_THROUGH)
        self.events.tell(*(os.path.realpath(folder) for folder in folders[SIZE:]))
        await self.seen(AT_ONCE)

    async def run(self):
        while True:
            changes = await self.watcher.changes()
            for path in changes.paths:
                self._seen[os.path.relpath(path, self.path)] = path in changes.directories

    async def seen(self, within):
        """What is reported in this time, and whether each is a directory."""
        await self.rig.advance(within)
        seen, self._seen = self._seen, {}
        return seen


@pytest.fixture
async def tree(rig, nursery, home, monkeypatch):
    # A pass reads ten polled directories and one audited, however slow this machine is.
    for name, reads in {"QUICKEST_READ": 1, "AUDIT_BUDGET": 1, "BUDGET": 10}.items():
        monkeypatch.setattr(portable_files, name, reads)
    monkeypatch.setattr(portable_files, "ANNOUNCED_BUDGET", 10)
    monkeypatch.setattr(portable_files, "BUSY_FOR", 2)
    tree = Tree(rig, home / "tree")
    nursery.start_soon(tree.run)
    return tree


async def test_an_event_has_its_directory_read_at_once(tree):
    await tree.watch("src")
    (tree.path / "src/a").touch()
    (tree.path / "src/new").mkdir()
    assert await tree.seen(AT_ONCE) == {}
    tree.events.tell(tree.path / "src")
    assert await tree.seen(AT_ONCE) == {"src/a": False, "src/new": True}


async def test_events_use_the_real_path_in_the_disks_own_case_and_accents(tree, home):
    (home / "private").mkdir()
    tree.path.symlink_to("private")
    await tree.watch("café")
    (tree.path / "café/a").touch()
    tree.events.tell(home / unicodedata.normalize("NFD", "Private/CAFÉ"))
    assert await tree.seen(AT_ONCE) == {"café/a": False}


async def test_events_from_ignored_folders_and_stale_events_report_nothing(tree):
    (tree.path / "node_modules/left-pad").mkdir(parents=True)
    await tree.watch("src")
    (tree.path / "node_modules/left-pad/index.js").touch()
    tree.events.tell(*(tree.path / n for n in ("node_modules", "node_modules/left-pad", "src")))
    assert await tree.seen(AUDITED_THROUGH) == {}


async def test_a_renamed_directory_is_known_as_one_under_both_names_and_its_watch_ends(tree):
    await tree.watch("src", "src/old")
    (tree.path / "src/old").rename(tree.path / "src/new")
    tree.events.tell(tree.path / "src")
    assert await tree.seen(AT_ONCE) == {"src/old": True, "src/new": True}
    (tree.path / "src/new").rename(tree.path / "src/old")
    (tree.path / "src/old/a").touch()
    assert "src/old/a" not in await tree.seen(AUDITED_THROUGH)


async def test_a_file_that_stays_open_is_found_without_an_event_and_then_followed(tree):
    await tree.watch("logs")
    with open(tree.path / "logs/out", "wb", buffering=0) as file:
        assert await tree.seen(AUDITED_THROUGH / 2) == {}
        while not await tree.seen(EVERY):
            pass
        file.write(b"more")
        assert await tree.seen(2 * EVERY) == {"logs/out": False}


async def test_one_lost_event_has_the_rest_of_its_tree_read_sooner(tree):
    await tree.watch("last")
    for name in (*range(SIZE), "last"):
        (tree.path / f"{name}/a").touch()
    assert len(await tree.seen(POLLED_THROUGH)) == SIZE + 1


@pytest.mark.parametrize("cause", ["a storm", "an outage"])
async def test_a_tree_is_read_through_when_events_may_have_been_lost(tree, cause):
    await tree.watch("src")
    (tree.path / "src/a").touch()
    if cause == "a storm":
        tree.events.tell(*(tree.path / f"node_modules/{n}" for n in range(portable_files.STORM)))
    else:
        tree.events.is_down = True
    assert await tree.seen(POLLED_THROUGH) == {"src/a": False}


async def test_a_root_that_is_replaced_with_no_event_is_reported_and_listened_to_anew(tree, home):
    await tree.watch()
    before = tree.events.wanted
    tree.path.rename(home / "aside")
    shutil.copytree(home / "aside", tree.path)
    assert (await tree.seen(POLLED_THROUGH))["."]
    assert tree.events.wanted == set()
    await tree.watch()
    assert len(before | tree.events.wanted) == 2


async def test_a_panes_folder_and_those_above_it_are_not_listened_to(tree, home):
    await tree.watcher.watch([str(home), str(home.parent), "/"], str(home))
    (home / ".git").mkdir()
    assert (await tree.seen(2 * EVERY)).keys() & {"..", "../.git"}
    assert tree.events.wanted == set()


async def test_only_the_largest_trees_are_listened_to_when_there_are_too_many(
    tree, home, monkeypatch
):
    monkeypatch.setattr(portable_files, "max_roots", lambda: 1)
    (home / "small/src").mkdir(parents=True)
    await tree.watcher.watch([str(home / "small/src")], str(home / "small"))
    await tree.watch()
    assert [root.real_path for root in tree.events.wanted] == [str(tree.path)]
    (home / "small/src/a").touch()
    assert await tree.seen(2 * EVERY) == {"../small/src/a": False}
