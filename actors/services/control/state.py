"""What an agent is doing or asking at this moment."""

import contextlib
from collections.abc import Awaitable, Callable

import attrs
import trio

from crook.actors.adapters.herdr.client import HerdrError
from crook.actors.adapters.herdr.snapshot import text
from crook.actors.services.control import screens
from crook.actors.services.control.panes import PaneHandle, Panes
from crook.actors.support.errors import Conflict, UnknownPane
from crook.actors.support.json_objects import Json
from crook.actors.support.shapes import OMITTED, Omittable, evolve, omit_empty, shape
from crook.actors.support.text import one_line
from crook.bus.facts.herdr import ListedAgent, Pane

MAX_HEADLINE = 120
RECENT_LINES = 12
MODE_READS, MODE_GAP = 6, 0.18


@shape
class Choice:
    """One answer to a question. Enter accepts the `selected` one. With no number, `index` is 0."""

    index: int
    label: str
    selected: bool
    key: Omittable[str] = OMITTED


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


async def read_screen(handle: PaneHandle) -> str:
    """Read the pane's screen, from the source that never scrolls it."""
    return await handle.screen("detection")


def _choice(option: screens.Option) -> Choice:
    return Choice(
        index=option.index, label=option.label, selected=option.selected, key=omit_empty(option.key)
    )


async def _category(handle: PaneHandle) -> str:
    """The id of the rule by which Herdr found the agent blocked. Empty if it cannot say."""
    with contextlib.suppress(HerdrError):
        rule = (await handle.explanation()).get("matched_rule")
        return text(rule, "id") if isinstance(rule, dict) else ""
    return ""


@attrs.frozen
class AgentStates:
    """Reads an agent's state from Herdr, its screen and its transcript."""

    panes: Panes
    recent_messages: Callable[[Pane], Awaitable[list[str]]]

    async def read(self, pane_id: str) -> AgentState:
        """Describe the pane's agent. Raises UnknownPane if it has none.

        The status is read before the screen, so a seq is never newer than its question.
        """
        handle = await self.panes.find(pane_id)
        agent = handle.pane.listed
        if agent is None or (await handle.agent() or {}).get("agent_status") != agent.status:
            handle = attrs.evolve(handle, pane=await self.panes.fresh(pane_id))
        if (agent := handle.pane.listed) is None:
            raise UnknownPane(f"Pane {pane_id} has no agent.")
        return await _describe(handle, agent, await self.recent_messages(handle.pane))


async def _describe(handle: PaneHandle, agent: ListedAgent, messages: list[str]) -> AgentState:
    """Build the state from the screen, and from the transcript's latest `messages`, if any."""
    screen = await read_screen(handle)
    lines = screens.text_lines(screen)[-RECENT_LINES:]
    parsed = agent.kind in screens.PARSERS
    said = (
        (messages[-1] if messages else screens.last_message(screen)) if parsed else "\n".join(lines)
    )
    recent = [line for message in messages for line in message.splitlines() if line.strip()]
    mode = screens.permission_mode(screen) if agent.kind == "claude" else None
    state = AgentState(
        pane_id=handle.pane.id,
        agent_kind=agent.kind,
        agent_status=agent.status,
        state_change_seq=agent.seq,
        headline=one_line((said if parsed else "") or handle.pane.title, MAX_HEADLINE),
        detail=said,
        transcript=recent[-RECENT_LINES:] or lines,
        parsed=parsed,
        permission_mode=omit_empty(mode),
    )
    if agent.status != "blocked":
        return state
    question = screens.question_on(screen, agent.kind)
    return evolve(
        state,
        headline=one_line(question.text, MAX_HEADLINE) or state.headline,
        detail=question.detail or ("" if question.text else said),
        blocked=Blocked(
            question=question.text,
            options=[_choice(option) for option in question.options],
            fingerprint=question.fingerprint,
            category=omit_empty(await _category(handle)),
        ),
    )


async def cycle_mode(panes: Panes, handle: PaneHandle, agent: Json) -> str | None:
    """Press Shift+Tab in Claude Code. Returns the new mode, if the screen shows a change."""
    if agent.get("agent") != "claude":
        raise Conflict("Only Claude Code has modes to cycle through.")
    async with panes.turn(handle):
        status = (await handle.agent() or {}).get("agent_status")
        if "blocked" in (status, (await handle.explanation()).get("state")):
            raise Conflict("The agent is waiting for an answer, and would take Shift+Tab as one.")
        before = screens.permission_mode(await read_screen(handle))
        await handle.call("pane.send_text", text="\x1b[Z")
        for _ in range(MODE_READS):
            await trio.sleep(MODE_GAP)
            if (mode := screens.permission_mode(await read_screen(handle))) != before:
                return mode
    return None
