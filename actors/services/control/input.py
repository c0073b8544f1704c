"""Typing into panes."""

import trio

from crook.actors.services.control.panes import PaneHandle, Panes
from crook.actors.services.control.screens import ends_in_dialog
from crook.actors.services.control.text import as_paste, is_key_press, split_enter
from crook.actors.support.errors import Conflict, Invalid

# Agents take an Enter that comes hard after text as a new line within it.
ENTER_DELAY = 0.3
AFTER_ENTER = 0.03
FIRST_STATUS_WAIT, FIRST_STATUS_POLL = 4.0, 0.1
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
    async with panes.turn(handle):
        if is_key_press(body):
            await handle.call("pane.send_text", text=body)
        elif body:
            await handle.call("pane.send_input", text=as_paste(body))
        if enter:
            if body and handle.pane.listed:
                await trio.sleep(AFTER_ENTER if is_key_press(body) else ENTER_DELAY)
            await _press_enter(handle)


async def send_prompt(panes: Panes, handle: PaneHandle, text: str) -> None:
    """Paste a prompt and press Enter. Raises Conflict if the agent cannot take one.

    It looks at the agent again before Enter, which Herdr's `agent.prompt` does not.
    """
    body = as_paste(checked(text)).strip()
    if not body:
        raise Invalid("The prompt is empty.")
    await wait_for_first_status(handle)
    async with panes.turn(handle):
        if reason := await _cannot_take_prompt(handle):
            raise Conflict(f"{reason} Nothing was sent.")
        await handle.call("pane.send_input", text=body)
        await trio.sleep(ENTER_DELAY)
        if reason := await _cannot_take_prompt(handle):
            raise Conflict(f"{reason} The text was typed, but Enter was not pressed.")
        await _press_enter(handle)


async def wait_for_first_status(handle: PaneHandle) -> None:
    """Wait a little for a new agent's status to be known.

    Herdr calls a new agent "unknown" for three seconds, even while it shows a dialog.
    """
    with trio.move_on_after(FIRST_STATUS_WAIT):
        while (await handle.agent() or {}).get("agent_status") == "unknown":  # noqa: ASYNC110
            await trio.sleep(FIRST_STATUS_POLL)


async def _press_enter(handle: PaneHandle) -> None:
    await handle.press("enter")
    if handle.pane.listed:  # An agent may read this Enter together with the next text.
        await trio.sleep(AFTER_ENTER)


async def _cannot_take_prompt(handle: PaneHandle) -> str | None:
    """Why the pane must not be prompted at this moment, or None if it may be."""
    agent = await handle.agent()
    # Herdr takes a moment to notice that an agent left, and its shell would run the prompt.
    if agent is None or await handle.has_shell_in_front():
        return "No agent is running in this pane."
    # The status lags the screen, and at a menu such as /model's it does not change at all.
    seen = await handle.explanation()
    if "blocked" in (agent.get("agent_status"), seen.get("state")):
        return "The agent is waiting for an answer, and a prompt would be taken as one."
    screen = await handle.screen("detection")
    if seen.get("skip_state_update") or ends_in_dialog(screen, agent["agent"]):
        return "The agent has a menu open. Close it in the terminal first."
    return None
