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
from crook.actors.support.text import one_line
from crook.bus.facts.herdr import Agent, Pane

MAX_HEADLINE = 120
RECENT_LINES = 12
MODE_READS, MODE_GAP = 6, 0.18


async def read_screen(handle: PaneHandle) -> str:
    """This source never scrolls the pane."""
    return await handle.screen("detection")


def _option(option: screens.Option) -> Json:
    return attrs.asdict(option, filter=lambda field, value: field.name != "key" or bool(value))


async def _category(handle: PaneHandle) -> str:
    with contextlib.suppress(HerdrError):
        rule = (await handle.explanation()).get("matched_rule")
        return text(rule, "id") if isinstance(rule, dict) else ""
    return ""


@attrs.frozen
class AgentStates:
    panes: Panes
    recent_messages: Callable[[Pane], Awaitable[list[str]]]

    async def read(self, pane_id: str) -> Json:
        """The status is read before the screen, so a seq is never newer than its question."""
        handle = await self.panes.find(pane_id)
        agent = handle.pane.agent
        if agent is None or (await handle.agent() or {}).get("agent_status") != agent.status:
            handle = attrs.evolve(handle, pane=await self.panes.fresh(pane_id))
        if (agent := handle.pane.agent) is None:
            raise UnknownPane(f"Pane {pane_id} has no agent.")
        return await _describe(handle, agent, await self.recent_messages(handle.pane))


async def _describe(handle: PaneHandle, agent: Agent, messages: list[str]) -> Json:
    """`messages` are the agent's latest, from its transcript, if it has one."""
    screen = await read_screen(handle)
    lines = screens.text_lines(screen)[-RECENT_LINES:]
    parsed = agent.kind in screens.PARSERS
    said = (
        (messages[-1] if messages else screens.last_words(screen)) if parsed else "\n".join(lines)
    )
    recent = [line for message in messages for line in message.splitlines() if line.strip()]
    state: Json = {
        "pane_id": handle.pane.id,
        "agent_kind": agent.kind,
        "agent_status": agent.status,
        "state_change_seq": agent.seq,
        "headline": one_line((said if parsed else "") or handle.pane.title, MAX_HEADLINE),
        "detail": said,
        "transcript": recent[-RECENT_LINES:] or lines,
        "parsed": parsed,
    }
    if agent.kind == "claude" and (mode := screens.permission_mode(screen)):
        state["permission_mode"] = mode
    if agent.status == "blocked":
        question = screens.question_on(screen, agent.kind)
        state["blocked"] = {
            "question": question.text,
            "options": [_option(option) for option in question.options],
            "fingerprint": question.fingerprint,
            **({"category": category} if (category := await _category(handle)) else {}),
        }
        state["headline"] = one_line(question.text, MAX_HEADLINE) or state["headline"]
        state["detail"] = question.detail or ("" if question.text else said)
    return state


async def cycle_mode(panes: Panes, handle: PaneHandle, agent: Json) -> str | None:
    """The new mode, if the screen shows that it changed."""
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
