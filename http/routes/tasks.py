"""New tasks: a work tree, and an agent in it with a prompt."""

from typing import Literal, Never

from crook.actors.services.tasks.planning import TaskPlan, TaskRepos
from crook.actors.services.tasks.service import TaskRequest
from crook.actors.services.tasks.task import Step, Task
from crook.actors.support.shapes import shape
from crook.http.server.polling import Tagged, long_poll
from crook.http.server.queries import HeldQuery
from crook.http.server.routing import Resource, get, post, websocket_route
from crook.http.server.sockets import Socket
from crook.http.server.wire import Ok


@shape
class PlanRequest:
    """A task to plan, in the repo at this path. crook chooses an empty branch or session."""

    repo: str
    prompt: str = ""
    branch: str = ""
    session: str = ""


@shape
class TaskList:
    """The unfinished tasks and the last few that are done, oldest first."""

    type: Literal["tasks"] = "tasks"
    tasks: list[Task]


@shape
class TaskChoice:
    """One task."""

    id: str


@shape
class RetryRequest(TaskChoice):
    """The step at which the task failed. With `skip`, it goes on from the next.

    `setup` is the command that the person was shown, and any other is a 409.
    """

    step: Step
    skip: bool = False
    setup: str | None = None


class TaskRoutes(Resource):
    """New tasks."""

    @get("/tasks/repos")
    async def repos(self) -> TaskRepos:
        """The repos to offer for a new task."""
        return await self.services.tasks.repos()

    @post("/tasks/plan")
    async def plan(self, body: PlanRequest) -> TaskPlan:
        """What starting a task would do. It changes nothing."""
        return await self.services.tasks.plan(body.repo, body.prompt, body.branch, body.session)

    @post("/tasks/start")
    async def start(self, body: TaskRequest) -> Task:
        """Start a task. The reply comes at once, and the task goes on without the caller."""
        return await self.services.tasks.start(body)

    @get("/tasks")
    async def tasks(self, query: HeldQuery) -> Tagged[TaskList]:
        """How far each task has got."""

        async def read() -> TaskList:
            return TaskList(tasks=self.services.tasks.all())

        return await long_poll(read, self.services.tasks.following, query.wait)

    @websocket_route("/tasks/stream")
    async def stream(self, socket: Socket[TaskList, Never]) -> None:
        """The tasks, at first and after each change."""
        async with socket.open():
            with self.services.tasks.following() as changed:
                sent = None
                while True:
                    if (tasks := self.services.tasks.all()) != sent:
                        await socket.send(TaskList(tasks=tasks))
                        sent = tasks
                    await changed()

    @post("/tasks/retry")
    async def retry(self, body: RetryRequest) -> Task:
        """Go on with a task that failed, in the same work tree."""
        return self.services.tasks.retry(body.id, body.step, skip=body.skip, setup=body.setup)

    @post("/tasks/cancel")
    async def cancel(self, body: TaskChoice) -> Task:
        """Stop a task at its present step, which then counts as failed."""
        return await self.services.tasks.cancel(body.id)

    @post("/tasks/dismiss")
    async def dismiss(self, body: TaskChoice) -> Ok:
        """Forget a task and its prompt. Its work tree and branch stay."""
        await self.services.tasks.dismiss(body.id)
        return Ok()
