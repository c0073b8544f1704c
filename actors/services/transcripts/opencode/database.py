"""What the readers of both versions' tables need."""

import contextlib
import datetime
import os
import sqlite3
import urllib.parse
from collections.abc import Iterator

from crook.actors.support.json_objects import Json


@contextlib.contextmanager
def reading(path: str) -> Iterator[sqlite3.Connection]:
    """Open the database for one consistent read. Raises OSError.

    Plain mode=ro would still make and write SQLite's side files.
    """
    mode = "mode=ro&readonly_shm=1" if os.path.exists(f"{path}-shm") else "mode=ro&immutable=1"
    try:
        address = f"file:{urllib.parse.quote(os.fsencode(path))}?{mode}"
        with contextlib.closing(sqlite3.connect(address, timeout=2, uri=True)) as db:
            db.execute("BEGIN")
            yield db
    except sqlite3.Error as error:
        raise OSError(f"opencode's database cannot be read: {error}") from None


def created_at(times: Json) -> str:
    """When a message was made, in RFC 3339. Empty if that is not known."""
    with contextlib.suppress(KeyError, TypeError, ValueError, OverflowError):
        moment = datetime.datetime.fromtimestamp(times["created"] / 1000, datetime.UTC)
        return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return ""
