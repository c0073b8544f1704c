"""BaseConflictObserver: publishes how each agent's branch would merge with its base."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple, NoReturn

import attrs
import trio

from crook.actors.adapters.git.location import Location
from crook.actors.adapters.git.merge_bases import merge_bases
from crook.actors.adapters.git.pull_base import remote_for
from crook.actors.adapters.git.reader import printable
from crook.actors.adapters.git.refs import REMOTES, read_refs
from crook.actors.adapters.git.repo import open_repo
from crook.actors.adapters.git.runner import Git, GitRunner
from crook.actors.adapters.git.scratch_repo import scratch_repo
from crook.actors.adapters.git.slots import AFTER_FRAME, rank_as_background
from crook.actors.adapters.git.trial_merge import Conflicts, TrialMerger
from crook.actors.observers.git.clashes import trees
from crook.actors.observers.git.clashes.patience import Patience
from crook.actors.observers.git.clashes.trees import AgentTree
from crook.actors.observers.git.pacing import Throttle
from crook.actors.support.backoff import backoff
from crook.actors.support.memo import Memo
from crook.actors.support.tasks import KeyedTasks
from crook.bus import Bus, Flag, Writer
from crook.bus.facts.clashes import NOT_YET, BaseMerge, is_merged

SHARE = 0.05  # Of the time, for one work tree.
MIN_GAP = 0.25
REMEMBERED = 8


class PullBase(NamedTuple):
    """The branch that an open pull request asks to go into."""

    host: str
    repo: str
    name: str
    fetch_number: int  # GitObserver does not follow this ref, so any fetch calls for a look.


@attrs.frozen(kw_only=True)
class Question:
    """All that a branch's merge depends on."""

    location: Location
    settings: int
    head: str
    default: BaseMerge  # With no files.
    default_commit: str
    has_diverged: bool  # From the default branch.
    pull_base: PullBase | None


def question_for(tree: AgentTree) -> Question | BaseMerge:
    """What to ask git, or the answer if that is plain without it."""
    repo, pull = tree.repo, tree.pull
    if not repo.branch or not repo.head or repo.is_trunk or is_merged(repo, pull):
        return BaseMerge(branch=repo.branch)
    ref, name = repo.default_ref, repo.default_branch
    remote = ref.removeprefix(REMOTES).removesuffix(f"/{name}") if ref.startswith(REMOTES) else ""
    default = BaseMerge(branch=repo.branch, base=name, remote=remote, ref=ref)
    pull_base = None
    if pull and pull.state == "open":
        pull_base = PullBase(pull.host, pull.repo, pull.base, tree.state.fetch_number)
    elif not (repo.ahead and repo.behind):
        return default
    return Question(
        location=tree.location,
        settings=tree.state.settings,
        head=repo.head,
        default=default,
        default_commit=repo.default_commit,
        has_diverged=bool(repo.ahead and repo.behind),
        pull_base=pull_base,
    )


class BaseConflictObserver:
    """Keeps one BaseCheck for each work tree whose branch needs git's answer."""

    def __init__(
        self, bus: Bus, merges: Writer[str, BaseMerge], runner: GitRunner, *, is_on: bool = True
    ) -> None:
        self._bus = bus
        self._merges = merges
        self._runner = runner
        self._is_on = is_on

    async def run(self) -> NoReturn:
        checks: dict[str, BaseCheck] = {}
        patience = Patience()
        async with trio.open_nursery() as nursery:
            tasks = KeyedTasks[str](nursery)
            with trees.agent_directories(self._bus, self._question_at) as directories:
                while True:
                    checks = self._follow(directories, checks, tasks)
                    self._stop_waiting(checks, patience)
                    with trio.move_on_at(patience.deadline):
                        await directories.changed()
        raise AssertionError("unreachable")

    def _question_at(self, directory: str) -> tuple[str, Question | BaseMerge] | None:
        """A directory's work tree, and what is to be known of that."""
        if (tree := trees.tree_at(self._bus, directory)) is None:
            return None
        repo = tree.repo
        return repo.root, question_for(tree) if self._is_on else BaseMerge(branch=repo.branch)

    def _stop_waiting(self, checks: dict[str, "BaseCheck"], patience: Patience) -> None:
        """Say "not yet" for each branch whose first merge is slow."""
        waiting = [
            root
            for root, check in checks.items()
            if not (last := self._bus.base_merges.get(root))
            or last.branch != check.question.default.branch
        ]
        for root in patience.overdue(waiting):
            self._merges.put(root, attrs.evolve(checks[root].question.default, unknown=NOT_YET))

    def _follow(
        self, directories: Iterable[str], before: dict[str, "BaseCheck"], tasks: KeyedTasks[str]
    ) -> dict[str, "BaseCheck"]:
        """Publish what is plain, and hand the rest to the checks. Returns those now in use."""
        by_root = dict(filter(None, map(self._question_at, directories)))
        self._merges.retain(by_root)
        checks = {}
        for root, question in by_root.items():
            if isinstance(question, BaseMerge):
                self._merges.put(root, question)
                continue
            check, last = before.get(root), self._bus.base_merges.get(root)
            if last and not last.files and (check is None or check.question != question):
                self._merges.put(root, attrs.evolve(last, unknown=NOT_YET))
            if check is None:
                check = BaseCheck(question, self._runner, partial(self._merges.put, root))
                tasks.start(root, check.run)
            check.ask(question)
            checks[root] = check
        tasks.retain(checks)
        return checks


