"""One try at a task, from the step that it has reached until it is done or a step fails."""

from pathlib import Path

import attrs
import trio

from crook.actors.adapters.git.reader import GitReader
from crook.actors.adapters.herdr import ids
from crook.actors.adapters.herdr.client import part
from crook.actors.adapters.herdr.snapshot import text
from crook.actors.adapters.herdr.worktrees import list_trees
from crook.actors.services.control.agents import Launch
from crook.actors.services.control.launching import CLEAR_LINE
from crook.actors.services.control.layout import reaches_prompt
from crook.actors.services.control.lifecycle import Lifecycle
from crook.actors.services.control.panes import PaneHandle, Panes
from crook.actors.services.control.prompting import Delivery
from crook.actors.services.control.waiting import WITHDRAWN, WaitingPrompts
from crook.actors.services.tasks.files_step import copy_included
from crook.actors.services.tasks.planning import Planner
from crook.actors.services.tasks.setup_step import Setup, SetupFiles
from crook.actors.services.tasks.store import TaskStore
from crook.actors.services.tasks.task import STEPS, Step, StepFailed, StepResult, Task
from crook.actors.services.tasks.tree_step import MAY_FINISH, TaskTree
from crook.actors.support import events
from crook.actors.support.errors import Conflict
from crook.actors.support.json_objects import Json
from crook.actors.support.paths import relative
from crook.actors.support.shapes import evolve
from crook.bus import Bus
from crook.bus.facts.herdr import Pane
from crook.bus.facts.prompts import WaitingPrompt

DOING: dict[Step, str] = {
    "tree": "Making the work tree…",
    "files": "Copying ignored files…",
    "setup": "Running the set-up command…",
    "agent": "Starting the agent…",
}


@attrs.frozen(kw_only=True)
class Tools:
    """What every attempt works with."""

    panes: Panes
    lifecycle: Lifecycle
    waiting: WaitingPrompts
    git: GitReader
    planner: Planner
    store: TaskStore
    scripts: Path  # A folder of crook's own.


def pane_of(bus: Bus, task: Task) -> Pane | None:
    """The task's pane, found by its terminal: a pane's id changes if it moves, and is reused."""
    own = task.session, task.terminal_id
    found = (pane for pane in bus.panes.values() if (pane.session, pane.terminal_id) == own)
    return next(found, None) if task.terminal_id else None


