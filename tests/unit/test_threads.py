"""Reads that hang cost a bounded number of threads, and hold up nothing else."""

import threading

import pytest
import trio

from crook.actors.support import sweeper, threads
from crook.actors.support.sweeper import Sweeper
from crook.actors.support.threads import DiskTimeout, in_thread
from tests.support.waiting import eventually


class Hang:
    """A read that waits until `end` is called."""

    def __init__(self):
        self.entered, self._ended = [], threading.Event()
        self.end = self._ended.set

    def __call__(self, item=None):
        self.entered.append(item)
        self._ended.wait()


@pytest.fixture
def hang():
    yield (hang := Hang())
    hang.end()


async def give_up_on(read, keys):
    async def one(key):
        with pytest.raises(DiskTimeout):
            await in_thread(read, key=key, within=0.1)

    async with trio.open_nursery() as nursery:
        for key in keys:
            nursery.start_soon(one, key)


@pytest.mark.parametrize(
    ("key", "limit"), [("/dead", threads.MAX_PER_KEY), (None, threads.MAX_WITHOUT_KEY)]
)
async def test_a_key_that_hangs_holds_a_few_threads_and_recovers(hang, key, limit):
    for _ in range(2):
        await give_up_on(hang, [key] * 100)
    assert 0 < len(hang.entered) <= limit
    assert trio.to_thread.current_default_thread_limiter().borrowed_tokens == 0
    assert await in_thread(lambda: "read", key="/alive") == "read"
    hang.end()
    assert await in_thread(lambda: "read", key=key) == "read"


async def test_threads_are_bounded_however_many_keys_hang(hang, monkeypatch):
    monkeypatch.setattr(threads, "MAX_THREADS", 5)
    await give_up_on(hang, range(50))
    assert 0 < len(hang.entered) <= 5
    hang.end()
    for key in range(50):
        assert await in_thread(lambda: "read", key=key) == "read"


async def test_an_error_reaches_the_caller(home):
    with pytest.raises(FileNotFoundError):
        await in_thread((home / "missing").read_text)


async def test_a_sweep_goes_on_past_groups_that_hang_and_keeps_their_late_results(
    hang, monkeypatch
):
    monkeypatch.setattr(sweeper, "STALL", 0.05)
    reads = Sweeper(lambda item: item.islower() or hang(item), group_of=lambda item: item[0])
    results = {}

    async def has_read(*items):
        await reads.sweep(["a1", "X1", "X2", "b1", "Y1", "c1"])
        results.update(reads.take())
        return results.keys() == set(items)

    for _ in range(3):
        results.clear()
        await eventually(lambda: has_read("a1", "b1", "c1"))
    assert sorted(hang.entered) == ["X1", "Y1"]
    assert reads.is_reading("X2")

    hang.end()
    await eventually(lambda: reads.finished() >= {"X1", "Y1"})
    await eventually(lambda: has_read("a1", "X1", "X2", "b1", "Y1", "c1"))
