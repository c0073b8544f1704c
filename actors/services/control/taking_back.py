"""Removing a prompt that was typed and could not be sent, so that it is not left as a draft."""

import trio

from crook.actors.adapters.agents.screens.reading import read_box
from crook.actors.services.control.panes import PaneHandle
from crook.actors.services.control.text import could_show

ROUNDS, ROWS_PER_ROUND = 12, 8
REPAINT = 0.15


async def take_back(handle: PaneHandle, kind: str, text: str, *, unstash: str | None) -> bool:
    """Empty the input box while it shows just this text, and then press the `unstash` key.

    Returns whether the box was emptied. Each Ctrl-U deletes a row.
    """
    for attempt in range(ROUNDS):
        if (box := read_box(await handle.screen("visible", "ansi"), kind)) is None:
            break
        if attempt and not box.draft:
            if unstash:
                await handle.press(unstash)
            return True
        if not could_show(box.draft, text):
            break
        await handle.press(*["ctrl+u"] * ROWS_PER_ROUND)
        await trio.sleep(REPAINT)
    return False
