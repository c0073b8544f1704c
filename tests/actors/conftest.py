import contextlib

import pytest

from crook.actors.adapters.database import Database
from tests.support.actors import Rig


@pytest.fixture
async def rig(mock_clock, nursery):
    return Rig(nursery, mock_clock)


@pytest.fixture
def database(home):
    with contextlib.closing(Database(str(home / "crook.db"))) as opened:
        yield opened
