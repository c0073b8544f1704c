"""The order in which the senders on a connection, and on many, take their turns."""

import trio
import trio.testing

from crook.http.server.send_lock import SendLock


async def test_every_connection_writes_before_any_goes_on():
    steps = []

    async def push():
        async with SendLock():
            steps.append("write")
        steps.append("go on")

    async def bystander():
        await trio.lowlevel.checkpoint()
        steps.append("go on")

    async with trio.open_nursery() as nursery:
        for task in (push, bystander) * 20:
            nursery.start_soon(task)
    assert steps == ["write"] * 20 + ["go on"] * 40


async def test_senders_wait_in_order_and_a_cancelled_one_writes_nothing():
    lock, written, scopes = SendLock(), [], [trio.CancelScope() for _ in range(4)]

    async def send(number):
        with scopes[number]:
            async with lock:
                written.append(number)

    scopes[3].cancel()
    await send(3)
    async with trio.open_nursery() as nursery, lock:
        for number in range(3):
            nursery.start_soon(send, number)
            await trio.testing.wait_all_tasks_blocked()
        scopes[1].cancel()
        assert written == []
    assert written == [0, 2]
