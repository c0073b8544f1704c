"""Requests, fan-out, memory and the relay, each against the least that could be spent."""

import contextlib
import selectors
import socket
import sys
import time

import httpx

from tests.bench.world import HERE, Client, Meter, Result, median, megabytes, ms, now, running
from tests.support import network
from tests.support.daemon import TOKEN
from tests.support.herdr import free_port

REQUESTS = 500
SUBSCRIBERS = 1000
BEARER = f"Authorization: Bearer {TOKEN}\r\n"
UPGRADE = (
    "GET {} HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
    f"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n{BEARER}\r\n"
)


def _cpu_per_request(pid, address, path):
    client, meter = Client(address, BEARER), Meter(pid)
    for _ in range(REQUESTS):
        client.get(path)
    return meter.seconds() / REQUESTS


@contextlib.contextmanager
def _audience(address, path, trigger):
    """Gives a function: the seconds from `trigger` until the last subscriber has its frame."""

    def fan_out():
        time.sleep(0.2)
        waiting, started = SUBSCRIBERS, now()
        trigger()
        while waiting:
            waiting -= sum(b'"row"' in key.fileobj.recv(65536) for key, _ in selector.select(30))
        return now() - started

    with selectors.DefaultSelector() as selector, contextlib.ExitStack() as opened:
        for _ in range(SUBSCRIBERS):
            subscriber = opened.enter_context(socket.create_connection(address))
            subscriber.sendall(UPGRADE.format(path).encode())
            while b'"type"' not in subscriber.recv(65536):
                pass
            selector.register(subscriber, selectors.EVENT_READ)
        yield fan_out


def against_bare_quart(world):
    address, (repo, agent, _) = ("127.0.0.1", free_port()), world.projects[0]
    with (
        running(sys.executable, HERE / "bare.py", str(address[1]), port=address[1]) as bare,
        world.daemon(features="") as daemon,
    ):
        pid, path = daemon.process.pid, f"/suggestions?pane={agent.id}"
        daemon.json("/suggestions/all")
        turns = [  # Taken in turn, so that both meet the same noise.
            (_cpu_per_request(pid, daemon.address, path), _cpu_per_request(bare.pid, address, "/"))
            for _ in range(9)
        ]
        ours, floor = map(median, zip(*turns, strict=True))
        yield ratio(
            "CPU for GET /suggestions", ms(ours), f"bare Quart {ms(floor)}", ours / floor, 1.25
        )
        ours, floor = megabytes(pid), megabytes(bare.pid)
        yield ratio("Memory", f"{ours:.0f} MB", f"bare Quart {floor:.0f} MB", ours / floor, 1.6)

        file = repo / "toggled.txt"
        stream = f"/suggestions/stream?pane={agent.id}"
        with (
            _audience(
                daemon.address, stream, lambda: file.unlink() if file.exists() else file.touch()
            ) as edit,
            _audience(address, "/stream", lambda: Client(address).get("/broadcast")) as broadcast,
        ):
            ours, floor = map(median, zip(*[(edit(), broadcast()) for _ in range(14)], strict=True))
        name = "One edit → the last of 1,000 subscribers"
        yield ratio(name, ms(ours), f"bare broadcast {ms(floor)}", ours / floor, 1.5)


def ratio(name, ours, floor, times, most):
    return Result(name, ours, f"{floor}: {times:.2f}×", f"at most {most}×", times <= most)


def relay(world):
    pane, origin, proxy = world.projects[0].shells[2], free_port(), free_port()
    pane.run(f"node {HERE / 'node.cjs'} origin {origin}")
    command = (
        "node",
        "--no-deprecation",
        HERE / "node.cjs",
        "proxy",
        str(proxy),
        f"http://127.0.0.1:{origin}",
    )
    with world.daemon(addr=f"{network.ADDRESS}:0") as daemon, running(*command, port=proxy):
        url = httpx.URL(daemon.watch().chip(pane, "dev_server_local")["params"]["url"])
        cookie = f"Cookie: crook_preview_{url.port}={url.params['crook_preview']}\r\n"
        clients = Client((url.host, url.port), cookie), Client(("127.0.0.1", proxy))
        large = [
            [512 * 2**20 / 1e6 / client.time("/large") for client in clients] for _ in range(5)
        ]
        small = [
            [median(client.time("/") for _ in range(1000)) for client in clients] for _ in range(9)
        ]
    pane.interrupt()
    ours, node = map(median, zip(*large, strict=True))
    against = f"http-proxy {node:.0f} MB/s: {ours / node:.2f}×"
    yield Result(
        "Relay, a 512 MiB body", f"{ours:.0f} MB/s", against, "at least 1.5×", ours >= 1.5 * node
    )
    ours, node = map(median, zip(*small, strict=True))
    yield ratio("Relay, a small request", ms(ours), f"http-proxy {ms(node)}", ours / node, 2)


def shutdown(world):
    pane, times = world.projects[0].agent, []
    for _ in range(5):
        with world.daemon() as daemon:
            for path in ("/events", "/attach", *["/suggestions/stream"] * 50):
                daemon.socket(f"{path}?pane={pane.id}&mirror=1").next()
            started = now()
            daemon.process.terminate()
            assert daemon.process.wait() == 0
            times.append(now() - started)
    yield Result(
        "SIGTERM → exit, sockets open",
        ms(max(times)),
        "the slowest of 5",
        "under 1 s",
        max(times) < 1,
    )
