"""Merges the pairs of a repo's work trees that may conflict, at a pace, and keeps the verdicts."""

import contextlib
import math
from collections import deque
from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import NamedTuple, NoReturn

import attrs
import trio

from crook.actors.adapters.git.merge_bases import merge_bases
from crook.actors.adapters.git.pair_merge import PairMerger, Side
from crook.actors.adapters.git.runner import Git, GitRunner
from crook.actors.adapters.git.scratch_repo import scratch_repo
from crook.actors.adapters.git.trial_merge import Conflicts
from crook.actors.adapters.git.uncommitted import is_as_stamped
from crook.actors.observers.git.clashes import trees
from crook.actors.observers.git.clashes.contest import Pair
from crook.actors.observers.git.clashes.memo import Memo
from crook.actors.observers.git.pacing import Throttle
from crook.actors.support.backoff import backoff
from crook.actors.support.threads import in_thread
from crook.bus import Flag

SHARE = 0.1  # Of the time, for one repo.
BATCH_TIME = 0.5  # The merges within it share one scratch repo.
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


class Referee:
    """A pair's last verdict stands until there is a new one, or until it shares no path."""

    def __init__(self, runner: GitRunner, on_answer: Callable[[], None]) -> None:
        self._runner = runner
        self._on_answer = on_answer
        self.questions: Mapping[Pair, Question] = {}
        self.answers: dict[Pair, Answer] = {}
        self._asked = Flag()
        self._throttle = Throttle(SHARE)
        self._bases = Memo[tuple[str, ...]](REMEMBERED)  # By the two heads.
        self._verdicts = Memo[Conflicts](REMEMBERED)

    def is_open(self, pair: Pair) -> bool:
        """Whether the pair's latest question has yet to be answered."""
        answer = self.answers.get(pair)
        return pair in self.questions and (not answer or answer.question != self.questions[pair])

    def ask(self, questions: Mapping[Pair, Question]) -> None:
        """Replace all the questions, and answer at once those that were answered before."""
        self.questions = questions
        self.answers = {pair: self.answers[pair] for pair in self.answers.keys() & questions.keys()}
        for pair in filter(self.is_open, questions):
            question = questions[pair]
            bases = question.bases or self._bases.get(question.heads)
            if verdict := self._verdicts.get(_key(question, bases)):
                self.answers[pair] = Answer(question, verdict)
            else:
                self._asked.set()

    async def run(self) -> NoReturn:
        retries, retry_at = backoff(trees.FIRST_RETRY, trees.LAST_RETRY), math.inf
        while True:
            with trio.move_on_at(retry_at):
                await self._asked.wait()
            self._asked.clear()
            is_retry = trio.current_time() >= retry_at
            due = [*filter(self.is_open, self.questions), *(self._failed() if is_retry else ())]
            # A warning that may be stale comes first.
            queue = deque(sorted(dict.fromkeys(due), key=lambda pair: not self._is_clashing(pair)))
            while queue:
                await self._throttle.rest()
                with self._throttle.working():
                    await self._answer_some(queue)
                self._on_answer()
            if not self._failed():
                retries, retry_at = backoff(trees.FIRST_RETRY, trees.LAST_RETRY), math.inf
            elif is_retry or retry_at == math.inf:
                retry_at = trio.current_time() + next(retries)

    def _failed(self) -> list[Pair]:
        return [pair for pair, answer in self.answers.items() if isinstance(answer.verdict, str)]

    def _is_clashing(self, pair: Pair) -> bool:
        verdict = self.answers[pair].verdict if pair in self.answers else None
        return isinstance(verdict, Conflicts) and bool(verdict.certain)

    async def _answer_some(self, queue: deque[Pair]) -> None:
        """Answer pairs from the front of the queue, for BATCH_TIME."""
        until = trio.current_time() + BATCH_TIME
        async with contextlib.AsyncExitStack() as stack:
            merger: PairMerger | None = None
            while queue and trio.current_time() < until:
                if (question := self.questions.get(pair := queue.popleft())) is None:
                    continue
                verdict: Conflicts | str | None
                try:
                    bases = question.bases or await self._find_bases(question)
                    if (verdict := self._verdicts.get(_key(question, bases))) is None:
                        merger = merger or await self._open_merger(stack, question)
                        verdict = await self._merge(merger, question, bases)
                except Exception as error:
                    verdict = trees.reason_for(error, question.first.location.root)
                # `ask` may have answered a later question meanwhile.
                if self.is_open(pair) or self.questions.get(pair) == question:
                    was_clashing = self._is_clashing(pair)
                    self.answers[pair] = Answer(question, verdict)
                    if self._is_clashing(pair) != was_clashing:
                        self._on_answer()

    async def _open_merger(self, stack: contextlib.AsyncExitStack, about: Question) -> PairMerger:
        scratch = await stack.enter_async_context(scratch_repo(self._runner, about.first.head))
        return PairMerger(self._runner, scratch)

    async def _find_bases(self, question: Question) -> tuple[str, ...]:
        location = question.first.location
        git = Git(self._runner, location.root, (f"--git-dir={location.git_dir}",))
        return await self._bases.recall(question.heads, partial(merge_bases, git, *question.heads))

    async def _merge(
        self, merger: PairMerger, question: Question, bases: tuple[str, ...]
    ) -> Conflicts:
        """Merge, and remember the verdict if it is sure to be about the contents in question."""
        verdict = await merger.conflicts(question.first, question.second, bases)
        for side in (question.first, question.second):
            check = partial(is_as_stamped, side.location.root, side.files)
            if side.files and not await in_thread(check, key=side.location.root):
                return verdict
        self._verdicts.put(_key(question, bases), verdict)
        return verdict


def _key(question: Question, bases: tuple[str, ...] | None) -> Hashable:
    return question.contents, bases
