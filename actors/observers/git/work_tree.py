"""Keeps one work tree's fact current. All the panes in it share these reads."""

import itertools
import math
from collections.abc import Callable
from functools import partial
from typing import NoReturn

import structlog
import trio

from crook.actors.adapters.git import slots
from crook.actors.adapters.git.branch import Branch
from crook.actors.adapters.git.changes import update_status
from crook.actors.adapters.git.paused import PausedOperation, count_unmerged, read_marks
from crook.actors.adapters.git.reader import GitReader, Reading
from crook.actors.adapters.git.repo import OpenRepo
from crook.actors.adapters.git.runner import GitError
from crook.actors.adapters.git.status import TreeStatus
from crook.actors.adapters.system.processes import ProcessTable
from crook.actors.adapters.system.watches import Watches
from crook.actors.observers.git.pacing import Throttle
from crook.actors.observers.git.pauses import MovedOn, PauseJudge
from crook.actors.observers.git.shared_refs import SharedRefs
from crook.actors.observers.git.signals import Pending
from crook.actors.observers.git.tree_state import StateKeeper
from crook.actors.observers.git.tree_watches import TreeWatches
from crook.actors.observers.git.watch_limit import UNWATCHED_EVERY, WatchFallback
from crook.actors.support.backoff import backoff
from crook.actors.support.metrics import Metrics
from crook.actors.support.tasks import both
from crook.bus.facts.git import GitFact, NotARepo, Unreadable

AUDIT_EVERY = 300.0
TREES_PER_AUDIT = 20  # With more, each is audited less often, so that they cost no more.
FIRST_RETRY = 0.25
LAST_RETRY = 30.0
MAX_IGNORED = 50_000
SIGNAL_LAG = 0.5  # At most, from a write to its signal. The portable side polls.

log = structlog.get_logger()
_edit_numbers = itertools.count(1)


