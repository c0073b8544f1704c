"""What an agent is doing or asking at this moment."""

import contextlib
from collections.abc import Awaitable, Callable

import attrs

from crook.actors.adapters.agents.screens import reading
from crook.actors.adapters.herdr.client import HerdrError
from crook.actors.adapters.herdr.snapshot import text
from crook.actors.services.control.menus import dialog_on, drawn_dialog
from crook.actors.services.control.one_key import Choice, OneKeyQuestion
from crook.actors.services.control.panes import PaneHandle, Panes
from crook.actors.support.shapes import OMITTED, Omittable, evolve, omit_empty, shape
from crook.actors.support.text import one_line
from crook.bus.facts.agents import Agent
from crook.bus.facts.herdr import Pane

MAX_HEADLINE = 120
RECENT_LINES = 12


@shape
class Blocked:
    """The question on an agent's screen. Send its `fingerprint` back with the answer."""

    question: str
    options: list[Choice]
    fingerprint: str
    category: Omittable[str] = OMITTED


@shape
class AgentState:
    """What an agent last said or is asking. `parsed` is false if crook cannot read its kind."""

    pane_id: str
    agent_kind: str
    agent_status: str
    state_change_seq: int
    headline: str
    detail: str
    transcript: list[str]
    parsed: bool
    permission_mode: Omittable[str] = OMITTED
    blocked: Omittable[Blocked] = OMITTED


async def _category(handle: PaneHandle) -> str:
    """The id of the rule by which Herdr found the agent blocked. Empty if it cannot say."""
    with contextlib.suppress(HerdrError):
        rule = (await handle.explanation()).get("matched_rule")
        return text(rule, "id") if isinstance(rule, dict) else ""
    return ""


@attrs.frozen
class AgentStates:
    """Describes an agent from its fact, its screen and its transcript."""

    panes: Panes
    recent_messages: Callable[[Pane], Awaitable[list[str]]]

    async def read(self, pane_id: str) -> AgentState:
        """Describe the pane's agent. Raises UnknownPane if it has none.

        The fact is read before the screen, so a seq is never newer than its question.
        """
        agent = await self.panes.running_agent(pane_id)
        handle = await self.panes.find(pane_id)
        return await _describe(handle, agent, await self.recent_messages(handle.pane))


async def _describe(handle: PaneHandle, agent: Agent, messages: list[str]) -> AgentState:
    """Build the state. `messages` are the transcript's latest, if it has any."""
    screen = await handle.screen("detection")
    lines = reading.text_lines(screen)[-RECENT_LINES:]
    parsed = agent.kind in reading.KNOWN_KINDS
    said = agent.last_message or (messages[-1] if messages else reading.last_message(screen))
    recent = [line for message in messages for line in message.splitlines() if line.strip()]
    mode = reading.permission_mode(screen) if agent.kind == "claude" else None
    state = AgentState(
        pane_id=handle.pane.id,
        agent_kind=agent.kind,
        agent_status=agent.status,
        state_change_seq=agent.seq,
        headline=one_line((said if parsed else "") or handle.pane.title, MAX_HEADLINE),
        detail=said if parsed else "\n".join(lines),
        transcript=recent[-RECENT_LINES:] or lines,
        parsed=parsed,
        permission_mode=omit_empty(mode),
    )
    if agent.question is None:
        return state
    read = dialog_on if agent.question.kind == "unreadable" else drawn_dialog
    shown = OneKeyQuestion.seen(agent.question, await read(handle, agent.kind))
    return evolve(
        state,
        headline=one_line(shown.title, MAX_HEADLINE) or state.headline,
        detail=shown.detail or ("" if shown.title else state.detail),
        blocked=Blocked(
            question=shown.title,
            options=shown.choices,
            fingerprint=shown.fingerprint,
            category=omit_empty(await _category(handle)),
        ),
    )
