"""Chromium as a phone. A conftest that needs these fixtures imports them."""

import json
import os
import re
from pathlib import Path
from urllib.parse import quote

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import needs, network
from tests.support.waiting import PATIENCE

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
# A real phone's localhost is the phone. This rule covers IP literals too.
ONLY_THE_TAILNET = f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {network.NAME}"
PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
LAPTOP = {"viewport": {"width": 1280, "height": 800}}
PNG = {"name": "a.png", "mimeType": "image/png", "buffer": b"\x89PNG\r\n\x1a\n"}

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture
def launch(tailnet, home, cleanup):
    """Opens Chromium, as a phone unless told otherwise."""
    executable = needs.program("chromium", "chromium-browser", "google-chrome")
    playwright = cleanup.enter_context(sync_playwright())

    def launch(*flags, **options):
        context = playwright.chromium.launch_persistent_context(
            "",
            executable_path=executable,
            args=[*QUIET, "--no-proxy-server", *flags],
            **(options or PHONE | {"device_scale_factor": 2}),
        )
        cleanup.callback(context.close)
        context.set_default_timeout(PATIENCE * 2000)
        return context

    return launch


@pytest.fixture
def phone(launch):
    page, complaints = launch().pages[0], []
    page.on("pageerror", lambda error: complaints.append(error.message))
    page.on("console", lambda m: "Content Security Policy" in m.text and complaints.append(m.text))
    yield page
    assert complaints == []


@pytest.fixture
def far_phone(launch):
    """A phone that reaches this machine by its name alone. `problems` is what its console says."""
    page = launch(ONLY_THE_TAILNET).pages[0]
    page.problems, crashes = [], []
    page.on("pageerror", lambda error: crashes.append(error.message))
    page.on("console", lambda m: m.type in ("warning", "error") and page.problems.append(m.text))
    yield page
    print(*page.problems, sep="\n")  # Shown if the test has failed.
    assert crashes == []
    assert not [text for text in page.problems if "Content Security Policy" in text]


@pytest.fixture
def shot():
    """With TEST_SCREENSHOTS set to a folder, saves the screen there in both themes."""

    def save(page, name):
        for theme in ("dark", "light") if (folder := os.environ.get("TEST_SCREENSHOTS")) else ():
            page.emulate_media(color_scheme=theme)
            page.screenshot(path=Path(folder, f"{name}-{theme}.png"), animations="disabled")

    return save


def serve_on_tailnet(start_daemon):
    """A daemon that the phone reaches by plain http, which is not a secure context."""
    config = 'server_name = "box"\nmachines.desk = "https://desk.tailnet.test"'
    return start_daemon(addr=f"{network.ADDRESS}:8787", config=config)


def pair(phone, daemon):
    phone.goto(f"http://{network.NAME}:8787/#pair={daemon.post('/admin/pairing').json()['code']}")
    expect(phone.get_by_role("heading", name="box")).to_be_visible()
    button(phone, "Not now").dispatch_event("click")  # The guide to alerts.
    return phone


def expect_link(page, state):
    """Wait for the link's state. What a page last saw meets most expectations before it is live."""
    expect(page.locator(f".bar .status[data-status={state}]")).to_be_visible()


def visit(page, pane, screen="pane"):
    page.evaluate("(to) => { location.hash = to }", f"#/{screen}/{quote(pane.id, safe='')}")


def chip(page, label):
    return page.locator(".chip").filter(has_text=label)


def hold(target):
    """A long press. Unlike a tap, an event is dispatched to a disabled chip too, which drops it."""
    expect(target).to_be_enabled()
    target.dispatch_event("contextmenu")


def card(within):
    return within.get_by_label("The agent's question")


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def centre(box):
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def alter_board(page, change):
    """From the next load on, `change` edits each frame of the board before the page gets it."""

    def connect(socket):
        def pass_on(text):
            change(frame := json.loads(text))
            socket.send(json.dumps(frame))

        socket.connect_to_server().on_message(pass_on)

    page.route_web_socket(re.compile("/board/stream"), connect)


def lose_reply(page, path, status=None):
    """The next request there reaches crook, but the link drops or a proxy gives this status."""

    def lose(route):
        url = route.request.url.replace(network.NAME, network.ADDRESS)
        headers, body = route.request.headers, route.request.post_data_buffer
        httpx.post(url, headers=headers, content=body, trust_env=False, timeout=60)
        if status:
            route.fulfill(status=status, content_type="text/plain", body="Bad Gateway")
        else:
            route.abort()

    page.route(f"**{path}", lose, times=1)
