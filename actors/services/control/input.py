"""Typing into panes."""

import trio

from crook.actors.adapters.agents.screens.shown import Dialog
from crook.actors.services.control.menus import dialog_on
from crook.actors.services.control.panes import PaneHandle, Panes
from crook.actors.services.control.text import as_paste, closed_off, is_key_press, split_enter
from crook.actors.support.errors import Conflict, Invalid

# Agents take an Enter that comes hard after text as a new line within it.
ENTER_DELAY = 0.3
AFTER_ENTER = 0.03
ASKING = "The agent is waiting for an answer, and a prompt would be taken as one."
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
            await _submit(handle, agent.kind, body)
            return
        await _type(handle, body)
        if enter:
            await (press_enter(handle) if agent else handle.press("enter"))


async def _type(handle: PaneHandle, body: str) -> None:
    if is_key_press(body):
        await handle.call("pane.send_text", text=body)
    elif body:
        await handle.call("pane.send_input", text=as_paste(body))


async def _submit(handle: PaneHandle, kind: str, body: str) -> None:
    """Type text and Enter at an agent, but no Enter that would answer something unasked.

    This is how gothalo's app both picks an option and sends a message. Raises Conflict.
    """
    items = dialog.items if (dialog := await dialog_on(handle, kind)) else ()
    if is_key_press(body):
        await _type(handle, body)
        if all(str(item.digit) != body for item in items if item.digit):  # A digit picks by itself.
            await trio.sleep(AFTER_ENTER)
            await press_enter(handle)
        return
    if _is_on_an_option(dialog):
        raise Conflict(f"{ASKING} Nothing was sent.")
    await _type(handle, closed_off(body))
    await trio.sleep(ENTER_DELAY)
    if _is_on_an_option(await dialog_on(handle, kind)):
        raise Conflict(f"{ASKING} The text was typed, but Enter was not pressed.")
    await press_enter(handle)


def _is_on_an_option(dialog: Dialog | None) -> bool:
    """Whether Enter would pick an option, and not end a text field."""
    return dialog is not None and any(i.selected and not i.needs_desk for i in dialog.items)


async def press_enter(handle: PaneHandle) -> None:
    """Press Enter at an agent, and pause: it may read this Enter together with the next text."""
    await handle.press("enter")
    await trio.sleep(AFTER_ENTER)
