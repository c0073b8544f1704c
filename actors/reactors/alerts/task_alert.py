"""The alert for a task that has failed, since the phone that started it may be asleep by then."""

import attrs

from crook.actors.reactors.alerts.alert import Notice
from crook.actors.reactors.alerts.courier import Courier
from crook.actors.services.tasks.store import TaskStore
from crook.actors.services.tasks.task import Task


async def alert_failure(courier: Courier, blank: Notice, store: TaskStore, task: Task) -> None:
    """It names no pane, so that a tap opens the home screen, where the task's card is."""
    notice = attrs.evolve(
        blank,
        status="blocked",
        title=task.branch,
        project=task.name,
        headline=f"The task stopped. {task.detail}",
        is_true=lambda: store.tasks.get(task.id) is task,  # Until it is tried again or dismissed.
    )
    await courier.deliver(notice)
