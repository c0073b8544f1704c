"""Typing a command at an empty prompt, and entering it only once the screen shows it."""

from crook.actors.adapters.system.prompts import plain_rows
from crook.actors.services.control.layout import holds_within
from crook.actors.services.control.panes import PaneHandle
from crook.actors.services.running.readiness import Look, has_gained, shows_typed
from crook.actors.support.errors import Conflict

ECHO_WAIT = 3.0
PROBE_WAIT = 1.0
LEAVE_WAIT = 1.0
# In vi's command mode these take the letters of a paste as commands. zsh and fish do not.
NO_PASTE_IN_VI_MODE = ("bash", "sh", "ash", "ksh", "mksh", "oksh", "tcsh", "yash")
PROBE = "x"  # As a vi command it deletes a letter, so on an empty line it does nothing.
VI_MODE = "The shell does not show what is typed: it may be in vi's command mode. Nothing was run."
NOT_SHOWN = "The command did not show at the prompt, so Enter was not pressed."


async def visible_rows(handle: PaneHandle) -> list[str]:
    """The pane's screen, with no control codes."""
    return plain_rows(await handle.screen("visible", "ansi"))


async def enter(handle: PaneHandle, look: Look, command: str) -> None:
    """Run the command at the prompt that was seen. Or erase it, and raise Conflict."""

    async def shows_command() -> bool:
        return shows_typed(look.rows, await visible_rows(handle), command)

    async def has_left_prompt() -> bool:
        return await visible_rows(handle) != typed or not await handle.at_prompt()

    method = "pane.send_input"
    if look.terminal.is_raw and look.shell in NO_PASTE_IN_VI_MODE:
        if not await _takes_text(handle, look):
            raise Conflict(VI_MODE)
        # After `^C`, bash draws a paste over its prompt, and the next chip could not read the line.
        # Outside a UTF-8 locale it would take other typed letters than ASCII's for Meta keys.
        if "".join(look.rows[-1:]).startswith("^C") and command.isascii():
            method = "pane.send_text"
    await handle.call(method, text=command)
    is_shown = await holds_within(ECHO_WAIT, shows_command)
    if not await handle.at_prompt():
        raise Conflict(NOT_SHOWN)
    if not is_shown:
        await handle.press("ctrl+u")
        raise Conflict(NOT_SHOWN)
    typed = await visible_rows(handle)
    await handle.press("enter")
    await holds_within(LEAVE_WAIT, has_left_prompt)  # The next turn must see that it has.


async def _takes_text(handle: PaneHandle, look: Look) -> bool:
    """Type a letter and erase it, since nothing outside the shell shows vi's command mode.

    The command's own letters would not do: there `k` recalls a line, and `v` edits and runs one.
    """

    async def comes_to_show(text: str, seconds: float) -> bool:
        async def shows() -> bool:
            return has_gained(look.rows, await visible_rows(handle), text)

        return await holds_within(seconds, shows)

    await handle.call("pane.send_text", text=PROBE)
    is_shown = await comes_to_show(PROBE, PROBE_WAIT)
    await handle.press("backspace")  # Even if not: a slow shell may yet show it.
    return is_shown and await comes_to_show("", ECHO_WAIT)