class BaseCheck:
    """Answers the latest question about one work tree. A warning stands meanwhile."""

    def __init__(
        self, question: Question, runner: GitRunner, publish: Callable[[BaseMerge], None]
    ) -> None:
        self.question = question
        self._runner = runner
        self._publish = publish
        self._asked = Flag()
        self._remotes = Memo[str](1)
        self._verdicts = Memo[Conflicts](REMEMBERED)

    def ask(self, question: Question) -> None:
        if question != self.question:
            self.question = question
            self._asked.set()

    async def run(self) -> NoReturn:
        throttle, retries = Throttle(SHARE), backoff(trees.FIRST_RETRY, trees.LAST_RETRY)
        rank_as_background()
        while True:
            await trio.sleep(AFTER_FRAME)
            self._asked.clear()
            question, retry_in = self.question, math.inf
            merge = question.default
            try:
                with throttle.working():
                    merge, commit = await self._find_base(question)
                    merge = await self._merge(question, merge, commit)
                retries = backoff(trees.FIRST_RETRY, trees.LAST_RETRY)
            except Exception as error:
                merge = attrs.evolve(merge, unknown=trees.reason_for(error, question.location.root))
                retry_in = next(retries)
            await trio.lowlevel.checkpoint_if_cancelled()  # A plain answer may have replaced it.
            self._publish(merge)
            await trio.sleep(MIN_GAP)
            with trio.move_on_after(retry_in):
                await self._asked.wait()
            await throttle.rest()

    async def _find_base(self, question: Question) -> tuple[BaseMerge, str]:
        """The base, with its commit if that needs a trial merge."""
        default, wanted = question.default, question.pull_base
        if wanted is None:
            return default, question.default_commit

        async def find_remote() -> str:
            config = (await open_repo(self._runner, question.location)).config
            return remote_for(config, wanted.host, wanted.repo, preferred=default.remote)

        remote = await self._remotes.recall(
            (question.settings, wanted.host, wanted.repo, default.remote), find_remote
        )
        # With no remote of that name, the repo was renamed or is the parent of our only remote.
        ref = f"{REMOTES}{remote or default.remote}/{wanted.name}"
        unknown = ""
        if ref == default.ref:
            commit = question.default_commit if question.has_diverged else ""
        else:
            place = (f"--git-dir={question.location.git_dir}",)
            found = await read_refs(Git(self._runner, question.location.root, place), [ref])
            commit = found[ref].commit if ref in found else ""
            unknown = "" if commit else f"this repo has not fetched {wanted.name}."
        merge = BaseMerge(
            branch=default.branch,
            base=wanted.name,
            remote=printable(remote) or f"https://{wanted.host}/{wanted.repo}.git",
            ref=printable(ref) if remote else "",
            unknown=unknown,
        )
        return merge, commit

    async def _merge(self, question: Question, merge: BaseMerge, commit: str) -> BaseMerge:
        if not commit:
            return merge
        key = (question.head, commit, question.settings)
        found = await self._verdicts.recall(key, partial(self._try, question, commit))
        unknown = trees.undecided(found.undecided)
        return attrs.evolve(merge, files=trees.shown(found.certain), unknown=unknown)

    async def _try(self, question: Question, commit: str) -> Conflicts:
        repo, head = await open_repo(self._runner, question.location), question.head
        bases = await merge_bases(repo.git, head, commit)
        if head in bases or commit in bases:
            return Conflicts()
        async with scratch_repo(self._runner, like=head) as scratch:
            return (await TrialMerger(scratch).merge(repo, bases, head, commit)).conflicts
