"""OpenedNews: the news that the person has opened, on any device."""

import re
from typing import NoReturn

import trio

from crook.actors.adapters.database import Database
from crook.actors.adapters.saved import Saved
from crook.actors.services.inbox.unread import JOIN, news_of
from crook.bus import Bus, Writer
from crook.bus.facts.herdr import Pane

KEY = "opened_news"
MAX_KEPT = 1000
UNREAD_ID = re.compile(r"(?:pull-\w{1,20}\+)?(?:pull|turn)-\w{1,20}", re.ASCII)


class OpenedNews:
    """Publishes the ids of opened news, and keeps them across a restart."""

    def __init__(self, bus: Bus, opened: Writer[str, bool], database: Database) -> None:
        """Load them. This blocks, so call it at start-up."""
        self._bus = bus
        self._opened = opened
        self._saved = Saved(database, KEY, dict[str, bool])

    async def run(self) -> NoReturn:
        self._opened.replace(KEY, self._saved.items)
        await trio.sleep_forever()
        raise AssertionError("unreachable")

    async def mark(self, pane_id: str, unread_id: str) -> None:
        """Mark what is still the pane's news. Raises StorageError, and may then be repeated.

        If the pane cannot be seen, as while it moves, the id is kept as it is. None is reused.
        """
        if not UNREAD_ID.fullmatch(unread_id):
            return
        opened = set(unread_id.split(JOIN))
        if (pane := self._bus.panes.get(pane_id)) and self._is_known(pane):
            opened &= {news.id for news in news_of(self._bus, pane)}
        if not opened:
            return
        for news_id in opened:
            self._saved.put(news_id, True)
        if len(self._saved.items) > MAX_KEPT:
            self._forget_oldest()
        self._opened.replace(KEY, self._saved.items)
        with trio.CancelScope(shield=True):  # The database has its own deadline.
            await self._saved.save()

    def _is_known(self, pane: Pane) -> bool:
        bus = self._bus
        return bus.is_agent_known(pane) and bus.repos.get(bus.directory_of(pane) or "") is not None

    def _forget_oldest(self) -> None:
        """Spare what still holds, which would otherwise be unread again."""
        bus = self._bus
        standing = {news.id for pane in bus.panes.values() for news in news_of(bus, pane)}
        for news_id in list(self._saved.items)[: -MAX_KEPT // 2]:
            if news_id not in standing:
                self._saved.drop(news_id)
