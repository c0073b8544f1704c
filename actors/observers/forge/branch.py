"""All that is known of one followed branch, and what each piece of news changes. No I/O."""

import math

import attrs

from crook.actors.adapters.forge.errors import (
    ForgeError,
    Limited,
    TooSlow,
    UnknownHost,
    Unreachable,
)
from crook.actors.adapters.forge.seam import Ask, Found, Report
from crook.actors.observers.forge.pacing import Pace, Schedule, Urgency
from crook.bus.facts.git import RemoteCopy, Repo


class Branch:
    """It is told of the repo and of the forge's answers, and keeps its own schedule."""

    def __init__(self, repo: Repo, pace: Pace, now: float) -> None:
        self._pace = pace
        self.repo = repo
        self._start_over(repo.remote_copy, now)

    def _start_over(self, copy: RemoteCopy | None, now: float) -> None:
        self.copy = copy
        self.host = ""  # What the copy's host stands for. Empty until that is known.
        self.schedule = Schedule(self._pace)
        self.found: Found | None = None  # None until the forge has answered.
        self.failure: ForgeError | None = None  # Of the last look, unless that may be a blip.
        self._failing_since = math.inf
        self.waiting_since = now  # For the first answer.
        self._answered_at = -math.inf  # When the look that gave `found` began.
        self._head_since = -math.inf  # When the head was seen to change, or the pull to appear.
        self._superseded: set[str] = set()  # Heads that a push has replaced, unknown to the forge.
        if self.ask:
            self.schedule.want(Urgency.PUSHED, now)

    @property
    def ask(self) -> Ask | None:
        """What to ask the forge. None for a branch that cannot have a pull request."""
        if not (self.copy and self.copy.may_exist):
            return None
        return Ask(self.copy.place, self._open.pull.id if self._open else "")

    @property
    def _open(self) -> Report | None:
        return next((one for one in self.found or () if one.pull.state == "open"), None)

    @property
    def current(self) -> Report | None:
        """The open pull request, less what the forge says too late or too soon after a push."""
        if (report := self._open) is None or self.copy is None:
            return None
        pull = report.pull
        if pull.head in self._superseded and self.copy.commit:
            pushed = attrs.evolve(
                pull, head=self.copy.commit, checks="pending", failed_checks=(), merge="unknown"
            )
            return Report(pull=pushed, work=frozenset({"computing"}))
        # Checks take a moment to appear, and until then nothing stands in the way of a merge.
        is_young = self._answered_at < self._head_since + self._pace.running
        if is_young and (pull.checks, pull.merge) == ("none", "ready"):
            unsure = attrs.evolve(pull, merge="unknown")
            return attrs.evolve(report, pull=unsure, work=report.work | {"computing"})
        return report

    def may_join(self, now: float) -> bool:
        """Whether to add it to another branch's look, which costs nothing."""
        is_near = min(self.schedule.due.values(), default=math.inf) <= now + self._pace.open
        return is_near and not isinstance(self.failure, TooSlow)

    def see(self, repo: Repo, now: float) -> None:
        """Take in the repo's new fact."""
        before, self.repo = self.repo, repo
        old, new = self.copy, repo.remote_copy
        if old and new and _was_deleted(old, new):
            new = attrs.evolve(old, ref="", commit="")
        if not (old and new and old.may_exist and old.place == new.place):
            if new != old:
                self._start_over(new, now)
                self._head_since = now
            return
        self.copy = new
        head = self._open.pull.head if self._open else ""
        if new.commit != old.commit:
            self._superseded = {old.commit, head, *self._superseded} - {new.commit, ""}
            if not new.commit or new.commit != head:  # Otherwise a fetch has only caught up.
                self._head_since = now
                self.schedule.want(Urgency.PUSHED, now)
        if head and repo.default_commit != before.default_commit:
            self.prompt(now, self._pace.pane_floor)

    def prompt(self, now: float, floor: float = 0.0) -> None:
        """Something suggests a look, unless one began less than `floor` ago."""
        if self.ask:
            self.schedule.want(Urgency.PROMPTED, now, floor)

    def resume(self, now: float) -> None:
        """It is followed again after a pause, as for a rebase. An old answer is no answer."""
        if now - self._answered_at > self._pace.slowest:
            self._start_over(self.copy, now)

    def take(self, outcome: Found | ForgeError, now: float) -> None:
        """Take in the outcome of the look that began last, and plan the next."""
        if isinstance(outcome, ForgeError):
            self._failing_since = min(self._failing_since, now)
            if not self._may_be_blip(outcome, now):
                self.failure = outcome
            if not isinstance(outcome, UnknownHost):
                self.schedule.failed(now, outcome.wait if isinstance(outcome, Limited) else None)
            return
        self._failing_since = math.inf
        was_answered, before = self.found is not None, self._open
        self.found, self.failure, self._answered_at = outcome, None, self.schedule.asked_at
        head = self._open.pull.head if self._open else ""
        # Past this the forge is right: someone has put the old commit back.
        if head not in self._superseded or self._answered_at > self._head_since + self._pace.open:
            self._superseded = set()
        if was_answered and head != (before.pull.head if before else ""):
            self._head_since = now
        if report := self.current:
            self.schedule.answered(now, self._pace.open, report.pull.head, report.work)
            return
        pushed = self.copy.commit if self.copy else ""
        is_over = any(not pushed or pushed in one.commits for one in outcome)
        wait = None if is_over else self._pace.without_pull(now - self._head_since)
        self.schedule.answered(now, wait, "", frozenset())

    def _may_be_blip(self, error: ForgeError, now: float) -> bool:
        """The last answer stands until a retry fails too, or the row would flash Create PR."""
        is_new = self.failure is None and now < self._failing_since + self._pace.first_retry
        return is_new and self.found is not None and isinstance(error, Unreachable)


def _was_deleted(old: RemoteCopy, new: RemoteCopy) -> bool:
    """Whether the repo has lost all trace of the copy, as when it is pruned after its merge."""
    return old.may_exist and not new.may_exist and old.place.repo == new.place.repo
