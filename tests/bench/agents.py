"""How soon news of Herdr's and of an agent's reaches a subscriber."""

import json
import random
import socket
import time
from concurrent.futures import ThreadPoolExecutor

from tests.bench.world import (
    Result,
    Rows,
    median,
    ms,
    now,
)


def herdr_events(world):
    herdr, delays, reads = world.herdr, [], []
    with world.daemon() as daemon, socket.socket(socket.AF_UNIX) as events:
        rows = Rows.of(daemon)
        events.connect(herdr.socket_path)
        params = {"subscriptions": [{"type": "pane.closed"}]}
        events.sendall(
            json.dumps({"id": "", "method": "events.subscribe", "params": params}).encode() + b"\n"
        )
        lines = events.makefile()
        with ThreadPoolExecutor(1) as pool:
            for _ in range(20):
                pane = herdr.open(world.home)
                rows.when(pane, "[]")
                time.sleep(random.uniform(0.2, 0.3))
                started = now()
                herdr.call("session.snapshot")
                reads.append(now() - started)
                heard = pool.submit(
                    lambda id_=pane.id: next(now() for line in lines if f'"{id_}"' in line)
                )
                pane.call("pane.close")
                delays.append(rows.when(pane, "null") - heard.result())
    delay, read = median(delays), median(reads)
    yield Result(
        "Herdr's event → subscriber",
        ms(delay),
        f"one snapshot {ms(read)}",
        "that + 10 ms",
        delay <= read + 0.01 if delay >= 0 else None,  # Negative: Herdr told crook first.
    )
