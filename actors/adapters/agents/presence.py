"""Finding an agent's process in a pane's foreground job."""

import os
from collections.abc import Iterable

from crook.actors.adapters.agents.channel import AgentProcess
from crook.actors.adapters.herdr.kinds import program_names, recognise, script_of
from crook.actors.adapters.system.processes import Process, ProcessTable
from crook.actors.support.json_objects import Json


def foreground_pids(info: Json) -> list[int]:
    """The processes that have the terminal, from Herdr's `pane.process_info`."""
    listed = (process.get("pid") for process in info.get("foreground_processes", ()))
    pids = [info.get("foreground_process_group_id"), *listed]
    return list(dict.fromkeys(pid for pid in pids if isinstance(pid, int) and pid > 0))


def find_agent(kind: str, pids: Iterable[int], table: ProcessTable) -> AgentProcess | None:
    """Find the agent of this kind among these processes. It blocks, so use a thread.

    A launcher script has the agent's name too, so a program is preferred to a script. Of the rest
    the eldest is taken, because an agent may run copies of itself.
    """
    running = (process for process in map(table.describe, pids) if process and not process.stopped)
    commands = {process: tuple(table.arguments(process.pid)) for process in running}
    found = [process for process, words in commands.items() if _is_kind(kind, process, words)]
    if not found:
        found = [p for p, words in commands.items() if _is_disguised(kind, p, words, table)]
    if not found:
        return None
    process = min(found, key=lambda p: (script_of(commands[p]) is not None, p.started, p.pid))
    return AgentProcess(
        process=process,
        arguments=commands[process],
        cwd=table.cwd_name(process.pid) or "",
        environment=table.environment(process.pid),
    )


def _is_kind(kind: str, process: Process, arguments: tuple[str, ...]) -> bool:
    """Whether it is this kind. A label that was only reported to Herdr must be its name."""
    names = program_names(process.name, arguments)
    return recognise(process.name, arguments) == kind or kind.lower() in names


def _is_disguised(
    kind: str, process: Process, arguments: tuple[str, ...], table: ProcessTable
) -> bool:
    """Whether it runs this kind through a link, or in a sandbox that says so as Herdr asks."""
    if process.pid == process.group and table.environment(process.pid).get("HERDR_AGENT") == kind:
        return True
    targets = [os.path.realpath(word) if word[:1] == "/" else word for word in arguments[:3]]
    return recognise("", targets) == kind
