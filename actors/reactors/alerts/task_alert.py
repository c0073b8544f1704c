"""The alert for a task that has failed, since the phone that started it may be asleep by then."""

import attrs

from crook.actors.reactors.alerts.alert import Notice
from crook.actors.reactors.alerts.courier import Courier
from crook.actors.services.tasks.task import Task


async def alert_failure(courier: Courier, blank: Notice, task: Task) -> None:
    """It names no pane, so that a tap opens the home screen, where the task's card is."""
    headline = f"The task stopped. {task.detail}"
    await courier.deliver(
        attrs.evolve(
            blank, status="blocked", title=task.branch, project=task.name, headline=headline
        )
    )
