"""Makes `state_change_seq` unique across Herdr's restarts.

An approval names only a pane and a sequence number, and a restarted Herdr reuses both. So each time
a known pane id comes back with another terminal, the numbers that crook hands out jump ahead.
"""

import contextlib
import json

from crook.actors.database import Database, StorageError
from crook.actors.herdr.client import Json
from crook.actors.herdr.snapshot import text

STRIDE = 10_000_000
MAX_REMEMBERED = 2000
KEY = "generations"


class Generations:
    def __init__(self, database: Database) -> None:
        """Blocks while it loads."""
        self._database = database
        self._sessions: Json = json.loads(database.setting(KEY, lambda: "{}"))

    async def renumber(self, session: str, agents: list[Json]) -> list[Json]:
        known = self._sessions.setdefault(session, {"generation": 0, "terminals": {}})
        terminals = {text(agent, "pane_id"): text(agent, "terminal_id") for agent in agents}
        if not terminals.items() <= known["terminals"].items():
            reused = any(
                known["terminals"].get(pane, now) != now for pane, now in terminals.items()
            )
            if reused or len(known["terminals"]) > MAX_REMEMBERED:
                known.update(generation=known["generation"] + 1, terminals={})
            known["terminals"].update(terminals)
            with contextlib.suppress(StorageError):  # It still holds until crook restarts.
                saved = json.dumps(self._sessions)
                await self._database.write("UPDATE meta SET value = ? WHERE key = ?", saved, KEY)
        offset = known["generation"] * STRIDE
        return [
            agent | {"state_change_seq": seq + offset}
            if isinstance(seq := agent.get("state_change_seq"), int)
            else agent
            for agent in agents
        ]