class Attempt:
    """Runs a task's steps, and saves the task after each."""

    def __init__(self, tools: Tools, task_id: str) -> None:
        self._tools = tools
        self._task_id = task_id
        self._setup = Setup(tools.panes, SetupFiles(tools.scripts, task_id), self._find_pane)
        self._pane_is_new = False  # Its shell may still be reading its start-up files.
        self.scope = trio.CancelScope()
        self.ended = trio.Event()

    @property
    def task(self) -> Task:
        return self._tools.store.tasks[self._task_id]

    async def run(self) -> None:
        """Run the steps that are left. Raises what a step raises."""
        steps = (self._make_tree, self._copy_files, self._set_up, self._start_agent)
        first = STEPS.index(self.task.step)
        for name, step in zip(STEPS[first:], steps[first:], strict=True):
            await self._save(step=name, state="running", detail=DOING[name], output="")
            if result := await step():
                self._show(results=(*self.task.results, result))

    async def wind_up(self) -> str:
        """Stop what a cancelled step has left running, and say how things stand."""
        match self.task.step:
            case "tree":
                return MAY_FINISH
            case "files":
                return "Some files may have been copied."
            case "setup":
                return await self._setup.stop()
            case "agent":
                if pane := pane_of(self._tools.panes.bus, self.task):
                    await self._tools.waiting.withdraw(pane.id)
                return "The agent may be running. Look at its pane before you try again."

    async def _save(self, **changes: object) -> None:
        await self._tools.store.save(evolve(self.task, **changes))

    def _show(self, **changes: object) -> None:
        self._tools.store.show(evolve(self.task, **changes))

    async def _make_tree(self) -> StepResult:
        await self._take_pane(await (await self._tree()).make())
        task = self.task
        return StepResult(
            step="tree", text=f"Made {task.branch} from {task.base} in {task.folder}."
        )

    async def _copy_files(self) -> StepResult | None:
        tools, task = self._tools, self.task
        repo = await tools.planner.locate(task.repo)
        listing = await list_trees(await tools.panes.herdr.client(task.session), repo.root)
        sources = listing.folders_to_copy_from(task.base_branch)
        return await copy_included(tools.git, sources, task.folder)

    async def _set_up(self) -> StepResult | None:
        if not self.task.setup:
            return None
        if not await self._setup.is_under_way():
            handle = await self._pane_to_type_in()
            await self._setup.begin(self.task, handle, is_new=self._pane_is_new)
        self._pane_is_new = False
        await self._setup.follow(lambda output: self._show(output=output))
        await reaches_prompt(await self._pane())
        return StepResult(step="setup", text="The set-up command succeeded.")

    async def _start_agent(self) -> StepResult:
        kind, handle = self.task.kind, await self._pane_to_type_in()
        outcome = await self._give_prompt(handle)
        if isinstance(outcome, WaitingPrompt) and outcome.state == "waiting":
            self._show(
                state="waiting", detail=f"{kind} runs, and the prompt waits. {outcome.detail}"
            )
            outcome = await self._tools.waiting.outcome(handle.pane)
        if isinstance(outcome, WaitingPrompt):
            if outcome.detail != WITHDRAWN:
                raise StepFailed(f"{kind} started, but did not get the prompt. {outcome.detail}")
            return StepResult(step="agent", text=f"Started {kind}. The prompt was withdrawn.")
        doubt = "" if outcome is None or outcome.acknowledged else outcome.detail
        return StepResult(
            step="agent", text=f"Started {kind}. {doubt}".strip(), is_partial=bool(doubt)
        )

    async def _give_prompt(self, handle: PaneHandle) -> Delivery | WaitingPrompt | None:
        """Start the agent with the prompt, or give that to the one that an earlier try started."""
        tools, task = self._tools, self.task
        if agent := await tools.panes.fresh_agent(handle.pane.id):
            directory = tools.panes.bus.directory_of(handle.pane) or ""
            if agent.kind != task.kind or relative(directory, task.folder) is None:
                raise Conflict("Another agent has taken the task's pane. Stop it, and try again.")
            return await tools.waiting.submit(handle.pane, agent, task.prompt)
        launch = Launch(kind=task.kind, prompt=task.prompt, directory=task.folder)
        started = await tools.lifecycle.start(handle, launch, is_new_pane=self._pane_is_new)
        tools.panes.bus.feed.emit(
            events.AgentStarted(
                pane_id=handle.pane.id, kind=task.kind, name=started.name, created_pane=True
            )
        )
        return started.prompt

    async def _tree(self) -> TaskTree:
        tools, task = self._tools, self.task
        client = await tools.panes.herdr.client(task.session)
        return TaskTree(client, tools.git.runner, await tools.planner.locate(task.repo), task)

    async def _take_pane(self, reply: Json) -> PaneHandle:
        """Take the pane in Herdr's reply. It is looked up afresh, since ids are reused."""
        panes, session = self._tools.panes, self.task.session
        pane = await panes.fresh(ids.qualify(session, text(part(reply, "root_pane"), "pane_id")))
        self._pane_is_new = not reply.get("already_open")
        await self._save(terminal_id=pane.terminal_id)
        return PaneHandle(pane, await panes.herdr.client(session))

    async def _find_pane(self) -> PaneHandle | None:
        """The task's pane, or None if it has closed. Raises HerdrError."""
        panes, task = self._tools.panes, self.task
        if (pane := pane_of(panes.bus, task)) is None:
            await panes.herdr.refresh(task.session)
            pane = pane_of(panes.bus, task)
        return PaneHandle(pane, await panes.herdr.client(task.session)) if pane else None

    async def _pane(self) -> PaneHandle:
        """The task's pane, or if that has closed, the one that Herdr gives its work tree."""
        if handle := await self._find_pane():
            return handle
        return await self._take_pane(await (await self._tree()).open())

    async def _pane_to_type_in(self) -> PaneHandle:
        """A launch takes a new pane's line to be empty, but this one was open during the copy."""
        handle = await self._pane()
        if self._pane_is_new and await handle.at_prompt():
            await handle.press(*CLEAR_LINE)
        return handle
