"""What the phone page costs on the wire, and how soon it opens, in a real Chromium."""

import contextlib
import json
import time

import trustme
from playwright.sync_api import sync_playwright

from tests.bench.world import Result, Rows, median, ms
from tests.support import needs, network
from tests.support.bad_link import BadLink
from tests.support.browser import PHONE, QUIET

ROUND_TRIP = 0.3
OPENINGS = 3
CHANGES = 10
AFTERMATH = 600  # In ms: long enough for any request that a change would lead to.
BROWSER_START = 1500  # In ms. Chromium is still busy with itself when it says that it is ready.
LIVE = ".bar .status[data-status=live]"
NOTE_MOMENTS = f"""
    window.moments = {{}};
    const note = (name) => {{ moments[name] ??= performance.now() / 1000; }};
    window.WebSocket = class extends WebSocket {{
        constructor(url) {{ note("connecting"); super(url); }}
    }};
    new MutationObserver(() => {{
        const has = (selector) => document.querySelector(selector);
        if (has(".pane") && has(".link-notice")) requestAnimationFrame(() => note("stale"));
        if (has(".pane button:enabled") && has("{LIVE}")) note("live");
    }}).observe(document, {{ childList: true, subtree: true, attributes: true }});
"""


@contextlib.contextmanager
def _chromium(world, link):
    """A browser that has just been started, with the storage that the last one left."""
    program = needs.program("chromium", "chromium-browser", "google-chrome")
    trust = [
        "--ignore-certificate-errors",
        f"--unsafely-treat-insecure-origin-as-secure={link.url}",
    ]
    with sync_playwright() as playwright:
        context = playwright.chromium.launch_persistent_context(
            world.home / "chromium",
            executable_path=program,
            args=[*QUIET, "--no-proxy-server", *trust],
            **PHONE,
        )
        with contextlib.closing(context):
            yield context.pages[0]


def _install(page, link, daemon):
    page.goto(f"{link.url}/#token={daemon.pair()['bearer']}")
    page.wait_for_function("() => navigator.serviceWorker.controller")
    page.wait_for_function("() => localStorage.getItem('crook.last-seen')")


def _change_status(pane, wait, *counters):
    """For each counter, the median of what it gains over one change."""
    gains = []
    for status in ("working", "idle") * (CHANGES // 2):
        before = [count() for count in counters]
        pane.pose_as("claude", status)
        wait(AFTERMATH)
        gains.append([count() - was for count, was in zip(counters, before, strict=True)])
    return [median(column) for column in zip(*gains, strict=True)]


def status_change(world):
    with contextlib.ExitStack() as cleanup:
        daemon = cleanup.enter_context(world.daemon(addr=f"{network.ADDRESS}:0"))
        world.settle(Rows(daemon.socket("/suggestions/stream").connection))
        pane = world.herdr.open(world.projects[0].repo).pose_as("claude", "idle")
        cleanup.callback(pane.call, "pane.close")

        def reads():
            return daemon.metric("herdr_snapshots")

        count = None
        while count != (count := reads()):  # Herdr up to 0.8 replays its old events at first.
            time.sleep(2)
        (reads_alone,) = _change_status(pane, lambda wait: time.sleep(wait / 1000), reads)
        link, frames, requests = BadLink(daemon, cleanup), [], []
        page = cleanup.enter_context(_chromium(world, link))
        page.on("websocket", lambda one: one.on("framereceived", lambda it: frames.append(it)))
        page.on("request", lambda request: requests.append(request.url))
        _install(page, link, daemon)
        page.wait_for_timeout(3 * AFTERMATH)
        frames.clear()
        requests.clear()
        counters = reads, lambda: link.carried, lambda: len("".join(frames).encode())
        reads_with_page, carried, text = _change_status(pane, page.wait_for_timeout, *counters)
        named = {
            pane_id
            for frame in map(json.loads, frames)
            for part in ("order", "panes", "summaries", "rows")
            for pane_id in frame.get(part, ())
        }
        whole, extra = len(daemon.get("/snapshot").content), reads_with_page - reads_alone
    yield Result(
        "One status change, to a phone",
        f"{carried:.0f} bytes on the wire, {text:.0f} as JSON; panes named: {len(named)}, "
        f"requests: {len(requests)}, extra reads of Herdr: {extra:g}",
        f"/snapshot {whole:,} bytes",
        "that pane alone",
        named == {pane.id} and not requests and extra == 0,
    )


def _open(world, daemon):
    """The median seconds from the navigation to the old rows, and from connecting to live ones."""
    moments = []
    with contextlib.ExitStack() as cleanup:
        link = BadLink(daemon, cleanup, ROUND_TRIP)
        with _chromium(world, link) as page:
            _install(page, link, daemon)
        for _ in range(OPENINGS):
            with _chromium(world, link) as page:
                page.add_init_script(NOTE_MOMENTS)
                page.wait_for_timeout(BROWSER_START)
                page.goto(link.url, wait_until="commit")
                page.wait_for_timeout(5000 * ROUND_TRIP)  # Asking sooner would slow it.
                page.wait_for_function("() => moments.live")
                page.evaluate("new Promise(requestAnimationFrame)")
                moments.append(page.evaluate("moments"))
    stale = median(one.get("stale", float("inf")) for one in moments)
    return stale, median(one["live"] - one["connecting"] for one in moments)


def opening(world):
    """Connecting includes TCP's handshake. That, TLS and the upgrade take a round trip each."""
    pem = world.home / "bench.pem"
    trustme.CA().issue_cert(network.NAME).private_key_and_cert_chain_pem.write_to_path(pem)
    tls = f'tls.cert = "{pem}"\ntls.key = "{pem}"\n'
    for scheme, config, handshakes in (("HTTP", "", 2), ("HTTPS", tls, 3)):
        with world.daemon(addr=f"{network.ADDRESS}:0", config=config) as daemon:
            stale, live = _open(world, daemon)
        trips, rest = divmod(live, ROUND_TRIP)
        if scheme == "HTTPS":
            yield Result(
                "Opening the installed page → the last state, marked stale",
                ms(stale),
                f"any answer {ms(2 * ROUND_TRIP)} or more",
                "sooner than that",
                stale < 2 * ROUND_TRIP,
            )
        yield Result(
            f"Connecting → live, over {scheme}",
            f"{ms(live)}: {trips:.0f} round trips and {ms(rest)}",
            f"the handshakes alone {ms(handshakes * ROUND_TRIP)}",
            "three round trips",
            live <= 3 * ROUND_TRIP,
        )
