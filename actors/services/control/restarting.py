"""Finding out, before an agent is stopped, how it can be started again."""

import contextlib
import os
from collections.abc import Sequence

import trio

from crook.actors.adapters.herdr.kinds import EXECUTABLES, recognise, script_of
from crook.actors.adapters.system.processes import ProcessTable
from crook.actors.adapters.system.shells import is_shell, runs_a_script
from crook.actors.services.control.command_lines import CannotRestart, arguments_for_restart
from crook.actors.services.control.foreground import if_running, process_of
from crook.actors.services.control.panes import PaneHandle
from crook.actors.services.control.quoting import command_line
from crook.actors.services.transcripts.library import TranscriptLibrary
from crook.actors.services.transcripts.store import NoTranscript
from crook.actors.support.errors import Conflict, Invalid
from crook.actors.support.threads import in_thread
from crook.bus.facts.agents import Agent

POLL = 0.1
SAVE_WAIT = 2.0  # Claude Code writes its transcript in batches, some time after it takes a prompt.


async def conversation_to_resume(
    transcripts: TranscriptLibrary, handle: PaneHandle, agent: Agent
) -> str:
    """The id of the agent's conversation. Raises Conflict unless that is known, and on disk."""
    reason = "crook cannot tell which conversation is this agent's"
    if agent.conversation:
        reason = "crook finds nothing saved of this agent's conversation"
        give_up_at = trio.current_time() + (SAVE_WAIT if agent.receipt else 0)
        while True:
            if saved := await _saved_id(transcripts, handle, agent.conversation):
                return saved
            if trio.current_time() >= give_up_at:
                break
            await trio.sleep(POLL)
    raise Conflict(f"{reason}, so it cannot be resumed. The agent was left running.")


async def _saved_id(transcripts: TranscriptLibrary, handle: PaneHandle, conversation: str) -> str:
    """The id of this conversation, which may be named by its path. Empty unless it has entries."""
    with contextlib.suppress(NoTranscript, OSError):
        source = await transcripts.locate(handle.pane)
        if source and source.session_id in conversation:
            return (
                source.session_id if await transcripts.read(source, lambda log: log.total) else ""
            )
    return ""


async def command_for_restart(
    processes: ProcessTable, handle: PaneHandle, agent: Agent, conversation: str
) -> str:
    """The line that starts the agent again with its flags. Raises Conflict if there is none."""
    shell_pid = (await handle.processes()).get("shell_pid") or 0
    shell, words = await in_thread(lambda: _read_job(processes, shell_pid, agent))
    script = script_of(words)
    program, *old = words[words.index(script, 1) :] if script else words
    executable = EXECUTABLES.get(agent.kind, agent.kind)
    # Any other path is one that a launcher chose, and may be that of a version since replaced.
    program = program if os.path.basename(program) == executable else executable
    arguments = arguments_for_restart(agent.kind, old, conversation)
    try:
        # An alias may be where the flags came from, and would add them again.
        return command_line(
            [program if old else executable, *arguments], shell, skip_aliases=bool(old)
        )
    except Invalid as error:
        raise CannotRestart(str(error)) from None


def _read_job(processes: ProcessTable, shell_pid: int, agent: Agent) -> tuple[str, Sequence[str]]:
    """The name of the pane's shell, and the command line of the job that it started. It blocks.

    After `exec claude` the pane would close with the agent. Under a wrapper, such as a sandbox,
    the new agent would have the old one's flags without the wrapper.
    """
    process = if_running(processes, process_of(agent))
    leader = processes.describe(process.group) if process else None
    shell = processes.describe(shell_pid)
    if (
        leader is None
        or shell is None
        or leader.parent != shell.pid
        or not is_shell(shell.name)
        or runs_a_script(processes.arguments(shell.pid))
    ):
        raise CannotRestart("This agent was not started from the pane's own shell.")
    words = processes.arguments(leader.pid)
    if not words or recognise(leader.name, words) != agent.kind:
        raise CannotRestart(f"This agent was started through {leader.name}, and not by its name.")
    return shell.name, words
