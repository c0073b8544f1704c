"""Typing a review's prompt, at most once."""

import attrs

from crook.actors.adapters.database import StorageError
from crook.actors.adapters.git.runner import GitError
from crook.actors.adapters.herdr.client import HerdrError
from crook.actors.reactors.reviews.ledger import Ledger
from crook.actors.reactors.reviews.pick import Pick
from crook.actors.services.control.panes import Panes
from crook.actors.services.control.prompting import DownBeforeTyping, NotReady, send_prompt
from crook.actors.support.errors import Busy, Conflict, UnknownPane
from crook.actors.support.threads import DiskTimeout
from crook.bus.facts.agents import Agent

NOTHING_TYPED = (NotReady, Busy, DownBeforeTyping)
NOT_DELIVERED = (Conflict, Busy, HerdrError, UnknownPane, StorageError, DiskTimeout, GitError)


async def type_prompt(panes: Panes, ledger: Ledger, pick: Pick, agent: Agent) -> None:
    """Prompt the agent. It is written as typed first, so that a crash cannot type it twice.

    If that fails, or nothing could be typed, `pick` keeps its prompt. After the latter, the
    caller must put the disk right.
    """
    prompt, earlier_note = pick.prompt, pick.delivery_note
    pick.agent_seq, pick.acknowledged = agent.seq, False
    handle = await panes.find(pick.pane)
    await ledger.write(attrs.evolve(pick, prompt="", delivery_note=""))
    pick.prompt = pick.delivery_note = ""
    try:
        delivery = await send_prompt(panes, handle, prompt)
    except NOTHING_TYPED:
        pick.prompt, pick.delivery_note = prompt, earlier_note
        raise
    except NOT_DELIVERED as error:
        pick.delivery_note = str(error)
        await ledger.set_status(pick, "lost")
        raise
    pick.acknowledged = delivery.acknowledged
    pick.delivery_note = "" if delivery.acknowledged else delivery.detail
    await ledger.try_to_save(pick)
