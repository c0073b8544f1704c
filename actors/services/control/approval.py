"""/approve: one key for the question that an agent asked at a `seq`."""

import attrs

from crook.actors.adapters.agents.channel import Answer
from crook.actors.adapters.agents.screens.reading import KNOWN_KINDS
from crook.actors.services.control.answers import Answers
from crook.actors.services.control.menus import dialog_on
from crook.actors.services.control.one_key import OneKeyQuestion
from crook.actors.services.control.panes import PaneHandle
from crook.actors.support.errors import UnknownPane
from crook.bus.facts.agents import Agent

NO_AGENT = "no such agent"
CHANGED = "the question has changed"


@attrs.frozen(kw_only=True)
class Approval:
    """A person's answer to the question that an agent asked at `seq`."""

    pane_id: str
    seq: int
    fingerprint: str = ""  # Of the question that was shown. gothalo's app sends none.
    option: str = ""  # An option's index or key. With none, Enter is pressed.


async def approve(answers: Answers, approval: Approval) -> str | None:
    """Give the answer. Returns None if that was done, and otherwise why not."""
    try:
        handle = await answers.panes.find(approval.pane_id)
        async with answers.panes.turn(handle):
            agent = await answers.panes.fresh_agent(approval.pane_id)
            reason = await _approve(answers, handle, agent, approval) if agent else NO_AGENT
    except UnknownPane:
        reason = NO_AGENT
    answers.announce(approval.pane_id, approval.seq, reason)
    return reason


async def _approve(
    answers: Answers, handle: PaneHandle, agent: Agent, approval: Approval
) -> str | None:
    if agent.status != "blocked":
        return f"agent is {agent.status}, not blocked"
    if agent.seq != approval.seq:
        return f"stale seq: approve carried {approval.seq}, agent now at {agent.seq}"
    if (question := agent.question) is None:
        return "already answered"
    shown = OneKeyQuestion.seen(question, await dialog_on(handle, agent.kind))
    if approval.fingerprint != shown.fingerprint and (approval.fingerprint or agent.reworded):
        return CHANGED
    if picked := shown.pick(approval.option):
        item, key = picked
        if not (approval.option or approval.fingerprint or shown.is_plain_yes(item)):
            return "Enter would not be a plain yes, so choose an option"
        await answers.press(handle, question, key, ends_turn=item.effect == "decline")
        return None
    return (
        "there is no such option" if approval.option else await _yes(answers, handle, agent, shown)
    )


async def _yes(
    answers: Answers, handle: PaneHandle, agent: Agent, shown: OneKeyQuestion
) -> str | None:
    """Approve where the screen shows no selected option."""
    question = shown.question
    allow = next((option for option in question.options if option.effect == "allow"), None)
    is_plain = not question.fields and not shown.is_dialog_readable
    if allow and is_plain and answers.is_signalled(agent.kind, question):
        reason = await answers.give_in_turn(handle, agent.kind, question, Answer(option=allow.id))
        return reason and "already answered"
    if agent.kind in KNOWN_KINDS and agent.process:
        return "crook cannot tell what Enter would do, so answer in the terminal"
    await answers.press(handle, question, "enter", ends_turn=False)
    return None
