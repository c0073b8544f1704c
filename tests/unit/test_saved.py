"""A record that outlives a restart."""

import pytest
import trio
import trio.testing

from crook.actors.adapters.database import Database
from crook.actors.adapters.saved import Saved


@pytest.mark.parametrize("turns", range(4))
async def test_a_change_just_before_the_end_is_saved(tmp_path, turns):
    """However far its save had come, as when it waits behind another record's."""
    database = Database(str(tmp_path / "crook.db"))
    records = {key: Saved(database, key, dict[str, int]) for key in "ab"}
    async with trio.open_nursery() as nursery:
        for record in records.values():
            nursery.start_soon(record.keep_saving)
        await trio.testing.wait_all_tasks_blocked()
        for record in records.values():
            record.put("last", 1)
        for _ in range(turns):
            await trio.lowlevel.checkpoint()
        nursery.cancel_scope.cancel()
    assert [Saved(database, key, dict[str, int]).items for key in records] == [{"last": 1}] * 2
    database.close()
