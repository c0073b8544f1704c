"""Tasks: starts new tasks, and sees them through whether or not a phone is still there."""

import contextlib
import re
import secrets
from collections.abc import Awaitable, Callable, Iterator
from typing import NoReturn

import structlog
import trio

from crook.actors.adapters.git.reader import printable
from crook.actors.adapters.git.runner import GitError
from crook.actors.adapters.herdr.client import HerdrError
from crook.actors.services.control.agents import Launch, check_launch
from crook.actors.services.tasks.attempt import DOING, Attempt, Tools, pane_of
from crook.actors.services.tasks.planning import TaskPlan, TaskRepos
from crook.actors.services.tasks.setup_step import SetupFiles
from crook.actors.services.tasks.task import (
    OPTIONAL_STEPS,
    STEPS,
    NothingMade,
    Step,
    StepFailed,
    StepResult,
    Task,
)
from crook.actors.support.errors import Busy, Conflict, Invalid, UnknownPane
from crook.actors.support.shapes import evolve, shape
from crook.actors.support.tasks import wait_for_any
from crook.bus import Subscription

MAX_UNFINISHED = 20
MAX_DONE = 10  # Kept so that a phone which slept learns where its task went.
ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
FORESEEN = (StepFailed, Conflict, Invalid, Busy, UnknownPane, HerdrError, GitError, OSError)
INTERRUPTED: dict[Step, str] = {
    "tree": "crook stopped while the work tree was being made. Trying again makes no second one.",
    "files": "crook stopped while it was copying ignored files.",
    "setup": "crook stopped during the set-up. If that has gone on, trying again takes it up.",
    "agent": "crook stopped before it saw the agent take the prompt. Look at the pane first.",
}
SKIPPED: dict[Step, str] = {
    "files": "Went on without the rest of the ignored files.",
    "setup": "Went on without finishing the set-up.",
}

log = structlog.get_logger()


@shape
class TaskRequest:
    """A task to start. `repo`, `branch` and `session` are as for its plan.

    `setup` is the command that the person was shown, and any other is a 409. An `id` of your own,
    of letters, digits, - and _, makes a repeat give the same task, even after crook restarts.
    """

    repo: str
    prompt: str
    kind: str
    branch: str = ""
    session: str = ""
    setup: str | None = None
    id: str = ""


