"""From the QR code to a test alert, and what the menu says when alerts fail.

Chromium cannot reach its own push service here, so its PushManager is replaced by one that hands
out subscriptions of the stand-in service.
"""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support import network
from tests.support.axe import violations
from tests.support.browser import PHONE, button
from tests.support.waiting import eventually_sync

APPLE = "AppleWebKit/605.1.15 (KHTML, like Gecko)"
IPHONE = f"Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) {APPLE}"
SAFARI = f"{IPHONE} Version/18.5 Mobile/15E148 Safari/604.1"
PUSH_MANAGER = """(service, keys) => {
  const held = (endpoint) => endpoint && {
    endpoint, toJSON: () => ({ keys }), unsubscribe: async () => delete localStorage.endpoint,
  };
  PushManager.prototype.getSubscription = async () => held(localStorage.endpoint) ?? null;
  PushManager.prototype.subscribe = async () =>
    held((localStorage.endpoint ??= `${service}/${crypto.randomUUID()}`));
}"""


@pytest.fixture
def daemon(push_service, herdr, start_daemon):
    daemon = start_daemon(config='server_name = "box"')  # On loopback, a secure context.
    push_service.vapid_key = daemon.json("/push/key")["key"]
    return daemon


def qr_link(daemon, url=None):
    return f"{url or daemon.url}/#pair={daemon.post('/admin/pairing').json()['code']}"


def allow_push(page, push_service, service="https://push.service.test"):
    page.context.grant_permissions(["notifications"])
    page.add_init_script(
        f"({PUSH_MANAGER})({json.dumps(service)}, {json.dumps(push_service.keys)})"
    )


def guide(page):
    return page.get_by_role("region", name="Alerts")


def devices(daemon):
    return {one["device"]: one["on"] for one in daemon.json("/admin/status")["alerts"]}


def start_url(page):
    """What an icon added now would open, as the browser itself reads the manifest."""
    return page.context.new_cdp_session(page).send("Page.getAppManifest")["manifest"]["startUrl"]


def test_an_iphone_is_led_to_the_home_screen_and_its_app_to_a_test_alert(
    push_service, daemon, launch, shot
):
    safari = launch(**PHONE, user_agent=SAFARI).pages[0]
    safari.add_init_script("delete window.PushManager; delete window.Notification")
    safari.goto(qr_link(daemon))
    expect(safari.get_by_role("heading", level=1)).to_have_text("Add crook to your Home Screen")
    shot(safari, "guide-home-screen")
    icon = start_url(safari)
    assert safari.evaluate("localStorage['crook.token']") not in icon

    app = launch(**PHONE, user_agent=SAFARI).pages[0]  # It has storage of its own.
    app.add_init_script("navigator.standalone = true")
    allow_push(app, push_service, "https://web.push.apple.com")
    app.goto(icon)
    expect(guide(app)).to_contain_text("Get alerts here")
    shot(app, "guide-turn-on")
    button(app, "Turn on alerts").tap()
    button(app, "Send a test alert").tap()
    assert push_service.wait_for(1)["notification"]["navigate"] == f"{daemon.url}/#/"
    expect(guide(app)).to_contain_text("on its way")
    shot(app, "guide-tested")
    button(app, "Done").tap()
    app.goto("about:blank")
    app.goto(icon)  # Its code is spent by now.
    expect(app.get_by_text("No panes yet")).to_be_visible()
    expect(guide(app)).to_have_count(0)
    assert devices(daemon) == {"iPhone app": True, "iPhone browser": False}

    # An app that has lost its pairing gets another from the browser, with no computer at hand.
    app.evaluate("localStorage.clear()")
    app.goto("about:blank")
    app.goto(icon)
    expect(app.get_by_role("alert")).to_contain_text("used or has expired")
    shot(app, "guide-spent")
    button(safari, "Continue here without alerts").tap()
    safari.get_by_label("Menu").tap()
    shot(safari, "guide-safari-menu")
    button(safari, "Add to Home Screen").tap()
    app.get_by_label("Pairing code").fill(safari.locator(".handover code").inner_text())
    button(app, "Pair").tap()
    expect(app.get_by_text("No panes yet")).to_be_visible()
    assert violations(safari) == []


def test_each_kind_of_browser_is_told_its_own_way(daemon, phone, shot):
    android = "Mozilla/5.0 (Linux; Android 15; Pixel 9; wv) AppleWebKit/537.36 Chrome/130.0"
    ipad = f"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) {APPLE} Version/18.5 Safari/605.1.15"
    session = phone.context.new_cdp_session(phone)
    session.send("Emulation.setTouchEmulationEnabled", {"enabled": True, "maxTouchPoints": 5})

    def open_as(agent, url):
        session.send("Emulation.setUserAgentOverride", {"userAgent": agent})
        phone.goto("about:blank")
        phone.goto(url)

    for agent, words in (
        (ipad, "Add crook to your Home Screen"),
        (f"{IPHONE} CriOS/130.0 Mobile/15E148 Safari/604.1", "in the address bar"),
        (f"{IPHONE} Mobile/15E148 Instagram 350.0", "Open crook in Safari"),
        (android, "Open crook in your browser"),
    ):
        open_as(agent, qr_link(daemon))
        expect(phone.locator(".handover")).to_contain_text(words)
    shot(phone, "guide-in-app")
    assert "iPad browser" in devices(daemon)

    # The link goes on to Safari, which leaves its code for the app unless told to use it.
    link = phone.url
    phone.evaluate("localStorage.clear()")
    open_as(SAFARI, link)
    expect(phone.locator(".handover")).to_contain_text("Add crook to your Home Screen")
    button(phone, "Continue here without alerts").tap()
    expect(phone.get_by_text("No panes yet")).to_be_visible()
    expect(guide(phone)).to_have_count(0)


