"""Browsers' Web Push subscriptions: in memory for readers, and in the database."""

import sqlite3
from collections.abc import Callable
from typing import NamedTuple

from crook.actors.adapters.database import Database

MAX_PER_CREDENTIAL = 8


class Subscriber(NamedTuple):
    """A browser's push endpoint, the keys to encrypt for, and whose it is."""

    endpoint: str
    p256dh: str
    auth: str
    credential: str
    page: str  # The address at which that browser has the page. Empty if it did not say.


class Subscriptions:
    """Each change is on the disk before it shows. The methods raise StorageError."""

    def __init__(self, database: Database) -> None:
        """Blocks while it loads them."""
        self._database = database
        self.by_endpoint = database.run_now(_read)

    async def add(self, subscriber: Subscriber) -> None:
        """Save a subscription, and drop its credential's oldest if it has too many."""
        endpoint, p256dh, auth, credential, page = subscriber

        def write(db: sqlite3.Connection) -> None:
            row = endpoint, p256dh, auth, credential
            db.execute("INSERT OR REPLACE INTO push_subscriptions VALUES (?, ?, ?, ?)", row)
            db.execute("INSERT OR REPLACE INTO push_pages VALUES (?, ?)", (endpoint, page))
            db.execute(
                "DELETE FROM push_subscriptions WHERE rowid IN (SELECT rowid FROM"
                " push_subscriptions WHERE credential = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
                (credential, MAX_PER_CREDENTIAL),
            )

        await self._change(write)

    async def remove(self, endpoint: str) -> None:
        statement = "DELETE FROM push_subscriptions WHERE endpoint = ?"
        await self._change(lambda db: db.execute(statement, (endpoint,)))

    async def _change(self, write: Callable[[sqlite3.Connection], object]) -> None:
        def write_and_read(db: sqlite3.Connection) -> dict[str, Subscriber]:
            write(db)
            return _read(db)

        self.by_endpoint = await self._database.run(write_and_read)


def _read(db: sqlite3.Connection) -> dict[str, Subscriber]:
    """All of them, oldest first."""
    rows = db.execute(
        "SELECT endpoint, p256dh, auth, credential, coalesce(page, '') FROM push_subscriptions"
        " LEFT JOIN push_pages USING (endpoint) ORDER BY push_subscriptions.rowid"
    )
    return {row[0]: Subscriber(*row) for row in rows}
