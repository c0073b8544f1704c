"""The push routes inside the test's process, where a socket can be made to stall."""

import json
from types import SimpleNamespace

import trio

from crook.bus.facts.rows import ALL_ACTIONS
from crook.http.app import create_app
from crook.http.routes import suggestions
from crook.http.server import sockets
from tests.support.core import running_core
from tests.support.waiting import eventually


async def test_a_slow_subscriber_skips_to_the_latest_and_delays_nobody(herdr, home, repo, nursery):
    pane, reading = herdr.open(repo).start_agent(), trio.Event()
    quick, slow = [], []

    async def send_quickly(frame):
        quick.append(frame)

    async def send_slowly(frame):
        slow.append(frame)
        await reading.wait()

    async with running_core(home) as (services, _):
        await services.freshness.ensure()
        frames = suggestions.RowFrames(services)
        for send in (send_quickly, send_slowly):
            socket = SimpleNamespace(send=send, send_encoded=send)
            nursery.start_soon(
                suggestions._push_rows, services, frames, socket, {}, None, ALL_ACTIONS
            )
        await eventually(lambda: quick and slow)
        for count in range(2, 7):
            (repo / "first").touch()
            (repo / str(count)).touch()
            await eventually(lambda count=count: f"{count} files" in getattr(quick[-1], "text", ""))
        reading.set()
        await eventually(lambda: getattr(slow[-1], "text", "") == quick[-1].text)
    assert (len(slow), json.loads(slow[-1].text)["pane"]) == (2, pane.id)


async def test_a_quiet_socket_gets_heartbeats(home, monkeypatch):
    monkeypatch.setattr(sockets, "HEARTBEAT_EVERY", 0.01)
    async with running_core(home) as (services, _):
        client = create_app(services).test_client()
        async with client.websocket("/suggestions/stream?token=token") as socket:
            assert (await socket.receive_json())["type"] == "snapshot"
            assert await socket.receive_json() == {"type": "heartbeat"}
