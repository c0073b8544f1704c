"""Cleanups: says what removing a finished work tree would take, and removes just that.

Nothing here believes the chip. Each step asks git, the disk and Herdr again.
"""

from functools import partial

import attrs
import structlog

from crook.actors.adapters.git.cleanup import removal
from crook.actors.adapters.git.cleanup.folder import Contents, Obstacle
from crook.actors.adapters.git.cleanup.inspection import inspect
from crook.actors.adapters.git.cleanup.locks import AgentLock, check_lock
from crook.actors.adapters.git.cleanup.verdict import Standing, judge
from crook.actors.adapters.git.reader import GitReader, printable
from crook.actors.adapters.git.repo import OpenRepo
from crook.actors.adapters.git.runner import GitError
from crook.actors.adapters.herdr.client import HerdrError, Refused
from crook.actors.adapters.system.processes import ProcessTable
from crook.actors.services.background import BackgroundTasks
from crook.actors.services.cleanup import workspaces
from crook.actors.services.cleanup.occupancy import Census, Occupancy
from crook.actors.services.cleanup.plan import (
    CleanedUp,
    CleanupPlan,
    IgnoredFiles,
    changed_part,
    seal,
)
from crook.actors.services.control.foreground import if_running
from crook.actors.services.control.layout import close_pane, holds_within
from crook.actors.services.control.panes import Panes
from crook.actors.services.freshness import Freshness
from crook.actors.support.errors import Conflict, Invalid, UnknownPane
from crook.actors.support.shapes import omit_empty
from crook.actors.support.text import counted, one_line
from crook.actors.support.threads import DiskTimeout
from crook.bus.facts.agents import ProcessId
from crook.bus.facts.cleanups import Merged
from crook.bus.facts.git import Repo
from crook.bus.facts.pulls import Pull, PullKey
from crook.bus.occupants import why_busy

EXIT_WAIT = 10.0
MAX_PULLS = 64
MAX_SUBJECT = 200
FAILURES = (Obstacle, Conflict, GitError, DiskTimeout, HerdrError, UnknownPane)

log = structlog.get_logger()


@attrs.frozen(kw_only=True)
class Finished:
    """A work tree that git and the disk have just found fit to remove."""

    repo: OpenRepo
    branch: str  # As git spells it.
    merged: Merged
    keeps_branch: bool
    contents: Contents
    lock: AgentLock | None


def _parts(tree: Finished, occupancy: Occupancy) -> dict[str, object]:
    """All that must be as the person saw it, by the words for it."""
    return {
        "the branch": (tree.repo.location, tree.branch, tree.merged.head, tree.keeps_branch),
        "the ignored files": tree.contents.stamp,
        "the panes in this work tree, or what runs in them": occupancy.stamp,
    }