def test_an_obstacle_is_named_once_with_its_fix(herdr, start_daemon, tailnet, phone, shot):
    daemon = start_daemon(addr="0.0.0.0:8787")
    phone.goto(qr_link(daemon, f"http://{network.NAME}:8787"))
    expect(guide(phone)).to_contain_text("Alerts need HTTPS. Run “crook setup”")
    shot(phone, "guide-http")
    button(phone, "Not now").tap()
    phone.reload()
    expect(phone.get_by_text("No panes yet")).to_be_visible()
    expect(guide(phone)).to_have_count(0)

    phone.context.grant_permissions([])  # Which denies the rest.
    phone.goto(qr_link(daemon, "http://127.0.0.1:8787"))
    expect(guide(phone)).to_contain_text("Notifications are blocked")
    assert start_url(phone) == "http://127.0.0.1:8787/"


def test_the_menu_shows_what_crook_holds(push_service, daemon, phone, shot):
    allow_push(phone, push_service)
    phone.goto(f"{daemon.url}/#token={daemon.pair()['bearer']}")
    menu = phone.get_by_role("dialog")
    phone.get_by_label("Menu").tap()
    phone.route("**/push/subscribe", lambda route: route.abort(), times=1)
    button(menu, "Turn alerts on").tap()
    expect(menu.get_by_role("alert")).to_be_visible()
    expect(button(menu, "Turn alerts on")).to_be_enabled()
    assert devices(daemon) == {"phone": False}

    button(menu, "Turn alerts on").tap()
    push_service.refusals = [(403, '{"reason": "<b>BadJwtToken</b>"}'), (403, "Bad <b>key"), (410,)]
    for reason in ("alert (403).", "403: Bad <b>key", "has ended this subscription"):
        button(menu, "Send a test alert").tap()
        expect(menu.get_by_role("alert")).to_contain_text(reason)
    expect(button(menu, "Turn alerts on")).to_be_enabled()
    shot(phone, "guide-menu-stopped")

    phone.reload()
    expect(guide(phone)).to_contain_text(re.compile("Alerts have stopped.*410"))
    assert devices(daemon) == {"phone": False}
    shot(phone, "guide-stopped")
    button(phone, "Turn on").tap()
    button(phone, "Send a test alert").tap()
    assert push_service.wait_for(1)["to"] != push_service.attempts[0]
    assert violations(phone) == []

    # The browser renews it while the worker cannot reach crook.
    phone.evaluate("localStorage.endpoint = 'https://push.service.test/renewed'")
    phone.reload()
    button(phone, "Send a test alert").tap()
    assert push_service.wait_for(2)["to"] == "/renewed"
    assert daemon.post("/testpush").json()["delivered"] == 1  # Not to the old one too.

    # The browser drops it, and the person leaves it at that.
    phone.evaluate("delete localStorage.endpoint")
    phone.reload()
    button(phone, "Leave off").tap()
    expect(guide(phone)).to_have_count(0)
    assert devices(daemon) == {"phone": False}


def test_a_phone_of_an_older_release_keeps_its_alerts_and_sees_no_guide(
    push_service, daemon, phone
):
    endpoint, bearer = "https://web.push.apple.com/old", daemon.pair()["bearer"]
    push_service.subscribe(daemon, endpoint, token=bearer)
    allow_push(phone, push_service)
    phone.goto(f"{daemon.url}/health")
    phone.evaluate(
        """async ([bearer, endpoint]) => {
            Object.assign(localStorage, { "crook.token": bearer, endpoint });
            await (await caches.open("alerts")).put("bearer", new Response(bearer));
        }""",
        [bearer, endpoint],
    )
    phone.goto(daemon.url)
    phone.get_by_label("Menu").tap()
    button(phone, "Send a test alert").tap()
    assert push_service.wait_for(1)["notification"]["navigate"] == f"{daemon.url}/#/"
    expect(phone.locator(".guide")).to_have_count(0)


def test_the_worker_renews_a_subscription_and_opens_the_pane_when_focus_fails(
    push_service, daemon, phone
):
    allow_push(phone, push_service)
    with phone.context.expect_event("serviceworker") as started:
        phone.goto(qr_link(daemon))
    button(phone, "Turn on alerts").tap()
    expect(guide(phone)).to_contain_text("Alerts are on")
    worker = started.value
    worker.evaluate(
        """() => { self.fire = (type, fields) => new Promise((waitUntil) =>
            dispatchEvent(Object.assign(new Event(type), fields, { waitUntil }))) }"""
    )

    asked = worker.evaluate(
        """async ([old, keys]) => {
            let asked;
            PushManager.prototype.subscribe = async (options) => {
                asked = options;
                return { endpoint: "https://push.service.test/new", toJSON: () => ({ keys }) };
            };
            await fire("pushsubscriptionchange", { oldSubscription: { endpoint: old } });
            return asked;
        }""",
        [phone.evaluate("localStorage.endpoint"), push_service.keys],
    )
    assert asked == {"userVisibleOnly": True, "applicationServerKey": push_service.vapid_key}
    daemon.post("/testpush")
    assert push_service.attempts == ["/new"]

    # Chromium refuses focus() outside a real tap, as iOS may within one.
    opened = worker.evaluate(
        """async () => {
            let opened;
            clients.openWindow = async (url) => { opened = String(url) };
            const notification = { data: { agent: "w1:p1" }, close() {} };
            await fire("notificationclick", { notification });
            return opened;
        }"""
    )
    assert opened == f"{daemon.url}/#/pane/w1%3Ap1"
    eventually_sync(lambda: phone.evaluate("location.href") == opened)
