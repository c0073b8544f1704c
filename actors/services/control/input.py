"""Typing into panes."""

import trio

from crook.actors.adapters.agents.screens.reading import KNOWN_KINDS, read_box, text_lines
from crook.actors.adapters.agents.screens.shown import Dialog
from crook.actors.services.control.menus import dialog_on
from crook.actors.services.control.panes import PaneHandle, Panes
from crook.actors.services.control.text import (
    as_paste,
    closed_off,
    is_echoed,
    is_key_press,
    split_enter,
)
from crook.actors.support.errors import Conflict, Invalid
from crook.bus.facts.agents import Agent

# Agents take an Enter that comes hard after text as a new line within it.
ENTER_DELAY = 0.3
AFTER_ENTER = 0.03
ASKING = "The agent is waiting for an answer, and a prompt would be taken as one."
NO_ENTER = "The text was typed, but Enter was not pressed."
MAX_TEXT = 160_000  # Escaped as JSON, more might pass Herdr's 1 MiB line.


def checked(text: str) -> str:
    """Return the text, or raise Invalid if it is too long for Herdr."""
    if len(text.encode()) > MAX_TEXT:
        raise Invalid(f"The text is over {MAX_TEXT // 1000} KB.")
    return text


async def send_key(panes: Panes, handle: PaneHandle, key: str) -> None:
    """Press one key, by Herdr's name for it."""
    async with panes.turn(handle):
        await handle.press(key)


async def send_text(panes: Panes, handle: PaneHandle, text: str) -> None:
    """Type or paste text. Line ends at its end become one press of Enter."""
    body, enter = split_enter(checked(text))
    agent = panes.bus.agent_of(handle.pane)
    async with panes.turn(handle):
        if agent and body and enter:
            await _submit(panes, handle, agent, body)
            return
        await _type(handle, body)
        if enter:
            await (press_enter(handle) if agent else handle.press("enter"))


async def _type(handle: PaneHandle, body: str) -> None:
    if is_key_press(body):
        await handle.call("pane.send_text", text=body)
    elif body:
        await _paste(handle, body)


async def _paste(handle: PaneHandle, text: str) -> None:
    await handle.call("pane.send_input", text=as_paste(text))


async def _submit(panes: Panes, handle: PaneHandle, agent: Agent, body: str) -> None:
    """Type text and Enter at an agent, but no Enter that would answer something unasked.

    This is how gothalo's app both picks an option and sends a message. Raises Conflict.
    """
    dialog = await dialog_on(handle, agent.kind)
    is_key = is_key_press(body)
    if is_key and dialog is None and body.isprintable():
        # At a box it is pasted: a dialog that opens just then would take a typed "y" or "1".
        is_key = read_box(await handle.screen("visible", "ansi"), agent.kind) is None
    if dialog is None and agent.process:
        await _check_unchanged(panes, handle, agent)
    if body.startswith("\x1b") and is_key:  # An arrow and Enter are meant for a menu.
        await _type(handle, body)
        await trio.sleep(AFTER_ENTER)
        if dialog is None and await dialog_on(handle, agent.kind):
            raise Conflict(f"{ASKING} {NO_ENTER}")
        await press_enter(handle)
    elif _takes_text(dialog) and (dialog or agent.question is None):
        await (_type(handle, body) if is_key else _paste(handle, closed_off(body)))
        await trio.sleep(ENTER_DELAY)
        if not _takes_text(await dialog_on(handle, agent.kind)):
            raise Conflict(f"{ASKING} {NO_ENTER}")
        await press_enter(handle)
    elif agent.kind in KNOWN_KINDS:
        digits = [str(item.digit) for item in dialog.items if item.digit] if dialog else []
        if body not in digits:
            raise Conflict(f"{ASKING} Nothing was sent.")
        await _type(handle, body)  # A digit picks by itself.
    elif dialog is None or is_key or body.casefold() in ("yes", "no"):
        await _answer_other_kind(handle, body)
    else:
        raise Conflict(f"{ASKING} Nothing was sent.")


async def _check_unchanged(panes: Panes, handle: PaneHandle, agent: Agent) -> None:
    """Raise Conflict if an agent that showed no dialog has left, or has begun to ask.

    Its shell would get the text in the one case, and a question that nobody saw in the other.
    """
    now = await panes.fresh_agent(handle.pane.id)
    if now is None or now.process != agent.process:
        raise Conflict("The agent has just left this pane. Nothing was sent.")
    if now.question not in (None, agent.question) or await dialog_on(handle, agent.kind):
        raise Conflict(f"{ASKING} Nothing was sent.")


def _takes_text(dialog: Dialog | None) -> bool:
    """Whether there is no dialog, or its cursor is in a text field whose Enter allows nothing."""
    return dialog is None or any(
        item.selected and item.needs_desk and item.effect in ("choose", "decline")
        for item in dialog.items
    )


async def _answer_other_kind(handle: PaneHandle, body: str) -> None:
    """Type an answer at a question that crook cannot read, and Enter only if it is echoed.

    A menu takes a key by itself or ignores it, and Enter would then pick something else.
    """
    before = text_lines(await handle.screen("detection"))
    await _type(handle, body)
    await trio.sleep(ENTER_DELAY)
    after = text_lines(await handle.screen("detection"))
    if is_echoed(body, before, after):
        await press_enter(handle)
    elif after == before or not is_key_press(body):
        raise Conflict(f"crook cannot tell what Enter would do. {NO_ENTER}")


async def press_enter(handle: PaneHandle) -> None:
    """Press Enter at an agent, and pause: it may read this Enter together with the next text."""
    await handle.press("enter")
    await trio.sleep(AFTER_ENTER)
