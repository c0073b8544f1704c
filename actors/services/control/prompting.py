"""Giving an agent a prompt: only where it is seen to be ready for one, and with a receipt."""

import contextlib
from collections.abc import Awaitable, Callable

import attrs
import trio

from crook.actors.adapters.agents.screens.reading import (
    KNOWN_BOXES,
    looks_like_menu,
    read_box,
    read_dialog,
)
from crook.actors.adapters.agents.screens.shown import InputBox
from crook.actors.adapters.herdr.client import HerdrDown, HerdrError
from crook.actors.services.control.input import ASKING, ENTER_DELAY, NO_ENTER, checked, press_enter
from crook.actors.services.control.panes import PaneHandle, Panes
from crook.actors.services.control.taking_back import take_back
from crook.actors.services.control.text import (
    as_prompt,
    command_in,
    could_show,
    may_show_completions,
    shows_whole,
)
from crook.actors.support.errors import Conflict, Invalid, UnknownPane
from crook.bus import wait_until
from crook.bus.facts.agents import Agent

POLL = 0.1
START_WAIT = 4.0  # Herdr calls a new agent "unknown" for three seconds.
REPAINT_WAIT = 2.0
RECEIPT_WAIT = 3.0
STASH_KEYS = {"claude": "ctrl+s"}  # Each gives the draft back by itself after the next prompt.
STASHED = "The desk's draft may be in the agent's stash (Ctrl-S)."
NO_RECEIPT = "Enter was pressed, but the agent has not confirmed that it has the text."
LEFT_THE_BOX = "The text has left the agent's input box, but the agent has not confirmed it."


class NotReady(Conflict):
    """The agent cannot take a prompt now. Nothing was typed, so it is safe to try again."""

    def __init__(self, reason: str, *, passes_within: float = 0.0) -> None:
        super().__init__(f"{reason} Nothing was sent.")
        self.reason = reason
        self.passes_within = passes_within


class DownBeforeTyping(HerdrDown):
    """Herdr failed while the agent was only being looked at, so it is safe to try again."""


class _UnknownCommand(Conflict):
    """The box holds a command that the agent lacks. Enter would run the nearest that it has."""


@attrs.frozen
class Delivery:
    """What is known of a prompt after its Enter."""

    acknowledged: bool
    detail: str


@attrs.frozen
class _Ready:
    """An agent that is in front and asks nothing. `box` is None for kinds whose box is unknown."""

    agent: Agent
    box: InputBox | None

    @property
    def draft(self) -> str:
        return self.box.draft if self.box else ""

    @property
    def is_clear(self) -> bool:
        """Whether its box is seen to be empty, and to take a prompt."""
        return self.box is not None and self.box.is_ready and not self.box.draft


@attrs.frozen
class _Pasted:
    """A prompt in the input box, and the draft that was put aside for it."""

    body: str
    stashed: str = ""
    was_there: bool = False  # From an earlier try, which may have put any draft aside.

    def is_still_in(self, draft: str) -> bool:
        """Whether the box's draft after Enter is this prompt, and not one that was given back."""
        if self.was_there:
            return shows_whole(draft, self.body)
        return draft != self.stashed and could_show(draft, self.body)


