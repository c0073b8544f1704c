"""Merges the pairs of a repo's work trees that may conflict, at a pace, and keeps the verdicts."""

import contextlib
import math
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Set
from functools import partial
from typing import NamedTuple, NoReturn

import attrs
import trio

from crook.actors.adapters.git.merge_bases import merge_bases
from crook.actors.adapters.git.pair_merge import PairTrial, Side
from crook.actors.adapters.git.runner import Git, GitRunner
from crook.actors.adapters.git.trial_merge import Conflicts
from crook.actors.adapters.git.uncommitted import is_as_stamped
from crook.actors.observers.git.clashes import trees
from crook.actors.observers.git.clashes.contest import Pair
from crook.actors.observers.git.clashes.kept_merger import KeptMerger
from crook.actors.observers.git.pacing import Throttle
from crook.actors.support.backoff import backoff
from crook.actors.support.memo import Memo
from crook.actors.support.threads import in_thread
from crook.bus import Flag

SHARE = 0.1  # Of the time, for one repo.
BURST = 10.0  # Seconds of merging that need no rest, as at start-up.
BATCH_TIME = 0.5
MAX_BATCH = 64
QUIET = 0.75  # A pair that was just merged is merged again once it has not changed for so long,
BUSY_GAP = 10.0  # or after so long if it never stops.
REMEMBERED = 2000


@attrs.frozen
class Question:
    """Whether two work trees, as they were seen, conflict."""

    first: Side
    second: Side
    bases: tuple[str, ...] | None  # The merge bases, if those are plain without git.
    contents: bytes  # A digest of all that the verdict depends on, but for the merge bases.

    @property
    def heads(self) -> tuple[str, str]:
        return self.first.head, self.second.head


class Answer(NamedTuple):
    question: Question
    verdict: Conflicts | str  # Or why there is none.
    at: float


