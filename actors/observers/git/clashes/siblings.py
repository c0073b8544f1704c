"""Compares the work trees of one repo that have agents."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Mapping, Set
from typing import NoReturn

import trio

from crook.actors.adapters.git.pair_merge import Side
from crook.actors.adapters.git.runner import Git, GitError, GitRunner
from crook.actors.adapters.git.slots import AFTER_FRAME, rank_as_background
from crook.actors.adapters.git.uncommitted import Stamp
from crook.actors.observers.git.clashes import trees
from crook.actors.observers.git.clashes.contest import Pair, Work, contests
from crook.actors.observers.git.clashes.patience import PATIENCE
from crook.actors.observers.git.clashes.referee import Question, Referee
from crook.actors.observers.git.clashes.trees import AgentTree
from crook.actors.observers.git.clashes.work_reader import WorkReader
from crook.actors.observers.git.pacing import Throttle
from crook.actors.support.backoff import backoff
from crook.actors.support.memo import Memo
from crook.actors.support.tasks import KeyedTasks
from crook.bus import Flag, Writer
from crook.bus.facts.clashes import NOT_YET, Clash, Overlaps

SHARE = 0.05  # Of the time, for finding the pairs. The referee has its own for merging them.
MIN_GAP = 0.25

Members = Mapping[str, AgentTree | str]  # By root. Or why that tree cannot be seen at present.


class Siblings:
    """Finds the pairs that share a path, has the referee merge those, and publishes for each."""

    def __init__(self, runner: GitRunner, overlaps: Writer[str, Overlaps]) -> None:
        self._runner = runner
        self._overlaps = overlaps
        self._members: Members = {}
        self._changed = Flag()
        self._referee = Referee(runner, self._publish)
        self._readers: dict[str, WorkReader] = {}
        self._works: dict[str, Work] = {}
        self._contests: Mapping[Pair, Mapping[str, frozenset[str]]] = {}
        self._obstacles: dict[str, str] = {}  # Why a tree's work could not be read, by root.
        self._compared: Set[str] = frozenset()  # The roots that the questions cover.
        self._is_behind = False  # The trees have changed, and reading them is slow.
        self._common_ancestor = Memo[str](1)

    def follow(self, members: Members) -> None:
        """Take the trees as they are now. A warning about one that has left goes at once."""
        if members != self._members:
            before, self._members = self._members, members
            self._changed.set()
            if _names(members) != _names(before):
                self._publish()

    async def run(self) -> NoReturn:
        throttle, retries = Throttle(SHARE), backoff(trees.FIRST_RETRY, trees.LAST_RETRY)
        rank_as_background()
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._referee.run)
            tasks = KeyedTasks[str](nursery)
            while True:
                await trio.sleep(AFTER_FRAME)
                self._changed.clear()
                tasks.start("doubt", self._doubt_if_slow)
                with throttle.working():
                    await self._ask(self._members)
                tasks.cancel("doubt")
                self._is_behind = False
                await trio.lowlevel.checkpoint_if_cancelled()
                self._publish()
                if not self._obstacles:
                    retries = backoff(trees.FIRST_RETRY, trees.LAST_RETRY)
                await trio.sleep(MIN_GAP)
                with trio.move_on_after(next(retries) if self._obstacles else math.inf):
                    await self._changed.wait()
                await throttle.rest()
        raise AssertionError("unreachable")

    async def _doubt_if_slow(self) -> None:
        """Stop calling trees clean on the strength of what they held before."""
        await trio.sleep(PATIENCE)
        if self._compared:
            self._is_behind = True
            self._publish()

    async def _ask(self, members: Members) -> None:
        """Read each tree's work, and put a question for each pair that shares a path."""
        seen = {root: tree for root, tree in members.items() if isinstance(tree, AgentTree)}
        self._readers = {root: self._readers.get(root) or WorkReader(self._runner) for root in seen}
        works, obstacles = {}, {}
        for root, tree in seen.items():
            try:
                works[root] = await self._readers[root].read(tree, await self._base_of(tree, seen))
            except Exception as error:
                obstacles[root] = trees.reason_for(error, root)
        if works != self._works:
            self._works, self._contests = works, await trio.to_thread.run_sync(contests, works)

        wanted = defaultdict[str, set[str]](set)
        for files in self._contests.values():
            for root, paths in files.items():
                wanted[root] |= paths & works[root].uncommitted.keys()
        stamps = {}
        for root, uncommitted in wanted.items():
            try:
                stamps[root] = await self._readers[root].stamps(seen[root], uncommitted)
            except OSError as error:
                obstacles[root] = trees.reason_for(error, root)
        questions = await trio.to_thread.run_sync(_questions, seen, works, self._contests, stamps)
        self._obstacles, self._compared = obstacles, seen.keys()
        self._referee.ask(questions)

    async def _base_of(self, tree: AgentTree, all_trees: Mapping[str, AgentTree]) -> str:
        """The commit past which a tree's work is its own. Failing a base, one that all share."""
        if tree.repo.default_commit or not tree.repo.head:
            return tree.repo.default_commit
        heads = tuple(sorted({one.repo.head for one in all_trees.values()} - {""}))
        git = Git(self._runner, tree.state.root, (f"--git-dir={tree.state.git_dir}",))
        shared = await self._common_ancestor.recall(
            heads, lambda: git.line("merge-base", "--octopus", *heads)
        )
        if not shared:
            raise GitError("it has no base, and no commit in common with the others.")
        return shared

    def _publish(self) -> None:
        members, referee = self._members, self._referee
        names, pairs = _names(members), defaultdict[str, list[Pair]](list)
        for pair in sorted(referee.questions):
            if all(isinstance(members.get(root), AgentTree) for root in pair):
                for root in pair:
                    pairs[root].append(pair)
        obstacles = {root: self._obstacle(root) for root in members}
        hidden = [
            f"{names[at] or at} cannot be compared: {why}" for at, why in obstacles.items() if why
        ]
        for root in members:
            is_expected_soon = root not in self._compared or any(map(referee.is_open, pairs[root]))
            if is_expected_soon and self._overlaps.table.get(root) is None:
                continue
            clashes, doubts = self._verdicts_on(root, pairs[root], names)
            doubts += [NOT_YET] if self._is_behind else []
            own = obstacles[root] and f"this work tree cannot be compared: {obstacles[root]}"
            unknown = next(filter(None, (own, *hidden, *doubts)), "")
            fact = Overlaps(others=len(members) - 1, clashes=tuple(clashes), unknown=unknown)
            self._overlaps.put(root, fact)

    def _obstacle(self, root: str) -> str:
        if isinstance(member := self._members[root], str):
            return member
        return self._obstacles.get(root, "") if root in self._compared else trees.UNREAD

    def _verdicts_on(
        self, root: str, pairs: list[Pair], names: Mapping[str, str]
    ) -> tuple[list[Clash], list[str]]:
        """A tree's clashes, and a sentence for each pair that may have more."""
        clashes, doubts = [], []
        for pair in pairs:
            other = pair[pair[0] == root]
            answer = self._referee.answers.get(pair)
            doubt = NOT_YET if self._referee.is_open(pair) else ""
            if answer and isinstance(answer.verdict, str):
                doubt = answer.verdict
            elif answer and not isinstance(verdict := answer.verdict, str):
                doubt = doubt or trees.undecided(verdict.undecided)
                if files := trees.shown(verdict.certain):
                    clashes.append(Clash(root=other, branch=names[other], files=files))
            if doubt:
                doubts.append(f"it may clash with {names[other] or other}: {doubt}")
        return clashes, doubts


