"""Whether an agent's own process would get a key."""

from crook.actors.adapters.system.processes import Process, ProcessTable
from crook.actors.services.control.panes import PaneHandle
from crook.actors.support.errors import Conflict
from crook.bus.facts.agents import Agent, ProcessId


def process_of(agent: Agent) -> ProcessId:
    """The agent's process. Raises Conflict for an agent that is known only from a report."""
    if agent.process is None:
        raise Conflict(
            f"crook cannot tell which process is {agent.kind}, so it pressed nothing. "
            "Use the terminal."
        )
    return agent.process


def if_running(processes: ProcessTable, process: ProcessId) -> Process | None:
    """The process, unless it has exited."""
    found = processes.describe(process.pid)
    return found if found is not None and found.started == process.started else None


async def is_in_front(processes: ProcessTable, handle: PaneHandle, process: ProcessId) -> bool:
    """Whether the process runs, and belongs to the job that has the pane's terminal."""
    group = (await handle.processes()).get("foreground_process_group_id")
    found = if_running(processes, process)
    return found is not None and found.group == group
