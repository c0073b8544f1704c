"""How soon news of Herdr's and of an agent's reaches a subscriber."""

import contextlib
import json
import os
import random
import socket
import socketserver
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from tests.bench.world import Result, Rows, World, median, ms, now
from tests.support.daemon import crook
from tests.support.herdr import subscribe
from tests.support.mock_model import MockModel
from tests.support.real_agents import runs, wait_for_rest
from tests.support.repos import make_repo

CLOSINGS = 20
QUESTIONS = 15


@contextlib.contextmanager
def _tapped(herdr):
    """Stand in Herdr's place and pass everything on. Gives the moment of each event, as it goes."""
    path, aside, events = herdr.socket_path, f"{herdr.socket_path}.real", []

    class Forwarder(socketserver.StreamRequestHandler):
        def handle(self):
            request = self.rfile.readline()
            with socket.socket(socket.AF_UNIX) as real, contextlib.suppress(OSError):
                real.connect(aside)
                real.sendall(request)
                for line in real.makefile("rb"):
                    if b"events.subscribe" in request:
                        events.append(now())
                    self.wfile.write(line)

    os.rename(path, aside)
    with socketserver.ThreadingUnixStreamServer(path, Forwarder) as server:
        server.daemon_threads, server.block_on_close = True, False
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield events
        finally:
            server.shutdown()
            os.rename(aside, path)


def _wait_for_lull(events):
    """An older Herdr replays its history to a new subscriber, and sends events on a tick."""
    while now() - events[-1] < 0.5:
        time.sleep(0.1)


def herdr_events(world):
    """From the moment at which Herdr's word of a closed pane is handed to crook's own socket."""
    herdr, delays, reads = world.herdr, [], []
    with _tapped(herdr) as events, world.daemon() as daemon:
        world.settle(rows := Rows.of(daemon))
        while len(delays) < CLOSINGS:
            pane = herdr.open(world.home)
            rows.when(pane, "[]")
            time.sleep(0.3)
            _wait_for_lull(events)
            started, before = now(), len(events)
            herdr.call("session.snapshot")
            reads.append(now() - started)
            pane.call("pane.close")
            gone = rows.when(pane, "null")
            if events[before:] and events[before] < gone:  # Or else an audit came first.
                delays.append(gone - events[before])
    delay, read = median(delays), median(reads)
    yield Result(
        "Herdr's event, as it reaches crook → subscriber",
        ms(delay),
        f"one snapshot {ms(read)}",
        "that + 10 ms",
        delay <= read + 0.01,
    )


def _moment_of(text, frames):
    """When the next frame comes that holds this text, by the clock on the wall."""
    return next(time.time() for frame in frames if text in json.dumps(frame))


def questions(_):
    """The real Claude Code asks to run a command. It notes that moment in its session file."""
    ours, theirs = [], []
    with contextlib.ExitStack() as cleanup:
        model = cleanup.enter_context(contextlib.closing(MockModel()))
        model.latency = 1
        world = World(cleanup, 0, model=model)
        agents, repo = world.agents, make_repo(world.home / "repo")
        agents.trust(repo)
        crook("integrate")
        daemon = cleanup.enter_context(world.daemon())
        pane = agents.start(agents.open(world.herdr, repo), "claude")
        wait_for_rest(daemon, pane)
        status = {"type": "pane.agent_status_changed", "pane_id": pane.local_id}
        of_herdr = subscribe(world.herdr, cleanup, status)
        of_crook = iter(daemon.socket("/board/stream").next, None)
        session = world.home / f".claude/sessions/{pane.job().pid}.json"
        with ThreadPoolExecutor(2) as pool:
            for number in range(QUESTIONS):
                time.sleep(random.uniform(0.5, 1))
                model.on(f"job {number}.", runs("claude", f"touch {number}"))
                heard = [
                    pool.submit(_moment_of, f'"body": "touch {number}"', of_crook),
                    pool.submit(_moment_of, '"blocked"', of_herdr),
                ]
                agents.prompt_at_desk(pane, f"job {number}.")
                moments = [one.result() for one in heard]
                asked_at = json.loads(session.read_text())["statusUpdatedAt"] / 1000
                for delays, moment in zip((ours, theirs), moments, strict=True):
                    delays.append(moment - asked_at)
                assert daemon.json("/question", pane=pane.id)["question"]["id"].startswith("claude")
                pane.answer_dialog("1", showing="Do you want to proceed?")
                wait_for_rest(daemon, pane)
    delay, status = median(ours), median(theirs)
    yield Result(
        "An agent's question → the page's frame",
        ms(delay),
        f"Herdr's status {ms(status)}: {status / delay:.1f}× later",
        "5×",
        status >= 5 * delay,
    )
