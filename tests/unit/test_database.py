import contextlib
import shutil
import sqlite3
from pathlib import Path

import pytest

from crook.actors.adapters.database import MIGRATIONS, Database, StorageError
from crook.actors.observers.agents.numbers import KEY, Numbers
from crook.actors.services.devices.markers import RevocationMarkers
from crook.actors.services.devices.registry import DeviceRegistry

PAGE = 4096


@pytest.fixture
def path(home):
    with contextlib.closing(Database(str(home / "my crook.db"))) as database:
        database.setting("server_id", lambda: "abc")
    return home / "my crook.db"


def execute(path, statement):
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        db.execute(statement)


def test_a_database_from_a_newer_crook_is_left_alone(path):
    execute(path, "PRAGMA user_version = 99")
    with pytest.raises(StorageError, match="newer crook"):
        Database(str(path))


def test_a_first_schema_gains_comments_and_keeps_every_row(home):
    released = Path(__file__).parents[1] / "fixtures/release-01b8b9b/state/crook.db"
    path = shutil.copy(released, home / "crook.db")

    def contents():
        with contextlib.closing(sqlite3.connect(path)) as db:
            return db.execute("PRAGMA user_version").fetchone()[0], set(db.iterdump())

    version, before = contents()
    Database(str(path)).close()
    assert (version, contents()[0]) == (1, len(MIGRATIONS))
    assert before < contents()[1]


def load(path):
    """As the daemon does when it starts."""
    database = Database(str(path))
    DeviceRegistry(database, "admin", RevocationMarkers(path.parent))
    Numbers(database)


DAMAGE = {
    "not a database": lambda path: path.write_bytes(b"nonsense" * 100),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[: 2 * PAGE + 100]),
    "last page overwritten": lambda path: path.write_bytes(path.read_bytes()[:-PAGE] + b"x" * PAGE),
    "table missing": lambda path: execute(path, "DROP TABLE devices"),
    "garbled record": lambda path: execute(path, f"INSERT INTO meta VALUES ('{KEY}', '{{')"),
    "hollow record": lambda path: execute(
        path, f"""INSERT INTO meta VALUES ('{KEY}', '{{"a":null}}')"""
    ),
    "version lost": lambda path: execute(path, "PRAGMA user_version = 0"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_database_is_left_as_it_is_and_gets_its_remedy(path, damage):
    DAMAGE[damage](path)
    before = path.read_bytes()
    with pytest.raises(StorageError, match=f"is damaged: .* `mv '{path}' '{path}'.damaged`"):
        load(path)
    assert path.read_bytes() == before


def test_a_locked_database_is_not_called_damaged(path):
    with (
        contextlib.closing(Database(str(path))) as ours,
        contextlib.closing(sqlite3.connect(path)) as other,
    ):
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(StorageError, match=r"^crook cannot use its database: .* locked\.$"):
            ours.run_now(lambda db: db.execute("DELETE FROM meta"), patience=0)
