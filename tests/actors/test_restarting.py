"""Finding the conversation to resume, in a transcript that may be late."""

import math
from types import SimpleNamespace

import pytest
import trio

from crook.actors.services.control.panes import PaneHandle
from crook.actors.services.control.restarting import SAVE_WAIT, conversation_to_resume
from crook.actors.support.errors import Conflict
from tests.support.actors import make_agent, make_pane


class Transcripts:
    def __init__(self, saved_at):
        self._saved_at = saved_at

    async def locate(self, pane):
        return SimpleNamespace(session_id="one")

    async def read(self, source, look):
        return look(SimpleNamespace(total=int(trio.current_time() >= self._saved_at)))


async def resume(*, saved_at, receipt):
    pane = make_pane(status="idle")
    agent = make_agent(pane, conversation="one", receipt=receipt)
    return await conversation_to_resume(Transcripts(saved_at), PaneHandle(pane, None), agent)


async def test_a_prompt_that_is_not_on_disk_yet_is_waited_for(autojump_clock):
    assert await resume(saved_at=SAVE_WAIT / 2, receipt="1") == "one"


@pytest.mark.parametrize(("receipt", "waited"), [("", 0), ("1", SAVE_WAIT)])
async def test_a_conversation_with_nothing_saved_is_refused(autojump_clock, receipt, waited):
    with pytest.raises(Conflict, match="nothing saved"):
        await resume(saved_at=math.inf, receipt=receipt)
    assert trio.current_time() == pytest.approx(waited, abs=0.2)
