"""Transcripts, and memory once every feature has been used."""

import json
import random
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from tests.bench.serving import ratio
from tests.bench.world import (
    HERE,
    Client,
    Meter,
    Result,
    Rows,
    median,
    megabytes,
    ms,
    now,
    running,
    toggle_file,
)
from tests.support import network
from tests.support.herdr import free_port
from tests.support.push import PushService
from tests.support.transcripts import Claude

GOTHALOS_POLL = 0.25


def _open(daemon, pane):
    started, socket = now(), daemon.socket(f"/agent-transcript?pane={pane.id}")
    socket.next(120)
    socket.until("backlog_complete")
    return socket, now() - started


def _conversation_in(home, repo):
    """The one that the repo's agent names in its session file. crook shows no other."""
    sessions = [json.loads(path.read_text()) for path in home.glob(".claude/sessions/*.json")]
    return next(session["sessionId"] for session in sessions if session["cwd"] == str(repo))


def transcripts(world):
    project, other = world.projects[:2]
    store = Claude(world.home, project.repo, _conversation_in(world.home, project.repo))
    while not store.path.exists() or store.path.stat().st_size < 200e6:
        store.append(*[store.record("assistant", "word " * 200)] * 2000)
    with world.daemon() as daemon, ThreadPoolExecutor(1) as pool:
        pid, rows = daemon.process.pid, Rows.of(daemon)
        usual = median(time.sleep(0.1) or toggle_file(rows, other) for _ in range(10))
        before, opening, edits = megabytes(pid), pool.submit(_open, daemon, project.agent), []
        while not opening.done() or len(edits) % 2:
            time.sleep(0.1)
            edits.append(toggle_file(rows, other))
        grown = megabytes(pid) - before
        measured = (
            f"{opening.result()[1]:.1f} s, +{grown:.0f} MB, an edit meanwhile {ms(median(edits))}"
        )
        unharmed = grown < 20 and median(edits) < 2 * usual
        yield Result(
            "Opening a 200 MB transcript",
            measured,
            f"an edit otherwise {ms(usual)}",
            "no stall, not held",
            unharmed,
        )

        store.say("user", "appended")
        meter, (socket, seconds) = Meter(pid), _open(daemon, project.agent)
        first = opening.result()[1]
        yield Result(
            "Opening it again",
            ms(seconds),
            f"{ms(meter.seconds())} CPU",
            "only what was appended",
            seconds < first / 10,
        )
        delays = []
        for _ in range(30):
            time.sleep(random.uniform(0.05, 0.15))
            started = now()
            store.say("assistant", "more")
            socket.until("entry")
            delays.append(now() - started)
    store.path.unlink()
    against = f"a 250 ms poll averages {ms(GOTHALOS_POLL / 2)} (not run)"
    yield Result(
        "Append → frame", ms(median(delays)), against, "sooner", median(delays) < GOTHALOS_POLL / 2
    )


def every_feature(world):
    service, (_, agent, shells), port = PushService(world.home), world.projects[2], free_port()
    environment = {"SSL_CERT_FILE": str(service.authority_file)}
    config = f'push.service_account = "{service.service_account()}"'
    with (
        running(sys.executable, HERE / "bare.py", str(port), port=port) as bare,
        world.daemon(addr=f"{network.ADDRESS}:0", config=config, env=environment) as daemon,
    ):
        for _ in range(500):
            Client(("127.0.0.1", port)).get("/")
        service.subscribe(daemon)
        daemon.request("POST", "/register-token", json={"token": "phone"})
        assert daemon.post("/testpush").json()["delivered"] == 2
        shells[0].serve()
        url = daemon.watch().chip(shells[0], "dev_server_local")["params"]["url"]
        daemon.post(
            "/review/send", url=url, paneId=agent.id, selections=[], pageNote="x"
        ).raise_for_status()
        script = re.search(r"app-\w+\.js", daemon.get("/").text)[0]
        for path in (
            f"/{script}",
            "/metrics",
            "/snapshot",
            "/diff",
            "/timeline",
            "/agent-state",
            "/commands",
        ):
            daemon.get(path, pane=agent.id).raise_for_status()
        for path in ("/events", "/attach", "/agent-transcript", "/board/stream", "/pulse"):
            daemon.socket(f"{path}?pane={agent.id}&mirror=1").next()
        ours, floor = megabytes(daemon.process.pid), megabytes(bare.pid)
    shells[0].interrupt()
    service.close()
    yield ratio(
        "Memory, every feature in use",
        f"{ours:.0f} MB",
        f"bare Quart {floor:.0f} MB",
        ours / floor,
        2.2,
    )
