"""Agents in the work trees of one repo, the observers of conflicts, and real `git merge`."""

import os
import shutil
import subprocess

from crook.actors.adapters.system.choice import choose_system
from crook.actors.observers.git.clashes.base import BaseConflictObserver
from crook.actors.observers.git.clashes.overlap import OverlapObserver
from crook.actors.projectors.suggestions.rules import RuleSet
from crook.actors.projectors.suggestions.sources import clashes, review
from tests.support.git_world import World
from tests.support.repos import git

SOURCES = (clashes.base_conflict, clashes.tree_overlap, review.git_review)
LONG_ENOUGH = 1.5  # For a read and both observers' gaps.


def text(name, **changed):
    """Thirty lines of a file's own. `line3="x"` replaces one."""
    return "".join(changed.get(f"line{n}", f"line {n} of {name!a}") + "\n" for n in range(30))


def add_tree(repo, branch, start="main"):
    tree = repo.with_name(branch.replace("/", "-"))
    git(repo, "worktree", "add", "--quiet", "--no-track", "-b", branch, tree, start)
    return tree


def commit_all(tree):
    git(tree, "add", "--all")
    git(tree, "commit", "--quiet", "--allow-empty", "--message", f"Work in {tree.name}")


def real_conflicts(repo, ours, theirs):
    """Whether `git merge` stops in a throwaway clone, and the files that it leaves unmerged."""
    ours, theirs = git(repo, "rev-parse", ours, theirs).split()
    clone = repo.with_name("throwaway")
    git(repo, "clone", "--quiet", "--shared", "--no-checkout", repo, clone)
    git(clone, "switch", "--quiet", "--force", "--detach", ours)
    merge = subprocess.run(["git", "merge", "--no-edit", theirs], cwd=clone, capture_output=True)
    assert not merge.returncode or b"CONFLICT" in merge.stdout, merge
    unmerged = subprocess.check_output(["git", "ls-files", "--unmerged", "-z"], cwd=clone)
    shutil.rmtree(clone)
    paths = (row.partition(b"\t")[2].decode(errors="replace") for row in unmerged.split(b"\0"))
    files = {path.removesuffix("~HEAD").removesuffix(f"~{theirs}") for path in paths if path}
    return bool(merge.returncode), files


def listing(*folders):
    """Each path with all that a write, a lock or a renewed time would change."""
    found = {}
    for top, _, files in (step for folder in folders for step in os.walk(folder)):
        for path in (top, *(os.path.join(top, name) for name in files)):
            status = os.lstat(path)
            found[path] = (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
    return found


class ClashWorld(World):
    """Each pane is named after its work tree."""

    def __init__(self, rig, *, is_on=True, shares_runner=False):
        super().__init__(rig, choose_system(portable=False).open_file_watcher)
        bus, writers = rig.bus, rig.writers
        self.own_runner = runner = self.runner if shares_runner else type(self.runner)()
        self.base = rig.start(BaseConflictObserver, bus, writers.base_merges, runner, is_on=is_on)
        self.overlap = rig.start(OverlapObserver, bus, writers.overlaps, runner, is_on=is_on)

    async def start_agents(self, *trees):
        for tree in trees:
            self.put_pane(tree, tree.name, agent=True)
        await self.settle()

    async def settle(self):
        await self.rig.advance(LONG_ENOUGH)

    def commands(self):
        """The arguments of the observers' git calls since this was last asked."""
        calls, self.own_runner.calls = self.own_runner.calls, []
        return [arguments for _, arguments in calls]

    def merges(self):
        return sum("merge-tree" in arguments for arguments in self.commands())

    def clashes(self, tree):
        """The files by the other tree's branch. Nothing may be unknown."""
        overlaps = self.rig.bus.overlaps.get(str(tree))
        assert not overlaps.unknown, overlaps
        return {clash.branch: set(clash.files) for clash in overlaps.clashes}

    def base_conflicts(self, tree):
        merge = self.rig.bus.base_merges.get(str(tree))
        assert not merge.unknown, merge
        return set(merge.files)

    def verdict(self, tree, kind):
        """The chip, or the sentence that says why there is none."""
        rules = RuleSet(SOURCES, self.rig.metrics)
        verdict = rules.judge(rules.observe(self.rig.bus, self.panes[tree.name], None))[kind]
        assert not self.rig.metrics.counts["caught_crashes"]
        return verdict if isinstance(verdict, str) else verdict[0].chip
