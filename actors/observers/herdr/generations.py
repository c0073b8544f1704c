"""Makes `state_change_seq` unique across Herdr's restarts.

An approval names only a pane and a sequence number, and a restarted Herdr reuses both. So each time
a known pane id comes back with another terminal, the numbers that crook hands out jump ahead.
A pane's number also moves on by one when a question follows another, which Herdr does not notice.
"""

import contextlib
import json
from typing import NotRequired, TypedDict

import msgspec

from crook.actors.adapters.database import Database, StorageError
from crook.actors.adapters.herdr.ids import qualify
from crook.actors.adapters.herdr.snapshot import text
from crook.actors.support.json_objects import Json, decoded
from crook.bus.facts.questions import NewQuestion
from crook.bus.feed import now_ms
from crook.bus.table import Lookup

STRIDE = 10_000_000
MAX_REMEMBERED = 2000
KEY = "generations"
SEQ = "state_change_seq"


class _Stored(TypedDict):
    """What the database keeps for one session. Both maps are by pane."""

    generation: int
    terminals: dict[str, str]
    extra: NotRequired[dict[str, int]]


class Generations:
    """Each session's generation and its panes' counts of new questions, kept in the database."""

    def __init__(self, database: Database, new_questions: Lookup[str, NewQuestion]) -> None:
        """Load the saved generations. This blocks, so call it at start-up."""
        self._database = database
        self._new_questions = new_questions
        try:
            stored = database.setting(KEY, lambda: "{}")
            self._sessions = msgspec.convert(decoded(stored), dict[str, _Stored])
        except msgspec.ValidationError as error:
            raise database.damaged(f"its record of {KEY} cannot be read ({error})") from None
        self._counted: dict[str, dict[str, tuple[str, int]]] = {}

    async def renumber(self, session: str, agents: list[Json]) -> list[Json]:
        """Herdr's records of a session's agents, with crook's own sequence numbers."""
        known = self._sessions.setdefault(session, {"generation": 0, "terminals": {}})
        terminals = {text(agent, "pane_id"): text(agent, "terminal_id") for agent in agents}
        if not terminals.items() <= known["terminals"].items():
            reused = any(
                known["terminals"].get(pane, now) != now for pane, now in terminals.items()
            )
            if reused or len(known["terminals"]) > MAX_REMEMBERED:
                known.update({"generation": known["generation"] + 1, "terminals": {}, "extra": {}})
            known["terminals"].update(terminals)
            await self._save()
        self._count_changes(session, agents)
        offset, counted = known["generation"] * STRIDE, self._counted[session]
        extra = known.setdefault("extra", {})

        def number(agent: Json) -> int:
            pane = text(agent, "pane_id")
            own = counted[pane][1] if pane in counted else agent[SEQ] + offset
            return int(own + extra.get(pane, 0))

        for agent in agents:
            pane = text(agent, "pane_id")
            question = self._new_questions.get(qualify(session, pane))
            if question and question.answered_seq == number(agent):
                extra[pane] = extra.get(pane, 0) + 1
                await self._save()
        return [agent | {SEQ: number(agent)} for agent in agents]

    async def _save(self) -> None:
        with contextlib.suppress(StorageError):  # It still holds until crook restarts.
            saved = json.dumps(self._sessions)
            await self._database.write("UPDATE meta SET value = ? WHERE key = ?", saved, KEY)

    def _count_changes(self, session: str, agents: list[Json]) -> None:
        """Number the changes of status for a server that does not.

        Herdr before 0.7.5 has no such number, so the time of each change stands in.
        """
        before, counted = self._counted.get(session, {}), {}
        for agent in agents:
            if not isinstance(agent.get(SEQ), int):
                pane, status = text(agent, "pane_id"), text(agent, "agent_status")
                was, seq = before.get(pane, (None, 0))
                counted[pane] = status, seq if was == status else max(now_ms(), seq + 1)
        self._counted[session] = counted
