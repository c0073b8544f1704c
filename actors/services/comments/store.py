"""The table of comments. Each change is one transaction, so two clients never undo each other.

A comment that was sent or deleted leaves its id behind. A request that is repeated after a lost
reply can therefore neither bring it back nor send it again. One that a review took keeps its record
too, until that review has reached its agent or has given it back.
"""

import json
import sqlite3
import time
from collections.abc import Callable, Mapping
from typing import TypeVar

import attrs
import msgspec
import trio

from crook.actors.adapters.database import Database
from crook.actors.services.comments.comment import Comment
from crook.actors.support.errors import Busy, Conflict

T = TypeVar("T")

MAX_IN_TREE = 200
MAX_IN_ALL = 2000
MAX_ENDED = 5000
UNSENT, DELETED = "", "deleted"  # Any other outcome is the id of the review that took it.
GONE = "This comment has been sent or deleted meanwhile."
CHANGED = "This comment has been changed on another screen meanwhile."


class CommentStore:
    """Every method raises StorageError. Those that take a version raise Conflict for an old one."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.changed = trio.Event()  # Set by the next change, and then replaced.

    async def unsent(self, *roots: str) -> list[Comment]:
        """The comments of these work trees, or with none named of all, oldest first."""
        among = f"AND root IN ({','.join('?' * len(roots))})" if roots else ""
        query = f"SELECT record FROM comments WHERE outcome = '' {among} ORDER BY rowid"
        return await self._database.run(
            lambda db: [self._decoded(record) for (record,) in db.execute(query, roots)]
        )

    async def get(self, comment_id: str, version: int) -> Comment:
        return await self._database.run(lambda db: self._current(db, comment_id, version))

    async def outcome_of(self, comment_id: str) -> str | None:
        """UNSENT, DELETED or a review's id. None for a comment that is not known."""
        return await self._database.run(lambda db: _outcome_of(db, comment_id))

    async def add(self, comment: Comment) -> bool:
        """Keep a comment. False if its id is known, and then nothing changes. Raises Busy."""

        def insert(db: sqlite3.Connection) -> bool:
            if _outcome_of(db, comment.id) is not None:
                return False
            if _count(db) >= MAX_IN_ALL:
                raise Busy(f"crook keeps {MAX_IN_ALL} unsent comments. Discard some in Reviews.")
            _check_room(db, comment.root)
            row = comment.id, comment.root, _encoded(comment)
            db.execute("INSERT INTO comments VALUES (?, ?, ?, '', 0)", row)
            return True

        return await self._change(insert)

    async def update(
        self, comment_id: str, version: int | None, change: Callable[[Comment], Comment]
    ) -> None:
        """Change a comment. To repeat a change that was made is no conflict. Raises Busy."""

        def write(db: sqlite3.Connection) -> None:
            old = self._current(db, comment_id)
            if (new := change(old)) == old:
                return
            if version not in (None, old.version):
                raise Conflict(CHANGED)
            if new.root != old.root:
                _check_room(db, new.root)
            row = new.root, _encoded(attrs.evolve(new, version=old.version + 1)), comment_id
            db.execute("UPDATE comments SET root = ?, record = ? WHERE id = ?", row)

        await self._change(write)

    async def end(self, versions: Mapping[str, int], outcome: str) -> None:
        """Take these comments out, all of them or none. `versions` is by id."""

        def write(db: sqlite3.Connection) -> None:
            for comment_id, version in versions.items():
                self._current(db, comment_id, version)
                db.execute(
                    "UPDATE comments SET outcome = ?, ended = ? WHERE id = ?",
                    (outcome, time.time(), comment_id),
                )
                if outcome == DELETED:
                    db.execute("UPDATE comments SET record = '' WHERE id = ?", (comment_id,))
            db.execute(
                "DELETE FROM comments WHERE id IN (SELECT id FROM comments WHERE record = ''"
                " ORDER BY ended DESC LIMIT -1 OFFSET ?)",
                (MAX_ENDED,),
            )

        await self._change(write)

    async def holding_reviews(self) -> set[str]:
        """The ids of the reviews whose comments are neither delivered nor restored."""
        query = "SELECT outcome FROM comments WHERE outcome != '' AND record != ''"
        return await self._database.run(lambda db: {outcome for (outcome,) in db.execute(query)})

    async def held_by(self, review_id: str) -> list[Comment]:
        query = "SELECT record FROM comments WHERE outcome = ? AND record != '' ORDER BY rowid"
        return await self._database.run(
            lambda db: [self._decoded(record) for (record,) in db.execute(query, (review_id,))]
        )

    async def restore(self, review_id: str) -> None:
        """Put back those that a review holds, because it could not be sent."""
        statement = "UPDATE comments SET outcome = '' WHERE outcome = ? AND record != ''"
        await self._change(lambda db: db.execute(statement, (review_id,)))

    async def forget(self, review_id: str) -> None:
        """Keep only the ids of those that a review holds, because its agent has them."""
        await self._database.write("UPDATE comments SET record = '' WHERE outcome = ?", review_id)

    async def _change(self, work: Callable[[sqlite3.Connection], T]) -> T:
        result = await self._database.run(work)
        self.changed.set()
        self.changed = trio.Event()
        return result

    def _current(
        self, db: sqlite3.Connection, comment_id: str, version: int | None = None
    ) -> Comment:
        query = "SELECT record FROM comments WHERE id = ? AND outcome = ''"
        if (row := db.execute(query, (comment_id,)).fetchone()) is None:
            raise Conflict(GONE)
        comment = self._decoded(row[0])
        if version not in (None, comment.version):
            raise Conflict(CHANGED)
        return comment

    def _decoded(self, record: str) -> Comment:
        try:
            return msgspec.convert(json.loads(record), Comment)
        except (ValueError, msgspec.ValidationError):
            raise self._database.damaged("a comment cannot be read") from None


def _encoded(comment: Comment) -> str:
    """Through the standard library, which can write the lone surrogates of an odd file name."""
    return json.dumps(msgspec.to_builtins(comment))


def _outcome_of(db: sqlite3.Connection, comment_id: str) -> str | None:
    row = db.execute("SELECT outcome FROM comments WHERE id = ?", (comment_id,)).fetchone()
    return str(row[0]) if row else None


def _count(db: sqlite3.Connection, root: str | None = None) -> int:
    query = "SELECT count(*) FROM comments WHERE outcome = '' AND root = coalesce(?, root)"
    return int(db.execute(query, (root,)).fetchone()[0])


def _check_room(db: sqlite3.Connection, root: str) -> None:
    if root and _count(db, root) >= MAX_IN_TREE:
        raise Busy(f"This work tree has {MAX_IN_TREE} unsent comments. Send or delete some first.")
