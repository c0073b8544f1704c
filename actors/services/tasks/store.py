"""The tasks: in memory for readers, and in the database so that no prompt is lost."""

import json

import msgspec
import structlog
import trio

from crook.actors.adapters.database import Database, StorageError
from crook.actors.services.tasks.task import Task

log = structlog.get_logger()


class TaskStore:
    """Each change shows at once, before it is on the disk."""

    def __init__(self, database: Database) -> None:
        """Read the tasks. Blocks: do it before serving. Raises StorageError."""
        self._database = database
        self.changed = trio.Event()  # Set by the next change, and then replaced.
        query = "SELECT record FROM tasks ORDER BY rowid"
        rows = database.run_now(lambda db: db.execute(query).fetchall())
        try:
            tasks = [msgspec.convert(json.loads(record), Task) for (record,) in rows]
        except (ValueError, msgspec.ValidationError):
            raise database.damaged("a task cannot be read") from None
        self.tasks = {task.id: task for task in tasks}  # Oldest first.

    def show(self, task: Task) -> None:
        """Change a task in memory only, for what is not worth a write."""
        if self.tasks.get(task.id) != task:
            self.tasks[task.id] = task
            self._announce()

    async def add(self, task: Task) -> None:
        """Keep a new task, or raise StorageError and keep nothing."""
        self.show(task)
        try:
            await self._database.write("INSERT INTO tasks VALUES (?, ?)", task.id, _encoded(task))
        except StorageError:
            self.tasks.pop(task.id, None)
            self._announce()
            raise

    async def save(self, task: Task) -> None:
        """Change a task. A full disk does not stop one that is under way."""
        self.show(task)
        statement = "UPDATE tasks SET record = ? WHERE id = ?"
        try:
            with trio.CancelScope(shield=True):
                await self._database.write(statement, _encoded(task), task.id)
        except StorageError as error:
            log.warning("a task's progress was not saved", reason=str(error))

    async def remove(self, task_id: str) -> None:
        """Forget a task. Raises StorageError."""
        self.tasks.pop(task_id, None)
        self._announce()
        await self._database.write("DELETE FROM tasks WHERE id = ?", task_id)

    def _announce(self) -> None:
        self.changed.set()
        self.changed = trio.Event()


def _encoded(task: Task) -> str:
    return json.dumps(msgspec.to_builtins(task))
