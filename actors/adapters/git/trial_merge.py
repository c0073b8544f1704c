"""Merges two trees with git's own merge in a scratch repo, to learn what would conflict."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import attrs
import trio

from crook.actors.adapters.git import merge_rules
from crook.actors.adapters.git.ancestry import is_ancestor
from crook.actors.adapters.git.location import git_dir_at
from crook.actors.adapters.git.merge_bases import Ancestry, ancestry_of
from crook.actors.adapters.git.merge_tree import Merge, Outcome, Stages, run_merge
from crook.actors.adapters.git.objects import GITLINK, TREE, Difference, Object, commit_of
from crook.actors.adapters.git.repo import OpenRepo
from crook.actors.adapters.git.runner import Git
from crook.actors.adapters.git.scratch_repo import ScratchRepo
from crook.actors.support.threads import in_thread

BASE, OURS, THEIRS = "1", "2", "3"


@attrs.frozen
class Conflicts:
    """What a merge would stop at."""

    certain: frozenset[str] = frozenset()
    # Only a merge driver or a filter that crook does not run could tell for these.
    undecided: frozenset[str] = frozenset()

    @property
    def paths(self) -> frozenset[str]:
        return self.certain | self.undecided

    def without(self, paths: Collection[str]) -> "Conflicts":
        return Conflicts(self.certain.difference(paths), self.undecided.difference(paths))


class Merged(NamedTuple):
    """The outcome of a trial."""

    tree: str  # In the scratch repo.
    conflicts: Conflicts


class Trial(NamedTuple):
    """A merge that is ready to run."""

    repo: OpenRepo
    attributes: merge_rules.Attributes
    merge: Merge

    async def conflicts(self, outcome: Outcome, uncommitted: Collection[str] = ()) -> Conflicts:
        """What the real repo would stop at. The `uncommitted` paths came from a work tree."""
        repo, certain, undecided = self.repo, set(), set()
        for path, stages in outcome.conflicted.items():
            if _needs_program(repo, self.attributes.get(path, {}), stages, path in uncommitted):
                undecided.add(path)
            elif not await _is_submodule_fast_forward(repo, path, stages):
                certain.add(path)
        return Conflicts(frozenset(certain), frozenset(undecided))


class TrialMerger:
    """Makes trial merges in one work tree. Keep it only while that tree's attributes stay."""

    def __init__(self, scratch: ScratchRepo) -> None:
        self._scratch = scratch
        self._attributes: dict[str, Mapping[str, str]] = {}  # By path.

    async def merge(
        self,
        repo: OpenRepo,
        bases: Sequence[str],
        ours: str,
        theirs: str,
        *,
        prefer_ours: bool = False,
    ) -> Merged:
        """Merge as `git merge` would in this work tree. Raises GitError or DiskTimeout.

        `ours` and `theirs` are commits or trees.
        `prefer_ours` settles each conflict between lines of text, as `-X ours` does.
        """
        trial = await self.prepare(repo, bases, ours, theirs, prefer_ours=prefer_ours)
        outcome = await run_merge(self._scratch, trial.merge)
        return Merged(outcome.tree, await trial.conflicts(outcome))

    async def prepare(
        self,
        repo: OpenRepo,
        bases: Sequence[str],
        ours: str,
        theirs: str,
        *,
        prefer_ours: bool = False,
    ) -> Trial:
        """The first step of `merge`: copy what git will need into the scratch repo."""
        scratch, git = self._scratch, repo.git
        ancestry = await ancestry_of(git, bases)
        versions = list(dict.fromkeys((*ancestry, ours, theirs)))
        changes = [await scratch.differences(git, bases[0], version) for version in versions]
        objects, files = await trio.to_thread.run_sync(_needs, changes, len(bases) > 1)
        await scratch.copy(git, objects, roots_of=versions)
        attributes = await self._attributes_of(repo, files)

        commits, (first, second) = _stand_ins(ancestry, bases, scratch.roots, (ours, theirs))
        await scratch.add(commits)
        rules = merge_rules.attribute_lines(repo.config, attributes, prefer_ours=prefer_ours)
        merge = Merge((first, second), merge_rules.options(repo.config), rules)
        return Trial(repo, attributes, merge)

    async def _attributes_of(self, repo: OpenRepo, paths: set[str]) -> merge_rules.Attributes:
        known = self._attributes
        known.update(await merge_rules.read_attributes(repo, paths - known.keys()))
        return {path: known[path] for path in paths}


def _needs(
    changes: Sequence[Sequence[Difference]], is_criss_cross: bool
) -> tuple[set[str], set[str]]:
    """The objects that git may read to merge versions with these changes, and the files' paths.

    It reads each changed folder, and each file that two versions changed. Where one removed what
    another changed, it also compares that one's new files with its old ones to find renames. A
    folder's rename also moves the other's new files, perhaps onto one that they must merge with.
    """
    counts = Counter(path for version in changes for path in {one.path for one in version})
    removed = [
        [old for at, old, new in one if old and not new and counts[at] > 1] for one in changes
    ]
    may_move_folder = any(node.mode == TREE for nodes in removed for node in nodes)
    objects, paths = set(), set()
    for version, sources in zip(changes, removed, strict=True):
        seeks_renames = is_criss_cross or may_move_folder or bool(sources)
        for path, old, new in version:
            is_read = counts[path] > 1 or (seeks_renames and not (old and new))
            for node in filter(None, (old, new)):
                if node.mode == TREE:
                    objects.add(node.object_id)
                elif node.is_blob and is_read:
                    objects.add(node.object_id)
                    paths.add(path)
    return objects, paths


def _stand_ins(
    ancestry: Ancestry, bases: Sequence[str], roots: Mapping[str, str], sides: Iterable[str]
) -> tuple[dict[str, Object], list[str]]:
    """Commits that give the sides these merge bases and no other history, and the sides' ids."""
    commits: dict[str, Object] = {}
    ids: dict[str, str] = {}

    def stand_in(version: str, parents: Iterable[str], label: str) -> str:
        commit = commit_of(roots[version], map(ids.__getitem__, parents), label, len(commits) + 1)
        commits[object_id := commit.id_like(version)] = commit
        return object_id

    for commit, parents in ancestry.items():
        ids[commit] = stand_in(commit, parents, commit)
    return commits, [stand_in(side, bases, "side") for side in sides]


def _needs_program(
    repo: OpenRepo, attributes: Mapping[str, str], stages: Stages, is_uncommitted: bool
) -> bool:
    """Whether a conflict may be only for want of a merge driver or a filter."""
    if not all(side in stages and stages[side].mode.startswith("100") for side in (OURS, THEIRS)):
        return False
    if is_uncommitted and merge_rules.lacks_filter(repo, attributes):
        return True
    return merge_rules.driver_of(repo.config, attributes) is None


async def _is_submodule_fast_forward(repo: OpenRepo, path: str, stages: Stages) -> bool:
    """Whether git would settle a conflict by taking the later commit of a submodule.

    It can only where the submodule is checked out and has all three, so not in the scratch repo.
    """
    if len(stages) < 3 or any(node.mode != GITLINK for node in stages.values()):
        return False
    root = os.path.join(repo.location.root, path)
    if not (git_dir := await in_thread(lambda: git_dir_at(root), key=repo.location.root)):
        return False
    git = Git(repo.git.runner, root, (f"--git-dir={git_dir}",))
    base, ours, theirs = (stages[stage].object_id for stage in (BASE, OURS, THEIRS))
    for early, late in ((ours, theirs), (theirs, ours)):
        if await is_ancestor(git, early, late):
            return bool(await is_ancestor(git, base, early))
    return False