class WorkTree:
    """Reads one work tree whenever its watches call for it, and hands itself to `publish`."""

    def __init__(
        self,
        root: str,
        reader: GitReader,
        processes: ProcessTable,
        metrics: Metrics,
        *,
        shared_refs: Callable[[str], SharedRefs],  # Given a repo's common directory.
        count_trees: Callable[[], int],
        publish: Callable[["WorkTree"], None],
    ) -> None:
        self.root = root
        self.fact: GitFact | None = None
        self.edit_number = 0  # Moves whenever a diff of this tree may have changed.
        self.state = StateKeeper()
        self.signalled_at: float | None = None  # For the read that is under way.
        self._metrics = metrics
        self._reader = reader
        self._processes = processes
        self._count_trees = count_trees
        self._publish = publish
        self._shared_refs_at = shared_refs
        self._shared_refs = SharedRefs()
        self._watches = TreeWatches(root, lambda: self._shared_refs.invalidate())
        self._fallback = WatchFallback(root, metrics, self._watches.unwatch_files)
        self._throttle = Throttle()
        self._with_files = False
        self._reading: Reading | None = None
        self._status: TreeStatus | None = None
        self._status_read_at = -math.inf
        self._was_signalled_while_reading = False

    def want_files(self, wanted: bool) -> None:
        """Say whether to read and watch the files too, and not only the repo's state."""
        if wanted != self._with_files:
            self._with_files = wanted
            self._watches.pending.all_files = self._watches.pending.rules = True
            self._watches.woken.set()

    def invalidate_all(self) -> None:
        self._watches.invalidate_all()

    async def run(self, watches: Watches) -> None:
        with self._watches.joined(watches):
            async with trio.open_nursery() as nursery:
                self._pauses = PauseJudge(self._processes, nursery, self._watches.invalidate_refs)
                await self._keep_current()

    async def _keep_current(self) -> NoReturn:
        """Read, then wait for a change, a retry or the audit, for ever."""
        retries = backoff(FIRST_RETRY, LAST_RETRY)
        self.invalidate_all()
        audited_at = trio.current_time()
        poll_at, auditing = 0.0, False
        slots.rank_as_first_reading()
        while True:
            before, pending = self.fact, self._watches.take()
            had_status = self._status is not None
            await self._read_and_publish(pending)
            if pending.state and pending.all_files:
                poll_at = trio.current_time() + UNWATCHED_EVERY
            self.signalled_at = None
            self._watches.followed_refs = self._reading.branch.refs if self._reading else None
            if auditing and self.fact != before and not self._watches.woken.is_set():
                self._metrics.counts["git_drift"] += 1
                log.warning("an audit found a change that no watch saw", repo=self.root)

            period = AUDIT_EVERY * max(1, self._count_trees() / TREES_PER_AUDIT)
            wake_at = audit_at = audited_at + period
            if isinstance(self.fact, Unreadable):
                wake_at = trio.current_time() + next(retries)
            else:
                retries = backoff(FIRST_RETRY, LAST_RETRY)
                if self._fallback.is_on:
                    wake_at = poll_at
            self._was_signalled_while_reading = self._watches.woken.is_set()
            with trio.move_on_at(wake_at):
                await self._watches.woken.wait()
            self.signalled_at = trio.current_time()
            is_due = self.signalled_at >= wake_at
            auditing = is_due and wake_at == audit_at and not self._watches.woken.is_set()
            if is_due and not self._watches.woken.is_set():
                slots.rank_as_background()
            elif self._with_files and not had_status:  # Or this is the look after its watches.
                slots.rank_as_first_reading()
            else:
                slots.rank_as_urgent()
            if is_due:
                self.invalidate_all()
                audited_at = trio.current_time()
            await self._throttle.rest()
            await self._watches.settle()

    async def _read_and_publish(self, pending: Pending) -> None:
        """Read the repo. Any failure makes it Unreadable, and harms no other repo."""
        try:
            await self._read(pending)
        except Exception as error:
            reason = str(error)
            if not isinstance(error, GitError | OSError):
                self._metrics.counts["caught_crashes"] += 1
                log.exception("reading a repo crashed", repo=self.root)
                reason = "crook could not read this repo; its log says why."
            elif self.fact != Unreadable(reason):
                log.warning("cannot read a repo", repo=self.root, reason=reason)
            self._forget(Unreadable(reason))

    async def _read(self, pending: Pending) -> None:
        """Read what is pending, publish the fact, and watch any new directories."""
        before, status_before = self._reading, self._status
        pending.state |= pending.ref_table and self._status_may_be_of_another_head()
        may_watch = self._fallback.begin_try(is_whole=pending.state and pending.rules)
        if self.state.note_refs(pending):
            self._publish(self)
        with self._throttle.working():
            if before and not pending.state:
                pending.state = await self._have_refs_moved(before, pending)
                if not pending.is_own:
                    return
            repo = await self._open(pending)
        if repo is None:
            self._forget(NotARepo())
            return
        try:
            reading, edited = await self._read_repo(repo, pending)
        except MovedOn:
            self._status = status_before
            self._watches.pending.add_unread(pending)
            self._watches.woken.set()
            return

        edited |= not before or (before.branch, before.paused) != (reading.branch, reading.paused)
        if self._status is not None and pending.rules:
            await self.state.read_settings(repo)
        self._reading = reading
        self._shared_refs.expect(self, reading.branch.refs)
        self.fact = reading.fact(self._status)
        if edited:
            self.edit_number = next(_edit_numbers)
        self.state.update(repo.location, self._status, self.edit_number)
        self._publish(self)
        if self._status is not None and may_watch:
            with self._fallback.guard():
                await self._watches.watch_files(repo.location.root, pending)
        self._fallback.end_try()

    async def _read_repo(self, repo: OpenRepo, pending: Pending) -> tuple[Reading, bool]:
        """Returns the reading, and whether any change may be different now. Raises MovedOn.

        A new pause is left out for as long as the git that made it runs.
        """
        before = self._reading
        paused = before.paused if before else PausedOperation()
        marks, is_confirmed = None, bool(paused)
        if pending.state or pending.markers:
            marks, paused = await read_marks(repo), PausedOperation()
        if marks and marks.paused() and not is_confirmed:
            marks, is_confirmed = await self._pauses.confirm(repo, marks), True
        with self._throttle.working():
            branch, edited = await self._read_branch_and_files(repo, pending)
            unmerged = await self._count_unmerged(repo) if marks else 0
        if marks and unmerged and not is_confirmed:
            marks = await self._pauses.confirm(repo, marks)
        paused = marks.paused(unmerged) if marks else paused
        return Reading(repo=repo, branch=branch, paused=paused), edited

    async def _count_unmerged(self, repo: OpenRepo) -> int:
        return self._status.unmerged if self._status else await count_unmerged(repo.git)

    async def _read_branch_and_files(self, repo: OpenRepo, pending: Pending) -> tuple[Branch, bool]:
        """Read the two side by side, unless the branch decides which files to read."""
        before = self._reading.branch if self._reading else None
        read_branch = partial(self._reader.read_branch, repo, None if pending.history else before)
        read_files = partial(self._read_files, repo, pending)
        if before and pending.state and not pending.all_files:
            branch = await read_branch()
            pending.all_files = before.head != branch.head or self._status_may_be_of_another_head()
        elif before and not pending.state:
            branch = before
        else:
            return await both(read_branch, read_files)
        return branch, await read_files()

    def _status_may_be_of_another_head(self) -> bool:
        """Whether the head may have moved while the files were read, even if it is back now."""
        return self._was_signalled_while_reading or (
            self.signalled_at is not None and self.signalled_at < self._status_read_at + SIGNAL_LAG
        )

    async def _have_refs_moved(self, reading: Reading, pending: Pending) -> bool:
        """Whether any ref that this reading came from is among those that changed."""
        if not pending.refs.isdisjoint(reading.branch.refs):
            return True
        if pending.has_folder_of(reading.branch.refs):  # No watch saw what was put in it.
            with self._fallback.guard():
                await self._watches.watch_state(reading.repo.location)
            self._shared_refs.invalidate()
            pending.ref_table = True
        return pending.ref_table and await self._shared_refs.have_moved(self, reading.repo.git)

    async def _open(self, pending: Pending) -> OpenRepo | None:
        """Open the repo, and add to `pending` what new settings call for. None if there is none."""
        self._metrics.counts["git_reads"] += 1
        before = self._reading
        if before and not pending.place:
            repo = await self._reader.open(before.repo.location)
            if _is_same_repo(before, repo):
                if self._watches.has_new_folders and (pending.state or pending.markers):
                    with self._fallback.guard():
                        await self._watches.watch_state(repo.location)
                return repo
        found = await self._locate_and_open(afresh=pending.history)
        if found and not (before and _is_same_repo(before, found)):
            pending.everything()
            pending.history = True
        return found

    async def _locate_and_open(self, *, afresh: bool) -> OpenRepo | None:
        """An audit opens it `afresh`, to check what is otherwise taken as unchanged."""
        location = None
        try:
            location = await self._reader.locate(self.root)
        finally:
            with self._fallback.guard():
                await self._watches.watch_state(location)
        if location is None:
            return None
        self._shared_refs = self._shared_refs_at(location.common_dir)
        repo = await self._reader.open(location, afresh=afresh)
        with self._fallback.guard():
            await self._watches.watch_config(repo)
        return repo

    async def _read_files(self, repo: OpenRepo, pending: Pending) -> bool:
        """Bring the status up to date. Returns whether any change may be different now."""
        before = self._status
        if not self._with_files:
            self._status = None
            self._watches.unwatch_files()
            return False
        if before and not pending.all_files and not pending.paths:
            return False
        paths = before.pathspec(pending.paths) if before else set()
        if (
            before is None
            or pending.all_files
            or len(before.ignored) > MAX_IGNORED
            or not before.can_update(paths)
        ):
            pending.rules |= before is None
            status = await self._reader.read_status(repo)
            has_changes = bool(status.changes)
            pending.rules |= bool(before and not status.enters_the_same(before))
        else:
            status, has_changes = await update_status(repo, before, paths)
        self._status, self._status_read_at = status, trio.current_time()
        self._watches.use_status(status)
        return has_changes or before is None or before.changes != status.changes

    def _forget(self, fact: GitFact) -> None:
        """Drop what was read, and publish this fact in its place."""
        self._reading = self._status = self.state.fact = None
        self._watches.unwatch_files()
        if fact != self.fact:
            self.fact, self.edit_number = fact, next(_edit_numbers)
            self._publish(self)


def _is_same_repo(reading: Reading, repo: OpenRepo) -> bool:
    """Whether the place and the settings that a reading came from are still the same."""
    old, branch = reading.repo, reading.branch.name
    is_kept = old.config is repo.config
    same_settings = is_kept or old.config.affecting(branch) == repo.config.affecting(branch)
    return same_settings and old.location == repo.location
