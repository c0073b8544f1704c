"""RequestKeys, with work that the test lets finish."""

import time

import pytest
import trio

from crook.actors.services.background import BackgroundTasks
from crook.actors.services.devices.markers import RevocationMarkers
from crook.actors.services.devices.registry import DeviceRegistry
from crook.actors.support.errors import Busy, Invalid
from crook.http.server import request_keys
from crook.http.server.request_keys import KeyReused, Outcome, RequestKeys


class Server:
    def __init__(self, rig, database, home):
        self.background = rig.start(BackgroundTasks)
        self.devices = DeviceRegistry(database, "admin", RevocationMarkers(home))
        self.keys = RequestKeys(self.background, self.devices)
        self.done, self.answers = [], []

    async def ask(self, key, *, takes=0, size=1, **request):
        async def work():
            if takes:
                await trio.sleep(takes)
            self.done.append(key)
            return Outcome(200, "text/plain", str(len(self.done)).encode() * size)

        request = {"credential": "admin", "route": "prompt", "body": b"hi"} | request
        outcome = await self.keys.once(work, key=key, **request)
        self.answers.append(outcome)
        return outcome


@pytest.fixture
async def server(rig, database, home):
    server = Server(rig, database, home)
    await rig.settle()
    return server


async def test_repeats_share_one_outcome_though_the_first_caller_hung_up(rig, server):
    async with trio.open_nursery() as first:
        first.start_soon(lambda: server.ask("a", takes=5))
        await rig.advance(1)
        first.cancel_scope.cancel()
    rig.nursery.start_soon(server.ask, "a")
    with pytest.raises(KeyReused):
        await server.ask("a", body=b"other")
    await rig.advance(5)
    await server.ask("a")
    assert (server.done, [answer.body for answer in server.answers]) == (["a"], [b"1", b"1"])


async def test_asking_for_an_outcome_does_nothing_and_spends_an_unused_key(rig, server):
    rig.nursery.start_soon(lambda: server.ask("slow", takes=5))
    await rig.advance(1)
    rig.nursery.start_soon(lambda: server.ask("slow", body=b"", is_outcome_only=True))
    await rig.advance(5)
    assert [answer.body for answer in server.answers] == [b"1", b"1"]
    assert (await server.ask("late", body=b"", is_outcome_only=True)).status == 412
    assert (await server.ask("late")).status == 412
    assert server.done == ["slow"]


async def test_a_repeat_is_not_done_if_its_key_may_have_been_forgotten(server, monkeypatch):
    assert (await server.ask("before the start", age="3600000")).status == 424
    assert (await server.ask("before the start")).status == 424
    assert (await server.ask("new", age="0")).status == 200
    assert (await server.ask("new", age="3600000")).status == 200
    for age in ("", "-1", "1.5", "9" * 400):
        with pytest.raises(Invalid):
            await server.ask("odd", age=age)

    # The computer's date is put right, as on one that starts without knowing it.
    tomorrow = time.time() + 86400
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: tomorrow)
        assert (await server.ask("before the date was set", age="3600000")).status == 424

    start = request_keys._now()

    def ask_after(seconds, key, **request):
        monkeypatch.setattr(request_keys, "_now", lambda: start + seconds)
        return server.ask(key, **request)

    phone, _ = await server.devices.pair("phone")
    assert (await ask_after(9, "last pairing's", age="8000", credential=phone.id)).status == 424
    assert (await ask_after(9, "this one's", age="0", credential=phone.id)).status == 200

    monkeypatch.setattr(request_keys, "MAX_KEYS", 1)
    await ask_after(10, "pushed out")
    await ask_after(20, "later")
    assert (await ask_after(30, "pushed out", age="20001")).status == 424
    assert server.done == ["new", "this one's", "pushed out", "later"]


async def test_a_key_belongs_to_one_credential_and_route(server):
    phone, _ = await server.devices.pair("phone")
    for other in ({}, {"credential": phone.id}, {"route": "send"}):
        await server.ask("a", **other)
    assert server.done == ["a"] * 3


async def test_revoking_ends_the_work_and_tells_nothing(rig, server):
    phone, _ = await server.devices.pair("phone")
    await server.ask("old", credential=phone.id)
    for _ in range(2):
        rig.nursery.start_soon(lambda: server.ask("a", takes=5, credential=phone.id))
    await rig.advance(1)
    await server.devices.revoke(phone.id)
    await rig.advance(5)
    await server.ask("old", takes=1, credential=phone.id)
    assert (server.done, [answer.status for answer in server.answers[1:]]) == (["old"], [401] * 3)


@pytest.mark.parametrize(("bound", "value"), [("MAX_KEYS", 3), ("MAX_BYTES", 290)])
async def test_the_oldest_that_has_ended_is_forgotten(rig, server, monkeypatch, bound, value):
    monkeypatch.setattr(request_keys, bound, value)
    phone, _ = await server.devices.pair("phone")
    await server.ask("phone's", credential=phone.id)
    rig.nursery.start_soon(lambda: server.ask("slow", takes=5))
    await rig.settle()
    for key in "abccb":
        await server.ask(key, size=100)
    rig.nursery.start_soon(server.ask, "slow")
    await server.ask("a")
    await server.ask("phone's", credential=phone.id)
    await rig.advance(5)
    assert server.done == ["phone's", "a", "b", "c", "a", "slow"]


async def test_a_reply_too_large_to_keep_is_still_not_done_twice(server):
    assert (await server.ask("a", size=request_keys.MAX_REPLY + 1)).status == 200
    assert ((await server.ask("a")).status, server.done) == (410, ["a"])


async def test_a_crash_uses_up_only_the_keys_whose_work_had_begun(rig, server):
    async def cut_short():
        with pytest.raises(Busy):
            await server.ask("begun", takes=5)

    rig.nursery.start_soon(cut_short)
    await rig.crash(server.background)
    with pytest.raises(Busy):
        await server.ask("refused")
    await rig.restart(server.background)
    assert [(await server.ask(key)).status for key in ("begun", "refused")] == [503, 200]