class Tasks:
    """An actor whose nursery holds the attempts. Its methods raise what Planner's do."""

    def __init__(self, tools: Tools, on_failure: Callable[[Task], Awaitable[None]]) -> None:
        """`on_failure` is not called for a task that was cancelled."""
        self._tools = tools
        self._on_failure = on_failure
        self._store = tools.store
        self._attempts: dict[str, Attempt] = {}
        self._nursery: trio.Nursery | None = None
        self._mark_interrupted()

    async def run(self) -> NoReturn:
        try:
            async with trio.open_nursery() as self._nursery:
                await trio.sleep_forever()
        finally:
            self._nursery = None
            self._mark_interrupted()
        raise AssertionError("unreachable")

    def _mark_interrupted(self) -> None:
        """Nothing resumes by itself: hours later, the person may no longer expect an agent."""
        for task in list(self._store.tasks.values()):
            if task.state in ("running", "waiting"):
                task = evolve(task, state="failed", detail=INTERRUPTED[task.step])
            if task.state == "failed":  # The user may have corrected the command.
                self._store.show(evolve(task, setup=self._tools.planner.setups.get(task.repo, "")))

    def all(self) -> list[Task]:
        """The tasks, oldest first."""
        return [self._with_pane(task) for task in self._store.tasks.values()]

    @contextlib.contextmanager
    def following(self) -> Iterator[Callable[[], Awaitable[None]]]:
        """Give a function that returns when `all` may have changed since it last returned."""
        changed = self._store.changed

        async def wait() -> None:
            nonlocal changed
            await wait_for_any(changed.wait, *([panes.next] if self._store.tasks else []))
            changed = self._store.changed

        with Subscription(self._tools.panes.bus.panes) as panes:
            yield wait

    async def repos(self) -> TaskRepos:
        return await self._tools.planner.repos()

    async def plan(self, repo: str, prompt: str, branch: str, session: str) -> TaskPlan:
        survey = await self._tools.planner.survey(repo, branch.strip(), session)
        return survey.plan(prompt, self._store.tasks.values())

    async def start(self, request: TaskRequest) -> Task:
        """Check all that can be checked, keep the task, and begin it."""
        if request.id and not ID.fullmatch(request.id):
            raise Invalid("id is up to 64 letters, digits, - and _.")
        if not request.prompt.strip():
            raise Invalid("A task needs a prompt.")
        if repeated := self._repeated(request):
            return repeated
        tools = self._tools
        survey = await tools.planner.survey(request.repo, request.branch.strip(), request.session)
        client = await tools.panes.herdr.client(survey.session)
        await check_launch(client, Launch(kind=request.kind, prompt=request.prompt))
        await self._forget_oldest_done()

        # No await until it is kept, so that two tasks cannot take one name.
        if repeated := self._repeated(request):
            return repeated
        plan = survey.plan(request.prompt, self._store.tasks.values())
        if plan.problem:
            raise Conflict(plan.problem)
        _check_shown(request.setup, plan.setup)
        if sum(task.state != "done" for task in self._store.tasks.values()) >= MAX_UNFINISHED:
            raise Busy(f"{MAX_UNFINISHED} tasks are unfinished. Dismiss some first.")
        task = Task(
            id=request.id or secrets.token_hex(8),
            repo=survey.repo.path,
            name=survey.repo.name,
            prompt=request.prompt,
            kind=request.kind,
            branch=plan.branch,
            base=plan.base,
            base_branch=printable(survey.start.branch),
            base_commit=survey.start.commit,
            folder=plan.folder,
            setup=plan.setup,
            session=plan.session,
            detail=DOING["tree"],
        )
        with trio.CancelScope(shield=True):
            await self._store.add(task)
            self._begin(task)
        return task

    def retry(self, task_id: str, step: Step, *, skip: bool, setup: str | None) -> Task:
        """Go on with a task that failed at this step: by doing that again, or without it."""
        task = self._task(task_id)
        if task.state != "failed" or task.step != step:
            raise Conflict("This task has moved on meanwhile.")
        _check_shown(setup, task.setup)
        if skip:
            if step not in OPTIONAL_STEPS:
                raise Invalid("Only the files and the set-up can be skipped.")
            result = StepResult(step=step, text=SKIPPED[step], is_partial=True)
            task = evolve(task, step=STEPS[STEPS.index(step) + 1], results=(*task.results, result))
        self._begin(task)
        return self._task(task_id)

    async def cancel(self, task_id: str) -> Task:
        """Stop a task at the step that it has reached. What it has made stays."""
        if attempt := self._attempts.get(task_id):
            attempt.scope.cancel()
            await attempt.ended.wait()
        return self._task(task_id)

    async def dismiss(self, task_id: str) -> None:
        """Forget a task that is not under way, and its prompt. What it has made stays."""
        task = self._store.tasks.get(task_id)
        if task and task.state in ("running", "waiting"):
            raise Conflict("This task is under way. Cancel it first.")
        if task:
            await self._store.remove(task_id)
            with contextlib.suppress(OSError):
                await SetupFiles(self._tools.scripts, task_id).remove()

    def _task(self, task_id: str) -> Task:
        if (task := self._store.tasks.get(task_id)) is None:
            raise UnknownPane("There is no such task. It may have been dismissed.")
        return self._with_pane(task)

    def _with_pane(self, task: Task) -> Task:
        pane = pane_of(self._tools.panes.bus, task)
        return evolve(task, pane_id=pane.id) if pane else task

    def _repeated(self, request: TaskRequest) -> Task | None:
        if request.id not in self._store.tasks:
            return None
        if (task := self._task(request.id)).prompt != request.prompt:
            raise Conflict("This task has been started already, with another prompt.")
        return task

    async def _forget_oldest_done(self) -> None:
        done = [task.id for task in self._store.tasks.values() if task.state == "done"]
        for task_id in done[:-MAX_DONE]:
            await self.dismiss(task_id)

    def _begin(self, task: Task) -> None:
        if self._nursery is None:
            self._store.show(evolve(task, state="failed", detail=INTERRUPTED[task.step]))
            return
        task = evolve(task, state="running", detail=DOING[task.step], output="", made_nothing=False)
        self._store.show(task)
        attempt = self._attempts[task.id] = Attempt(self._tools, task.id)
        self._nursery.start_soon(self._see_through, attempt)

    async def _see_through(self, attempt: Attempt) -> None:
        try:
            failure = await _failure_of(attempt)
        finally:
            del self._attempts[attempt.task.id]
            attempt.ended.set()
        ended = evolve(
            attempt.task,
            state="failed" if failure else "done",
            detail=str(failure or ""),
            made_nothing=isinstance(failure, NothingMade),
        )
        await self._store.save(ended)
        if failure and not attempt.scope.cancel_called:
            await self._on_failure(ended)


def _check_shown(shown: str | None, setup: str) -> None:
    if shown not in (None, setup):
        raise Conflict("The set-up command has changed since it was shown. Look again.")


async def _failure_of(attempt: Attempt) -> Exception | None:
    """Run an attempt, and return why it did not finish."""
    try:
        with attempt.scope:
            await attempt.run()
            return None
        return StepFailed(f"Cancelled. {await attempt.wind_up()}")
    except FORESEEN as error:
        return error
    except Exception:
        log.exception("a task crashed")
        return StepFailed("crook failed at this step. Its log says why.")
