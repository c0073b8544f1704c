import contextlib

import pytest
import trio

from crook.actors.adapters.database import Database
from tests.support.actors import Rig


@pytest.fixture
async def rig(mock_clock, nursery):
    # pytest-trio installs only a clock that the test itself names, and most name just `rig`.
    trio.lowlevel.current_root_task()._runner.clock = mock_clock
    return Rig(nursery, mock_clock)


@pytest.fixture
def database(home):
    with contextlib.closing(Database(str(home / "crook.db"))) as opened:
        yield opened
