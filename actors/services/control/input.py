"""Typing into panes."""

import trio

from crook.actors.services.control.menus import dialog_on
from crook.actors.services.control.panes import PaneHandle, Panes
from crook.actors.services.control.text import as_paste, is_key_press, split_enter
from crook.actors.support.errors import Invalid

# Agents take an Enter that comes hard after text as a new line within it.
ENTER_DELAY = 0.3
AFTER_ENTER = 0.03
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
        if enter and agent and len(body) == 1 and body in "123456789":
            # gothalo's app picks an option so. The Enter would answer the next question.
            dialog = await dialog_on(handle, agent.kind)
            enter = all(item.digit != int(body) for item in (dialog.items if dialog else ()))
        if is_key_press(body):
            await handle.call("pane.send_text", text=body)
        elif body:
            await handle.call("pane.send_input", text=as_paste(body))
        if enter and not agent:
            await handle.press("enter")
        elif enter:
            if body:
                await trio.sleep(AFTER_ENTER if is_key_press(body) else ENTER_DELAY)
            await press_enter(handle)


async def press_enter(handle: PaneHandle) -> None:
    """Press Enter at an agent, and pause: it may read this Enter together with the next text."""
    await handle.press("enter")
    await trio.sleep(AFTER_ENTER)
