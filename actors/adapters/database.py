"""The one SQLite file. Every use runs in a thread, one at a time, as one transaction."""

import os
import shlex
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
    """,
    """
    CREATE TABLE comments (
        id TEXT PRIMARY KEY,
        root TEXT NOT NULL,
        record TEXT NOT NULL,
        outcome TEXT NOT NULL,
        ended REAL NOT NULL
    );
    CREATE INDEX unsent_comments ON comments (root) WHERE outcome = '';
    """,
    "CREATE TABLE tasks (id TEXT PRIMARY KEY, record TEXT NOT NULL);",
    """
    CREATE TABLE push_pages (
        endpoint TEXT PRIMARY KEY REFERENCES push_subscriptions ON DELETE CASCADE,
        page TEXT NOT NULL
    );
    """,
    """
    CREATE TABLE handovers (
        id TEXT PRIMARY KEY REFERENCES devices ON DELETE CASCADE,
        paired_by TEXT NOT NULL
    );
    """,
]
BUSY_TIMEOUT = 5.0
DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
MISSING_PARTS = ("no such table", "no such column", "already exists")


class StorageError(Exception):
    """crook's state cannot be read or written. Its text is for the user."""


class Database:
    """Every method raises StorageError, whose text says what to do about a damaged file."""

    def __init__(self, path: str) -> None:
        """Open, check and migrate the file, making it if need be. Blocks: do it before serving."""
        self._path = path
        self._turn = trio.CapacityLimiter(1)
        try:
            os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
            self._connection = sqlite3.connect(path, BUSY_TIMEOUT, check_same_thread=False)
            self._connection.execute("PRAGMA foreign_keys = ON")
            (verdict,) = self._connection.execute("PRAGMA quick_check(1)").fetchone()
            if verdict != "ok":
                raise self.damaged(verdict.splitlines()[-1])
            self._migrate()
        except (OSError, sqlite3.Error) as error:
            raise self._explained(error, f"Cannot open {path}") from None

    def damaged(self, reason: object) -> StorageError:
        """The error for a file whose contents make no sense, with the remedy."""
        path = shlex.quote(self._path)
        return StorageError(
            f"{self._path} is damaged: {reason}. Stop crook, then restore that file from a backup, "
            f"or move it aside with `mv {path} {path}.damaged`. With a new one, each device must "
            "pair and turn on alerts again, and the timeline and unsent comments are lost."
        )

    def _explained(self, error: Exception, lead: str) -> StorageError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # Without its extended part.
        if code in DAMAGE_CODES or any(part in str(error) for part in MISSING_PARTS):
            return self.damaged(error)
        return StorageError(f"{lead}: {error}.")

    def _migrate(self) -> None:
        (version,) = self._connection.execute("PRAGMA user_version").fetchone()
        if version > len(MIGRATIONS):
            raise StorageError(f"{self._path} was written by a newer crook. Upgrade this one.")
        for number, script in enumerate(MIGRATIONS[version:], version + 1):
            self._connection.executescript(
                f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT;"
            )

    def run_now(self, work: Callable[[sqlite3.Connection], T], patience: float = BUSY_TIMEOUT) -> T:
        """Run `work` as one transaction, which is on the disk when this returns. Blocks.

        `patience` is how many seconds to wait for a lock that another program holds.
        """
        try:
            self._connection.execute(f"PRAGMA busy_timeout = {int(patience * 1000)}")
            with self._connection:
                return work(self._connection)
        except sqlite3.Error as error:
            raise self._explained(error, "crook cannot use its database") from None

    async def run(
        self, work: Callable[[sqlite3.Connection], T], patience: float = BUSY_TIMEOUT
    ) -> T:
        """As `run_now`, in a thread. Once it has begun, cancelling waits for its result."""
        return await trio.to_thread.run_sync(self.run_now, work, patience, limiter=self._turn)

    async def write(self, statement: str, *values: object) -> None:
        """Run one statement."""
        await self.run(lambda connection: connection.execute(statement, values))

    def setting(self, key: str, make: Callable[[], str]) -> str:
        """Read a value that is made once and then kept, such as the server's id. Blocks."""

        def read_or_make(connection: sqlite3.Connection) -> str:
            if row := connection.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone():
                return str(row[0])
            connection.execute("INSERT INTO meta VALUES (?, ?)", (key, value := make()))
            return value

        return self.run_now(read_or_make)

    def close(self) -> None:
        self._connection.close()
