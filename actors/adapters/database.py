"""The one SQLite file. Every use runs in a thread, one at a time, as one transaction."""

import os
import sqlite3
from collections.abc import Callable
from typing import TypeVar

import trio

T = TypeVar("T")

# One script for each schema version. A released script never changes: add another.
MIGRATIONS = [
    """
    CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE devices (
        id TEXT PRIMARY KEY,
        name TEXT NOT NULL,
        bearer_sha256 TEXT NOT NULL UNIQUE,
        fcm_token TEXT NOT NULL,
        paired_at TEXT NOT NULL,
        last_seen TEXT NOT NULL,
        reviews_only INTEGER NOT NULL
    );
    CREATE TABLE push_subscriptions (
        endpoint TEXT PRIMARY KEY,
        p256dh TEXT NOT NULL,
        auth TEXT NOT NULL,
        credential TEXT NOT NULL
    );
    CREATE TABLE timeline (
        id INTEGER PRIMARY KEY,
        ts INTEGER NOT NULL,
        pane TEXT NOT NULL,
        entry TEXT NOT NULL
    );
    """
]
BUSY_TIMEOUT = 5.0


class StorageError(Exception):
    """Its text is one sentence for the user."""


class Database:
    def __init__(self, path: str) -> None:
        """Blocks: open it before serving."""
        self._path = path
        self._turn = trio.CapacityLimiter(1)
        try:
            os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
            self._connection = sqlite3.connect(path, BUSY_TIMEOUT, check_same_thread=False)
            self._connection.execute("PRAGMA foreign_keys = ON")
            self._migrate()
        except (OSError, sqlite3.Error) as error:
            raise StorageError(f"Cannot open {path}: {error}.") from None

    def _migrate(self) -> None:
        (version,) = self._connection.execute("PRAGMA user_version").fetchone()
        if version > len(MIGRATIONS):
            raise StorageError(f"{self._path} was written by a newer crook. Upgrade this one.")
        for number, script in enumerate(MIGRATIONS[version:], version + 1):
            self._connection.executescript(
                f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT;"
            )

    def run_now(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Blocks. When it returns, what it wrote is on the disk."""
        try:
            with self._connection:
                return work(self._connection)
        except sqlite3.Error as error:
            raise StorageError(f"crook cannot use its database: {error}.") from None

    async def run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        return await trio.to_thread.run_sync(self.run_now, work, limiter=self._turn)

    async def write(self, statement: str, *values: object) -> None:
        await self.run(lambda connection: connection.execute(statement, values))

    def setting(self, key: str, make: Callable[[], str]) -> str:
        """A value that is made once and kept, such as the server's id. Blocks."""

        def read_or_make(connection: sqlite3.Connection) -> str:
            if row := connection.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone():
                return str(row[0])
            connection.execute("INSERT INTO meta VALUES (?, ?)", (key, value := make()))
            return value

        return self.run_now(read_or_make)

    def close(self) -> None:
        self._connection.close()
