"""Makes a branch's fact, by holding the forge's reports against the local repo."""

import time
from collections.abc import Awaitable, Callable, Hashable
from typing import Any, Literal, TypeVar, cast

import attrs

from crook.actors.adapters.forge.seam import Remark, Report
from crook.actors.adapters.git.ancestry import is_ancestor, is_on_line_of, reached_at
from crook.actors.adapters.git.runner import Git
from crook.actors.observers.forge.branch import Branch
from crook.bus.facts.git import RemoteCopy, Repo
from crook.bus.facts.pulls import NoPull, Pull, PullFact, UnknownPull

MAX_REMEMBERED = 64

T = TypeVar("T")


class Judge:
    """One branch's judge. It remembers git's answers, so that a poll with no news starts no git."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._known: dict[Hashable, object] = {}
        self._first_seen = "", 0.0  # The head, and the Unix time.

    async def fact(self, branch: Branch) -> PullFact | None:
        """None while the forge has yet to answer. Raises GitError."""
        repo, copy, report, failure = branch.repo, branch.copy, branch.current, branch.failure
        if copy is None:
            return UnknownPull("the remote's URL names no repo on GitHub.")
        if not copy.may_exist:
            return NoPull()
        if report and not failure:
            return await self._placed(await self._with_feedback(report, copy), repo, copy)
        for old in () if report else branch.found or ():  # A failure does not undo a merge.
            if await self._is_own(old, repo, copy):
                pull = attrs.evolve(old.pull, has_local_head=repo.head in old.commits)
                return await self._placed(pull, repo, copy)
        if failure:
            return UnknownPull(str(failure))
        return None if branch.found is None else NoPull()

    async def _ask(self, question: Callable[..., Awaitable[T]], *names: str, epoch: str = "") -> T:
        """Ask git, once for each `epoch`."""
        key: tuple[Any, ...] = question, names, epoch
        if key not in self._known:
            if len(self._known) >= MAX_REMEMBERED:
                self._known.clear()
            self._known[key] = await question(self._git, *names)
        return cast(T, self._known[key])

    async def _follows(self, newer: str, older: str, copy: RemoteCopy) -> bool | None:
        """None if either is missing here, which the next fetch of the branch may change."""
        if not (newer and older):
            return None
        return await self._ask(is_ancestor, older, newer, epoch=copy.commit)

    async def _placed(self, pull: Pull, repo: Repo, copy: RemoteCopy) -> Pull:
        local = await self._standing(pull.head, repo.head, copy)
        return attrs.evolve(pull, local=local, local_head=repo.head)

    async def _standing(
        self, head: str, local: str, copy: RemoteCopy
    ) -> Literal["same", "ahead", "behind", "diverged"]:
        if local == head:
            return "same"
        if is_ahead := await self._follows(local, head, copy):
            return "ahead"
        # Of a head that was never fetched, all that is known is that it came after the last push.
        theirs = copy.commit if is_ahead is None else head
        return "diverged" if await self._follows(theirs, local, copy) is False else "behind"

    async def _is_own(self, finished: Report, repo: Repo, copy: RemoteCopy) -> bool:
        """Whether a merged or closed pull request was this branch's, or only had its name."""
        if copy.place.number or repo.head in finished.commits:
            return True
        for commit in {finished.pull.head, copy.commit} & finished.commits:
            if await self._has_gone_on_from(commit, repo, copy):
                return True
        return False

    async def _has_gone_on_from(self, commit: str, repo: Repo, copy: RemoteCopy) -> bool:
        if not await self._follows(repo.head, commit, copy):
            return False
        if not await self._follows(repo.default_commit, commit, copy):
            return True
        # It was merged whole, so every new branch has it too, but only by way of the base.
        is_on_branch = await self._ask(is_on_line_of, commit, repo.head)
        return is_on_branch and not await self._ask(is_on_line_of, commit, repo.default_commit)

    async def _with_feedback(self, report: Report, copy: RemoteCopy) -> Pull:
        """The pull request, with the remarks that were made since its head was pushed.

        GitHub keeps no time of a push, and a commit's date is not one. So a remark counts if it was
        made on the head, or after this machine knew of the head: it may come from a stale page.
        """
        head = report.pull.head
        if self._first_seen[0] != head:
            self._first_seen = head, time.time()
        known_at = self._first_seen[1]
        if copy.ref and any(one.commit != head for one in report.change_requests + report.threads):
            logged = await self._ask(reached_at, copy.ref, head, epoch=copy.commit)
            known_at = min(known_at, logged or known_at)
        since = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(known_at))

        def recent(remarks: tuple[Remark, ...]) -> list[Remark]:
            return [one for one in remarks if one.commit == head or one.at > since]

        reviews, threads = recent(report.change_requests), recent(report.threads)
        return attrs.evolve(
            report.pull,
            changes_requested_by=tuple(review.author for review in reviews),
            review_ids=tuple(review.id for review in reviews),
            open_threads=len(threads),
            open_thread_ids=tuple(thread.id for thread in threads),
            feedback_at=max((one.at for one in (*reviews, *threads)), default=""),
        )