def _names(members: Members) -> dict[str, str]:
    """Each tree's branch, where it has one that is known."""
    return {
        root: "" if isinstance(tree, str) else tree.repo.branch or tree.repo.paused_branch
        for root, tree in members.items()
    }


def _questions(
    seen: Mapping[str, AgentTree],
    works: Mapping[str, Work],
    contested: Mapping[Pair, Mapping[str, frozenset[str]]],
    stamps: Mapping[str, Mapping[str, Stamp | None]],
) -> dict[Pair, Question]:
    """A question for each contested pair whose files could be stamped."""
    questions = {}
    for pair, files in contested.items():
        if not stamps.keys() >= set(pair):
            continue
        sides, digest = [], hashlib.sha256()
        for root in pair:
            tree, work = seen[root], works[root]
            own = {path: stamps[root][path] for path in files[root] & work.uncommitted.keys()}
            contents = {path: work.committed.files.get(path) for path in sorted(files[root])}
            contents |= {path: stamp and stamp.content for path, stamp in own.items()}
            forks, settings, head = work.committed.forks, tree.state.settings, tree.repo.head
            digest.update(ascii((root, forks, settings, contents)).encode())
            sides.append(
                Side(
                    location=tree.location,
                    settings=settings,
                    head=head,
                    forks=forks,
                    files=own,
                    differences=work.committed.differences,
                )
            )
        bases = works[pair[0]].committed.bases_with(works[pair[1]].committed)
        questions[pair] = Question(sides[0], sides[1], bases, digest.digest())
    return questions
