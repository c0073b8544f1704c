"""Whether the work of two work trees would conflict, leaving aside what their base has done."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import attrs

from crook.actors.adapters.git.location import Location
from crook.actors.adapters.git.merge_bases import merge_bases
from crook.actors.adapters.git.merge_tree import Outcome, run_merge, run_together
from crook.actors.adapters.git.objects import Difference
from crook.actors.adapters.git.repo import OpenRepo, open_repo
from crook.actors.adapters.git.runner import GitRunner
from crook.actors.adapters.git.scratch_repo import ScratchRepo
from crook.actors.adapters.git.trial_merge import Conflicts, Trial, TrialMerger
from crook.actors.adapters.git.uncommitted import Stamp, stage


@attrs.frozen(kw_only=True)
class Side:
    """One work tree's part in a merge."""

    location: Location
    settings: int  # As TreeState has it.
    head: str
    forks: tuple[str, ...]  # What it has beyond these commits is its own work.
    files: Mapping[str, Stamp | None]  # The uncommitted ones that may matter. None is deleted.
    differences: Sequence[Difference] | None = attrs.field(eq=False)  # As Committed has them.


class _Staged(NamedTuple):
    """A side that is ready to merge."""

    repo: OpenRepo
    tree: str
    trials: TrialMerger  # With the attributes that this side gives to paths.


class PairTrial(NamedTuple):
    """Two sides whose merge is ready to run."""

    first: Side
    second: Side
    bases: Sequence[str]
    trial: Trial


class PairMerger:
    """Merges work trees of one repo. It reads each side once, and its scratch repo only grows."""

    def __init__(self, runner: GitRunner, scratch: ScratchRepo) -> None:
        self._runner = runner
        self._scratch = scratch
        self._staged: dict[Hashable, _Staged] = {}
        self._bases: dict[tuple[str, str], tuple[str, ...]] = {}  # Of a head and a fork.

    async def prepare(self, first: Side, second: Side, bases: Sequence[str]) -> PairTrial:
        """`bases` are the merge bases of their heads. Raises GitError or DiskTimeout."""
        (repo, ours, trials), theirs = await self._stage(first), (await self._stage(second)).tree
        return PairTrial(first, second, bases, await trials.prepare(repo, bases, ours, theirs))

    async def run_together(self, pairs: Sequence[PairTrial]) -> Mapping[int, Outcome]:
        """Make ahead those of these merges that can share a process. By place in the list."""
        return await run_together(self._scratch, [pair.trial.merge for pair in pairs])

    async def conflicts(self, pair: PairTrial, outcome: Outcome | None) -> Conflicts:
        """What would conflict if both committed, and one merged the other.

        With no outcome, it runs the merge. Raises GitError or DiskTimeout.
        """
        first, second, bases, trial = pair
        outcome = outcome or await run_merge(self._scratch, trial.merge)
        found = await trial.conflicts(outcome, first.files.keys() | second.files.keys())
        for early, late in ((first, second), (second, first)):
            for fork in late.forks:
                if found.paths and fork not in (*early.forks, *bases):
                    found = found.without(await self._caused_by_base(early, late, fork))
        return found

    async def _caused_by_base(self, early: Side, late: Side, fork: str) -> frozenset[str]:
        """The files in which `early` conflicts with the base at `fork`, but not with `late`.

        To tell, it brings `early` up to that base, keeping its own lines, and merges again.
        """
        (repo, ours, trials), theirs = await self._stage(early), (await self._stage(late)).tree
        if (early.head, fork) not in self._bases:
            self._bases[early.head, fork] = await merge_bases(repo.git, early.head, fork)
        if (bases := self._bases[early.head, fork]) == (fork,):
            return frozenset()
        with_base = (await trials.merge(repo, bases, ours, fork)).conflicts.paths
        if not with_base:
            return with_base
        changes = await self._scratch.differences(repo.git, fork, theirs)
        touched = with_base.intersection(change.path for change in changes)
        if not touched:
            return with_base
        updated = await trials.merge(repo, bases, ours, fork, prefer_ours=True)
        with_late = await trials.merge(repo, [fork], updated.tree, theirs)
        # What is left unsettled is about a whole file, such as its deletion.
        return with_base - with_late.conflicts.paths - (updated.conflicts.paths & touched)

    async def _stage(self, side: Side) -> _Staged:
        """Only this step may run a filter, so the config that it goes by is always fresh."""
        files = ((path, one and (one.content, one.changed_at)) for path, one in side.files.items())
        key = (side.location, side.settings, side.head, frozenset(files))
        if key not in self._staged:
            if side.differences is not None:
                self._scratch.note_differences(side.forks[0], side.head, side.differences)
            repo = await open_repo(self._runner, side.location)
            tree = await stage(self._scratch, repo, side.head, side.files)
            self._staged[key] = _Staged(repo, tree, TrialMerger(self._scratch))
        return self._staged[key]
