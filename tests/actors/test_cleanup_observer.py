"""The clean_up chip, from GitObserver and CleanupObserver on real repos, with a virtual clock."""

import os
import shutil

import pytest

from crook.actors.adapters.git.reader import GitReader
from crook.actors.adapters.system.choice import choose_system
from crook.actors.observers.cleanup.observer import CleanupObserver
from crook.actors.projectors.suggestions.rules import RuleSet
from crook.actors.projectors.suggestions.sources.cleanup import CLEANUP, clean_up
from crook.bus.facts.pulls import Pull, PullKey
from tests.support.actors import make_pane
from tests.support.git_world import World
from tests.support.repos import commit, git
from tests.support.work_trees import add_tree, merged_tree, squash, write

CHIP = "fix was merged into main"


class CleanupWorld(World):
    def __init__(self, rig, *, enabled=True):
        open_file_watcher = choose_system(portable=False).open_file_watcher
        super().__init__(rig, open_file_watcher)
        self.cleanup = rig.start(
            CleanupObserver,
            rig.bus,
            rig.writers.cleanups,
            reader=GitReader(self.runner),
            open_file_watcher=open_file_watcher,
            enabled=enabled,
        )

    async def says(self, after=1):
        """The chip's detail, or why there is none."""
        await self.rig.advance(after)
        rules = RuleSet([clean_up], self.rig.metrics)
        seen = rules.observe(self.rig.bus, self.panes["p"], None)
        assert not seen.is_loading(CLEANUP)
        verdict = rules.judge(seen)["clean_up"]
        return verdict if isinstance(verdict, str) else verdict[0].chip.detail

    def has_read_files(self):
        return any("status" in arguments for _, arguments in self.runner.calls)


@pytest.fixture
async def world(rig):
    return CleanupWorld(rig)


async def test_a_shells_files_are_watched_only_while_its_tree_is_merged(world, repo):
    world.put_pane(repo)
    assert await world.says() == "Nothing to clean up: this is the repo's main work tree."
    world.put_pane(tree := add_tree(repo))
    assert "no work" in await world.says()
    world.runner.calls.clear()
    commit(tree, {"fix.txt": "fixed\n"})
    assert "has commits that main lacks" in await world.says()
    assert not [arguments for _, arguments in world.runner.calls if "merge-base" in arguments]
    assert not world.has_read_files()

    world.runner.calls.clear()
    git(repo, "branch", "unrelated")
    assert "lacks" in await world.says()
    assert world.runner.calls == []

    squash(repo)  # Into the local main, which is not the base.
    assert await world.says() == CHIP
    write(tree, "deep/new")
    assert "fix is merged, but it has 1 uncommitted change." in await world.says()
    shutil.rmtree(tree / "deep")
    assert await world.says() == CHIP
    world.runner.calls.clear()
    assert (await world.says(after=200), world.runner.calls) == (CHIP, [])

    commit(tree, {"fix.txt": "more\n"})
    assert "lacks" in await world.says()
    assert world.rig.bus.repos.get(str(tree)).changed is None


async def test_an_agent_in_any_pane_of_the_tree_holds_it_back(world, repo):
    tree = merged_tree(repo)
    write(tree, "scratch/a")
    world.put_pane(tree)
    world.put_pane(tree / "scratch", "q")
    for status, words in [
        ("working", "claude is working in pane q"),
        ("idle", CHIP),
        ("blocked", "waiting for an answer"),
        ("unknown", "cannot tell"),
        ("done", CHIP),
    ]:
        world.rig.show_panes(world.panes["p"], make_pane("q", status))
        assert words in await world.says()
    world.put_pane(add_tree(repo, "fix-2"), "q")
    world.rig.show_panes(world.panes["p"], make_pane("q", "working"))
    assert await world.says() == CHIP


async def test_obstacles_that_git_status_does_not_show_come_and_go(world, repo):
    tree = merged_tree(repo)
    git(tree, "init", "--quiet", "scratch/lib")
    world.put_pane(tree)
    assert "scratch/lib is a repo" in await world.says()
    shutil.rmtree(tree / "scratch")
    assert await world.says() == CHIP
    git(tree, "worktree", "lock", ".")
    assert "locked" in await world.says()
    git(tree, "worktree", "unlock", ".")
    for pid, words in [(os.getpid(), "Claude Code has locked it"), (999_999_999, CHIP)]:
        git(tree, "worktree", "lock", "--reason", f"claude session fix (pid {pid} start 1)", ".")
        assert words in await world.says()
        git(tree, "worktree", "unlock", ".")
    assert await world.says() == CHIP
    git(tree, "update-index", "--skip-worktree", "app.txt")
    assert await world.says() == CHIP
    write(tree, "app.txt")
    assert "app.txt has edits" in await world.says()
    (tree / "app.txt").write_text("one\n")
    assert await world.says() == CHIP
    git(repo, "config", "status.showUntrackedFiles", "no")
    assert await world.says() == CHIP
    write(tree, "hidden")
    assert "1 uncommitted change" in await world.says()


async def test_the_forge_may_know_first_and_failures_are_not_chips(world, repo):
    tree = add_tree(repo)
    commit(tree, {"fix.txt": "fixed\n"})
    world.put_pane(tree)
    assert "lacks" in await world.says()
    place = {"host": "github.com", "repo": "o/r", "number": 12, "url": "", "base": "main"}
    pull = Pull(state="merged", head=git(tree, "rev-parse", "HEAD"), **place)
    world.runner.failing.add(str(tree))
    world.rig.writers.pulls.put(PullKey(str(tree), "fix"), pull)
    assert "git failed" in await world.says()
    world.runner.failing.clear()
    assert await world.says(after=10) == "fix was merged in #12"
    await world.rig.crash(world.cleanup)
    assert "restarting" in await world.says(after=0)
    await world.rig.restart(world.cleanup)
    assert await world.says() == "fix was merged in #12"


async def test_turned_off_it_reads_nothing(rig, repo):
    world = CleanupWorld(rig, enabled=False)
    world.put_pane(merged_tree(repo))
    assert "turned off" in await world.says()
    assert not world.has_read_files()
    assert not any("--walk-reflogs" in arguments for _, arguments in world.runner.calls)


async def test_a_branch_that_has_merged_its_own_squash_is_merged(world, repo):
    world.put_pane(tree := add_tree(repo))
    commit(tree, {"fix.txt": "fixed\n"})
    assert "lacks" in await world.says()
    squash(repo)
    git(repo, "push", "--quiet")
    assert await world.says() == CHIP
    git(tree, "merge", "--no-edit", "origin/main")
    assert await world.says() == CHIP