class Cleanups:
    """Both methods raise Invalid, Conflict, GitError, DiskTimeout or HerdrError."""

    def __init__(
        self,
        panes: Panes,
        git: GitReader,
        freshness: Freshness,
        processes: ProcessTable,
        background: BackgroundTasks,
    ) -> None:
        self._bus = panes.bus
        self._panes = panes
        self._git = git
        self._processes = processes
        self._background = background
        self._census = Census(panes.bus, panes.herdr, freshness, processes)
        self._under_way: set[str] = set()
        # The bus forgets a branch's pull request with its last pane, which closes first.
        self._merged_pulls: dict[PullKey, Pull] = {}

    async def plan(self, root: str) -> CleanupPlan:
        """What would go. It changes nothing."""
        self._refuse_if_under_way(root)
        tree, occupancy = await self._look(root)
        merged = tree.merged
        layout = ("--max-count=1", "--no-show-signature", "--format=%s")
        subject = await tree.repo.git.read("log", *layout, merged.head, "--")
        return CleanupPlan(
            root=root,
            branch=merged.branch,
            commit=merged.head,
            subject=one_line(printable(subject), MAX_SUBJECT),
            merged_into=merged.into,
            pull=omit_empty(merged.pull),
            keeps_branch=tree.keeps_branch,
            lifts_lock=tree.lock is not None,
            closing=[occupancy.shown[pane.id] for pane in occupancy.panes],
            staying=[occupancy.shown[pane.id] for pane in occupancy.neighbours],
            other_programs=occupancy.other_programs,
            ignored=[
                IgnoredFiles(path=printable(path), kind=kind, files=files)
                for path, kind, files in tree.contents.lines
            ],
            unlisted_files=tree.contents.unlisted,
            seen=seal(_parts(tree, occupancy)),
        )

    async def clean_up(self, root: str, seen: str) -> CleanedUp:
        """Carry out the plan that gave `seen`, if it still holds. It outlasts a hang-up."""
        return await self._background.run_detached(partial(self._clean_up_alone, root, seen))

    def _refuse_if_under_way(self, root: str) -> None:
        if root in self._under_way:
            raise Conflict("This work tree is being cleaned up already.")

    async def _clean_up_alone(self, root: str, seen: str) -> CleanedUp:
        self._refuse_if_under_way(root)
        self._under_way.add(root)
        try:
            tree, occupancy = await self._look(root)
            if part := changed_part(seen, _parts(tree, occupancy)):
                raise Conflict(f"Nothing was removed. Since you looked, something changed: {part}.")
            return await self._remove(root, tree, occupancy)
        finally:
            self._under_way.remove(root)

    async def _look(self, root: str) -> tuple[Finished, Occupancy]:
        """Check everything. The panes come last, as they are the quickest to change."""
        if not root.startswith("/") or "\0" in root:
            raise Invalid("root must be the absolute path of a work tree.")
        try:
            tree = await self._check_tree(root)
            occupancy = await self._census.take(root)
            if occupancy.busy:
                raise Obstacle(occupancy.busy)
            check_lock(tree.lock, {process.pid for process in occupancy.processes})
        except Obstacle as obstacle:
            raise Conflict(f"This cannot be cleaned up: {printable(str(obstacle))}") from None
        return tree, occupancy

    async def _check_tree(self, root: str) -> Finished:
        """Raises Obstacle."""
        location = await self._git.locate(root)
        if location is None or printable(location.root) != root:
            raise Obstacle(f"there is no work tree at {root}.")
        repo = await self._git.open(location)
        reading = await self._git.read(repo)
        fact = reading.fact(None)
        verdict = await judge(repo, Standing.of(fact, self._merged_pull(fact)))
        if not isinstance(verdict, Merged):
            raise Obstacle(verdict.reason)
        inspection = await inspect(repo)
        return Finished(
            repo=repo,
            branch=reading.branch.name,
            merged=verdict,
            keeps_branch=await removal.is_used_elsewhere(repo, reading.branch.name),
            contents=inspection.contents,
            lock=inspection.lock,
        )

    def _merged_pull(self, repo: Repo) -> Pull | None:
        key, pulls = PullKey(repo.root, repo.branch), self._merged_pulls
        if isinstance(pull := self._bus.pulls.get(key), Pull):
            pulls.pop(key, None)
            if pull.state == "merged":
                pulls[key] = pull
        if len(pulls) > MAX_PULLS:
            del pulls[next(iter(pulls))]
        return pulls.get(key)

    async def _remove(self, root: str, tree: Finished, occupancy: Occupancy) -> CleanedUp:
        """Close the panes, then remove the folder, then the branch. Stops at the first failure."""
        closed: list[str] = []
        left = "crook left the folder and the branch"
        try:
            await self._close_panes(occupancy, closed)
            await self._check_after_closing(root, tree)
            await removal.unlock(tree.repo, tree.lock)
            log.info("removing a work tree", root=root, branch=tree.branch, at=tree.merged.head)
            left = "The branch is still there, and the folder may be partly deleted"
            await removal.remove_work_tree(tree.repo)
        except FAILURES as error:
            done = f"{counted(len(closed), 'pane')} closed" if closed else "No pane was closed"
            raise Conflict(f"{done}. {left}: {printable(str(error))}") from None
        kept = ""
        try:
            if tree.keeps_branch:
                kept = removal.IN_USE
            else:
                await removal.delete_branch(tree.repo, tree.branch, tree.merged.head)
        except (GitError, DiskTimeout) as error:
            kept = printable(str(error))
        await workspaces.rehouse(self._bus, self._panes.herdr, occupancy.neighbours, root)
        return CleanedUp(
            root=root,
            closed=closed,
            branch=tree.merged.branch,
            commit=tree.merged.head,
            branch_kept=omit_empty(kept),
        )

    async def _close_panes(self, occupancy: Occupancy, closed: list[str]) -> None:
        """Close each pane, add it to `closed`, and wait for all that ran in them to end."""
        await workspaces.spare_parents(self._bus, self._panes.herdr, occupancy)
        for pane in occupancy.panes:
            handle = await self._panes.find(pane.id)
            if handle.pane.terminal_id != pane.terminal_id:
                raise Obstacle(f"pane {pane.id} is no longer the one that you saw.")
            if busy := why_busy(self._bus, handle.pane):
                raise Obstacle(busy)
            try:
                await close_pane(self._bus, handle)
            except Refused as error:
                if not error.not_found:
                    raise
            closed.append(pane.id)

        def survivors() -> list[str]:
            ids = (ProcessId(one.pid, one.started) for one in occupancy.processes)
            return [found.name for one in ids if (found := if_running(self._processes, one))]

        async def have_ended() -> bool:
            return not survivors()

        if not await holds_within(EXIT_WAIT, have_ended) and (names := survivors()):
            raise Obstacle(f"{names[0]} still runs, and may be writing in it.")

    async def _check_after_closing(self, root: str, before: Finished) -> None:
        """Raise Obstacle if a program saved anything as it ended, or a pane has come in since."""
        now = await self._check_tree(root)
        if (now.branch, now.merged.head) != (before.branch, before.merged.head):
            raise Obstacle("the branch has changed meanwhile.")
        if not now.contents.marks <= before.contents.marks:
            raise Obstacle("ignored files were written meanwhile, which you have not seen.")
        if panes := (await self._census.take(root)).panes:
            raise Obstacle(f"pane {panes[0].id} is in it.")