async def send_prompt(
    panes: Panes,
    handle: PaneHandle,
    text: str,
    check: Callable[[Agent], object] = lambda _: None,
    *,
    precondition: Callable[[], Awaitable[None]] | None = None,
) -> Delivery:
    """Paste a prompt, press Enter, and wait for the agent to acknowledge it.

    Raises NotReady if nothing was typed, and another Conflict if the text was and is not sent.
    `check` is shown the agent just before anything is pressed, and may raise. So may
    `precondition`, which is for what takes time to find out, and runs once the agent is ready.
    """
    if not (body := as_prompt(checked(text))):
        raise Invalid("The prompt is empty.")
    async with panes.turn(handle):
        ready = await _wait_until_ready(panes, handle)
        if precondition:
            await precondition()
            ready = await _wait_until_ready(panes, handle)  # The screen may have changed meanwhile.
        check(ready.agent)
        pasted = await _paste(panes, handle, ready, body)
        unsent = f"{NO_ENTER} {STASHED}" if pasted.stashed else NO_ENTER
        try:
            agent = await _wait_until_typed(panes, handle, ready.agent, body)
        except _UnknownCommand as error:
            unstash = STASH_KEYS[ready.agent.kind] if pasted.stashed else None
            is_gone = await take_back(handle, ready.agent.kind, body, unstash=unstash)
            left = "Nothing was sent." if is_gone else unsent
            raise Conflict(f"{error} {left}") from None
        except NotReady as error:
            raise Conflict(f"{error.reason} {unsent}") from None
        await press_enter(handle)
        with contextlib.suppress(HerdrError, UnknownPane):
            return await _wait_for_receipt(panes, handle, agent, pasted)
    return Delivery(False, NO_RECEIPT)


async def _look(panes: Panes, handle: PaneHandle, same_as: Agent | None = None) -> _Ready:
    """See that the agent itself has the keyboard, and asks nothing. Raises NotReady."""
    agent = await panes.fresh_agent(handle.pane.id)
    if agent is None or agent.terminal_id != handle.pane.terminal_id:
        raise NotReady("No agent is running in this pane.")
    if same_as and agent.process != same_as.process:
        raise NotReady("The agent has been replaced.")
    if agent.process is None:
        raise NotReady(f"crook does not see {agent.kind}'s own process in this pane.")
    if agent.status == "blocked":
        raise NotReady(ASKING, passes_within=0 if agent.question else REPAINT_WAIT)
    if agent.kind in KNOWN_BOXES:
        if (box := read_box(await handle.screen("visible", "ansi"), agent.kind)) is None:
            reason = "The agent is not at its input box. Look at the terminal."
            is_starting = agent.status == "unknown"
            raise NotReady(reason, passes_within=START_WAIT if is_starting else REPAINT_WAIT)
        return _Ready(agent, box)
    if agent.status == "unknown":
        raise NotReady("crook cannot tell what the agent is doing.", passes_within=START_WAIT)
    screen, seen = await handle.screen("detection"), await handle.explanation()
    is_menu = seen.get("state") == "blocked" or seen.get("skip_state_update")
    # Once the prompt is on the screen, a numbered list in it would look like a menu.
    if is_menu or read_dialog(screen, agent.kind) or (not same_as and looks_like_menu(screen)):
        raise NotReady("The agent seems to have a menu open. Close it in the terminal first.")
    return _Ready(agent, None)


async def _wait_until_ready(panes: Panes, handle: PaneHandle) -> _Ready:
    """Look, and wait out what passes by itself, such as the agent's start.

    Raises NotReady or DownBeforeTyping.
    """
    began = trio.current_time()
    while True:
        try:
            ready = await _look(panes, handle)
            if ready.box and not ready.box.is_ready:
                reason = "The agent is starting or about to ask, or its box is in another mode."
                raise NotReady(reason, passes_within=START_WAIT)
            return ready
        except NotReady as error:
            if trio.current_time() >= began + error.passes_within:
                raise
        except HerdrDown as error:
            raise DownBeforeTyping(str(error)) from None
        await trio.sleep(POLL)


async def _paste(panes: Panes, handle: PaneHandle, ready: _Ready, body: str) -> _Pasted:
    """Get the text into the box. Raises NotReady."""
    if shows_whole(ready.draft, body):  # From an earlier try, which a question cut short.
        return _Pasted(body, was_there=True)
    if ready.draft:
        await _put_draft_aside(panes, handle, ready)
    await handle.call("pane.send_input", text=body)
    return _Pasted(body, stashed=ready.draft)


