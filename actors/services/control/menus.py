"""Picking from the menu on an agent's screen."""

import trio

from crook.actors.adapters.agents.screens.reading import (
    MARKED_BY_COLOUR,
    is_dialog_put_off,
    read_dialog,
    with_cursor,
)
from crook.actors.adapters.agents.screens.shown import Dialog, MenuItem
from crook.actors.services.control.panes import PaneHandle

POLL = 0.05
REPAINT_WAIT = 1.0
PUT_OFF_WAIT = 3.0


async def dialog_on(handle: PaneHandle, kind: str) -> Dialog | None:
    """The dialog on the pane's screen at this moment, read in the way that never scrolls it."""
    dialog = read_dialog(await handle.screen("detection"), kind)
    if dialog and kind in MARKED_BY_COLOUR:
        return with_cursor(dialog, await handle.screen("visible", "ansi"), kind)
    return dialog


async def drawn_dialog(handle: PaneHandle, kind: str) -> Dialog | None:
    """As `dialog_on`, but with a short wait: an agent's signal can come before its dialog."""
    began = trio.current_time()
    while (dialog := await dialog_on(handle, kind)) is None:
        is_put_off = is_dialog_put_off(await handle.screen("detection"))
        if trio.current_time() >= began + (PUT_OFF_WAIT if is_put_off else REPAINT_WAIT):
            return await dialog_on(handle, kind)  # It may have come between the two reads.
        await trio.sleep(POLL)
    return dialog


async def key_for(handle: PaneHandle, kind: str, dialog: Dialog, item: MenuItem) -> str | None:
    """The one key that picks this item, after moving the cursor there if that takes it.

    None if the cursor was not seen to arrive. A digit picks by itself: an Enter after it could
    answer the next question.
    """
    if 0 < item.digit < 10:
        return str(item.digit)
    if item.escape:
        return "esc"
    place = dialog.items.index(item)
    if (cursor := next((at for at, one in enumerate(dialog.items) if one.selected), None)) is None:
        return None
    if cursor == place:
        return "enter"
    await handle.press(*["down" if place > cursor else "up"] * abs(place - cursor))
    give_up_at = trio.current_time() + REPAINT_WAIT
    while trio.current_time() < give_up_at:
        await trio.sleep(POLL)
        now = await dialog_on(handle, kind)
        if now is not None and now == dialog and now.items[place].selected:
            return "enter"
    return None
