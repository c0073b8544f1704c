"""Whether the work of two work trees would conflict, leaving aside what their base has done."""

from collections.abc import Hashable, Mapping, Sequence

import attrs

from crook.actors.adapters.git.location import Location
from crook.actors.adapters.git.merge_bases import merge_bases
from crook.actors.adapters.git.repo import OpenRepo, open_repo
from crook.actors.adapters.git.runner import GitRunner
from crook.actors.adapters.git.scratch_repo import ScratchRepo
from crook.actors.adapters.git.trial_merge import Conflicts, TrialMerger
from crook.actors.adapters.git.uncommitted import Stamp, stage


@attrs.frozen(kw_only=True)
class Side:
    """One work tree's part in a merge."""

    location: Location
    head: str
    forks: tuple[str, ...]  # What it has beyond these commits is its own work.
    files: Mapping[str, Stamp | None]  # The uncommitted ones that may matter. None is deleted.


class PairMerger:
    """Merges work trees of one repo. It reads nothing twice, so keep it only briefly."""

    def __init__(self, runner: GitRunner, scratch: ScratchRepo) -> None:
        self._runner = runner
        self._scratch = scratch
        self._trials = TrialMerger(scratch)
        self._repos: dict[Location, OpenRepo] = {}
        self._staged: dict[Hashable, str] = {}

    async def conflicts(self, first: Side, second: Side, bases: Sequence[str]) -> Conflicts:
        """What would conflict if both committed, and one merged the other.

        `bases` are the merge bases of their heads. Raises GitError or DiskTimeout.
        """
        trees = await self._tree_of(first), await self._tree_of(second)
        repo, uncommitted = await self._open(first), first.files.keys() | second.files.keys()
        found = (await self._trials.merge(repo, bases, *trees, uncommitted=uncommitted)).conflicts
        for early, late in ((first, second), (second, first)):
            for fork in late.forks:
                if found.paths and fork not in (*early.forks, *bases):
                    found = found.without(await self._caused_by_base(early, late, fork))
        return found

    async def _caused_by_base(self, early: Side, late: Side, fork: str) -> frozenset[str]:
        """The files in which `early` conflicts with the base at `fork`, but not with `late`.

        To tell, it brings `early` up to that base, keeping its own lines, and merges again.
        """
        repo, merge = await self._open(early), self._trials.merge
        bases = await merge_bases(repo.git, early.head, fork)
        if bases == (fork,):
            return frozenset()
        ours, theirs = await self._tree_of(early), await self._tree_of(late)
        with_base = (await merge(repo, bases, ours, fork)).conflicts.paths
        changes = await self._scratch.differences(repo.git, fork, theirs)
        touched = with_base.intersection(change.path for change in changes)
        if not touched:
            return with_base
        updated = await merge(repo, bases, ours, fork, prefer_ours=True)
        with_late = await merge(repo, [fork], updated.tree, theirs)
        # What is left unsettled is about a whole file, such as its deletion.
        return with_base - with_late.conflicts.paths - (updated.conflicts.paths & touched)

    async def _open(self, side: Side) -> OpenRepo:
        if side.location not in self._repos:
            self._repos[side.location] = await open_repo(self._runner, side.location)
        return self._repos[side.location]

    async def _tree_of(self, side: Side) -> str:
        if not side.files:
            return side.head
        key = (side.location, side.head, frozenset(side.files.items()))
        if key not in self._staged:
            repo = await self._open(side)
            self._staged[key] = await stage(self._scratch, repo, side.head, side.files)
        return self._staged[key]