class Referee:
    """A pair's last verdict stands until there is a new one, or until it shares no path."""

    def __init__(self, runner: GitRunner, on_answer: Callable[[], None]) -> None:
        self._runner = runner
        self._on_answer = on_answer
        self.questions: Mapping[Pair, Question] = {}
        self.answers: dict[Pair, Answer] = {}
        self._asked = Flag()
        self._throttle = Throttle(SHARE, BURST)
        self._merger = KeptMerger(runner)
        self._asked_at: dict[Pair, float] = {}
        self._bases = Memo[tuple[str, ...]](REMEMBERED)  # By the two heads.
        self._verdicts = Memo[Conflicts](REMEMBERED)

    def is_open(self, pair: Pair) -> bool:
        """Whether the pair's latest question has yet to be answered."""
        answer = self.answers.get(pair)
        return pair in self.questions and (not answer or answer.question != self.questions[pair])

    def ask(self, questions: Mapping[Pair, Question]) -> None:
        """Replace all the questions, and answer at once those that were answered before."""
        now = trio.current_time()
        self._asked_at = {
            pair: self._asked_at[pair] if question == self.questions.get(pair) else now
            for pair, question in questions.items()
        }
        self.questions = questions
        self.answers = {pair: self.answers[pair] for pair in self.answers.keys() & questions.keys()}
        for pair in filter(self.is_open, questions):
            question = questions[pair]
            bases = question.bases or self._bases.get(question.heads)
            if verdict := self._verdicts.get(_key(question, bases)):
                self.answers[pair] = Answer(question, verdict, now)
            else:
                self._asked.set()

    async def run(self) -> NoReturn:
        retries, retry_at = backoff(trees.FIRST_RETRY, trees.LAST_RETRY), math.inf
        async with contextlib.aclosing(self._merger):
            while True:
                due_times = map(self._due_at, filter(self.is_open, self.questions))
                with trio.move_on_at(min(retry_at, self._merger.expires_at, *due_times)):
                    await self._asked.wait()
                self._asked.clear()
                if (now := trio.current_time()) >= self._merger.expires_at:
                    await self._merger.aclose()
                due = [at for at in filter(self.is_open, self.questions) if self._due_at(at) <= now]
                is_retry = now >= retry_at
                await self._answer_all({*due, *(self._failed() if is_retry else ())})
                if not self._failed():
                    retries, retry_at = backoff(trees.FIRST_RETRY, trees.LAST_RETRY), math.inf
                elif is_retry or retry_at == math.inf:
                    retry_at = trio.current_time() + next(retries)

    def _due_at(self, pair: Pair) -> float:
        """When to merge an open pair. After a calm spell, that is at once."""
        answered_at = self.answers[pair].at if pair in self.answers else -math.inf
        return min(self._asked_at[pair] + QUIET, answered_at + BUSY_GAP)

    def _failed(self) -> list[Pair]:
        return [pair for pair, answer in self.answers.items() if isinstance(answer.verdict, str)]

    def _is_clashing(self, pair: Pair) -> bool:
        verdict = self.answers[pair].verdict if pair in self.answers else None
        return isinstance(verdict, Conflicts) and bool(verdict.certain)

    async def _answer_all(self, pairs: Set[Pair]) -> None:
        """A warning that may be stale comes first."""
        queue = deque(sorted(pairs, key=lambda pair: (not self._is_clashing(pair), pair)))
        started = trio.current_time()  # One time for all, so that they come due together again.
        while queue:
            await self._throttle.rest()
            with self._throttle.working():
                await self._answer_some(queue, started)
                await self._merger.close_if_spent()
            self._on_answer()
        if any(pair in pairs for pair in self._failed()):
            await self._merger.aclose()  # Its scratch repo may be what failed.

    async def _answer_some(self, queue: deque[Pair], at: float) -> None:
        """Get pairs ready for BATCH_TIME, and merge those together."""
        # With the questions of one moment, a busy tree is read once for the batch.
        questions, until = self.questions, trio.current_time() + BATCH_TIME
        ready: dict[Pair, PairTrial] = {}
        merger = None
        while queue and len(ready) < MAX_BATCH and trio.current_time() < until:
            if (question := questions.get(pair := queue.popleft())) is None:
                continue
            with self._failing_alone(pair, question, at):
                bases = question.bases or await self._find_bases(question)
                if known := self._verdicts.get(_key(question, bases)):
                    self._record(pair, question, known, at)
                else:
                    merger = await self._merger.get(like=question.first.head)
                    ready[pair] = await merger.prepare(question.first, question.second, bases)
        if merger is None:
            return
        outcomes = await merger.run_together(list(ready.values()))
        for place, (pair, trial) in enumerate(ready.items()):
            with self._failing_alone(pair, question := questions[pair], at):
                verdict = await merger.conflicts(trial, outcomes.get(place))
                if await _is_as_asked(question):
                    self._verdicts.put(_key(question, tuple(trial.bases)), verdict)
                self._record(pair, question, verdict, at)

    @contextlib.contextmanager
    def _failing_alone(self, pair: Pair, question: Question, at: float) -> Iterator[None]:
        """Make a failure in the block that pair's answer."""
        try:
            yield
        except Exception as error:
            self._record(pair, question, trees.reason_for(error, question.first.location.root), at)

    def _record(self, pair: Pair, question: Question, verdict: Conflicts | str, at: float) -> None:
        # `ask` may have answered a later question meanwhile.
        if self.is_open(pair) or self.questions.get(pair) == question:
            was_clashing = self._is_clashing(pair)
            self.answers[pair] = Answer(question, verdict, at)
            if self._is_clashing(pair) != was_clashing:
                self._on_answer()

    async def _find_bases(self, question: Question) -> tuple[str, ...]:
        location = question.first.location
        git = Git(self._runner, location.root, (f"--git-dir={location.git_dir}",))
        return await self._bases.recall(question.heads, partial(merge_bases, git, *question.heads))


async def _is_as_asked(question: Question) -> bool:
    """Whether a verdict is sure to be about the contents in question, and so may be kept."""
    for side in (question.first, question.second):
        check = partial(is_as_stamped, side.location.root, side.files)
        if side.files and not await in_thread(check, key=side.location.root):
            return False
    return True


def _key(question: Question, bases: tuple[str, ...] | None) -> Hashable:
    return question.contents, bases
