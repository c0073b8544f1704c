"""Starting, stopping and restarting agents."""

import contextlib
import re
import shlex
from collections.abc import Iterator

import attrs

from crook.actors.adapters.herdr.kinds import EXECUTABLES
from crook.actors.adapters.system.processes import ProcessTable
from crook.actors.services.control.agents import Launch
from crook.actors.services.control.interrupting import Interrupts
from crook.actors.services.control.launching import RUN_WAIT, name_agent, run_agent
from crook.actors.services.control.layout import holds_within
from crook.actors.services.control.panes import PaneHandle, Panes
from crook.actors.services.control.prompting import Delivery
from crook.actors.services.control.restarting import command_for_restart, conversation_to_resume
from crook.actors.services.control.stopping import Stopper
from crook.actors.services.control.waiting import WaitingPrompts
from crook.actors.services.transcripts.library import TranscriptLibrary
from crook.actors.support.errors import Conflict
from crook.bus.facts.agents import Agent
from crook.bus.facts.prompts import WaitingPrompt

DEFAULT_TIMEOUT_MS, MIN_TIMEOUT_MS, MAX_TIMEOUT_MS = 60_000, 5_000, 300_000


@attrs.frozen(kw_only=True)
class Started:
    """How a launch ended. The agent runs, whatever became of its first prompt."""

    name: str
    prompt: Delivery | WaitingPrompt | None = None


class Lifecycle:
    """Makes one such change at a time in each pane. Each method raises Conflict or HerdrError."""

    def __init__(
        self,
        panes: Panes,
        *,
        processes: ProcessTable,
        interrupts: Interrupts,
        waiting: WaitingPrompts,
        transcripts: TranscriptLibrary,
    ) -> None:
        self._panes = panes
        self._processes = processes
        self._stopper = Stopper(panes, processes, interrupts)
        self._waiting = waiting
        self._transcripts = transcripts
        self._changing: set[tuple[str, str]] = set()

    async def start(self, handle: PaneHandle, launch: Launch, *, is_new_pane: bool) -> Started:
        """Start an agent in the pane, and give it its first prompt."""
        command = shlex.quote(EXECUTABLES.get(launch.kind, launch.kind))
        with self._sole_change(handle):
            agent, name = await self._launch(handle, launch, command, is_new=is_new_pane)
        return Started(name=name, prompt=await self._prompt(handle, agent, launch, resumed=False))

    async def stop(self, handle: PaneHandle, agent: Agent, *, discard_draft: bool) -> None:
        """Stop this agent. One that is slow to start may be stopped meanwhile."""
        await self._stopper.stop(handle, agent, discard_draft=discard_draft)

    async def restart(
        self, handle: PaneHandle, old: Agent, launch: Launch, *, resume: bool, discard_draft: bool
    ) -> Started:
        """Stop this agent, and start another with its flags. What can be checked first is."""
        with self._sole_change(handle):
            conversation = (
                await conversation_to_resume(self._transcripts, handle, old) if resume else ""
            )
            command = await command_for_restart(self._processes, handle, old, conversation)
            await self.stop(handle, old, discard_draft=discard_draft)
            await holds_within(RUN_WAIT, handle.at_prompt)  # It also is, between two commands.
            try:
                agent, name = await self._launch(handle, launch, command, is_new=False)
            except Conflict as error:
                raise Conflict(f"The agent has stopped, and was not restarted. {error}") from None
        return Started(name=name, prompt=await self._prompt(handle, agent, launch, resumed=resume))

    @contextlib.contextmanager
    def _sole_change(self, handle: PaneHandle) -> Iterator[None]:
        """Refuse a second launch, which could find the shell idle and type into the first."""
        terminal = handle.pane.session, handle.pane.terminal_id
        if terminal in self._changing:
            raise Conflict("An agent is already being started in this pane.")
        self._changing.add(terminal)
        try:
            yield
        finally:
            self._changing.remove(terminal)

    async def _launch(
        self, handle: PaneHandle, launch: Launch, command: str, *, is_new: bool
    ) -> tuple[Agent, str]:
        """Run the command, and return the agent and the name that it was given."""
        timeout = min(max(launch.timeout_ms or DEFAULT_TIMEOUT_MS, MIN_TIMEOUT_MS), MAX_TIMEOUT_MS)
        agent = await run_agent(self._panes, handle, launch, command, timeout / 1000, is_new=is_new)
        default = re.sub("[^a-z0-9_-]", "-", f"{launch.kind}-{handle.pane.local_id}".lower())[:32]
        return agent, await name_agent(handle, launch.name or default)

    async def _prompt(
        self, handle: PaneHandle, agent: Agent, launch: Launch, *, resumed: bool
    ) -> Delivery | WaitingPrompt | None:
        if not launch.prompt.strip():
            return None
        return await self._waiting.submit(handle.pane, agent, launch.prompt, is_resumed=resumed)