async def _put_draft_aside(panes: Panes, handle: PaneHandle, ready: _Ready) -> None:
    """Empty the input box with the agent's own stash. Raises NotReady."""
    reason = "Someone has left a draft in the agent's input box. Send or clear it in the terminal."
    key = STASH_KEYS.get(ready.agent.kind)
    if key is None or (ready.box and ready.box.has_stash):  # A second would overwrite the first.
        raise NotReady(reason)
    if may_show_completions(ready.draft):  # Their list covers the sign of a stash.
        raise NotReady(reason)
    await handle.press(key)
    give_up_at = trio.current_time() + REPAINT_WAIT
    while True:
        try:
            now = await _look(panes, handle, ready.agent)
        except NotReady as error:
            raise NotReady(f"{error.reason} {STASHED}") from None
        if now.is_clear:
            return
        if trio.current_time() >= give_up_at:
            raise NotReady(reason if now.draft else f"The agent is about to ask. {STASHED}")
        await trio.sleep(POLL)


async def _wait_until_typed(panes: Panes, handle: PaneHandle, agent: Agent, body: str) -> Agent:
    """Wait until the box shows just the text. Raises NotReady or _UnknownCommand."""
    await trio.sleep(ENTER_DELAY)
    give_up_at = trio.current_time() + REPAINT_WAIT
    while True:
        now = await _look(panes, handle, agent)
        if now.box is None:
            return now.agent
        is_shown = could_show(now.draft, body)
        command = _command_to_check(agent.kind, now.draft) if body.startswith("/") else ""
        if is_shown and (now.box.has_command or not command):
            return now.agent
        if trio.current_time() >= give_up_at:
            if is_shown:
                raise _UnknownCommand(f"The agent has no command {command} just now.")
            raise NotReady("The agent's input box does not show just this text.")
        await trio.sleep(POLL)


def _command_to_check(kind: str, draft: str) -> str:
    """The draft's command, if it must be a known one. Claude Code takes "/tmp is full" as words."""
    command = command_in(draft)
    return command if kind == "codex" or draft.strip() == command else ""


async def _wait_for_receipt(
    panes: Panes, handle: PaneHandle, before: Agent, pasted: _Pasted
) -> Delivery:
    """Wait for the agent's own receipt, or with none to be had, for it to start working."""
    agents = panes.bus.agents

    def has_taken_it() -> bool:
        now = agents.get(handle.pane.id)
        if now is None or now.process != before.process:
            return False
        if before.speaks:
            return now.speaks and now.receipt != before.receipt
        has_begun = now.status == "working" or now.receipt not in ("", before.receipt)
        return before.status != "working" and has_begun

    # The agent's own commands get no receipt.
    is_command = pasted.body.startswith(("/", "!"))
    is_expected = not is_command and (before.speaks or before.status != "working")
    give_up_at, is_taken = trio.current_time() + RECEIPT_WAIT, False
    while True:
        with trio.move_on_after(3 * POLL):
            await wait_until(has_taken_it, agents)
        if not (before.speaks or has_taken_it()):
            await panes.fresh_agent(handle.pane.id)  # Herdr may miss the turn, and no event come.
        is_taken = is_taken or has_taken_it()
        box = read_box(await handle.screen("visible", "ansi"), before.kind)
        is_left = box is not None and pasted.is_still_in(box.draft)
        is_late = trio.current_time() >= give_up_at
        if is_left and is_late:
            raise Conflict("Enter was pressed, but the text is still in the agent's input box.")
        if is_left:  # A receipt now would be for another prompt, or be ahead of the screen.
            await trio.sleep(POLL)
        elif is_taken:
            return Delivery(True, "The agent has it.")
        elif is_late or not is_expected:
            await panes.fresh_agent(handle.pane.id)  # No signal tells of a command's menu.
            return Delivery(False, LEFT_THE_BOX if before.kind in KNOWN_BOXES else NO_RECEIPT)
