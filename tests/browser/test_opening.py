"""Opening the page: from its copy, with what it last saw, and in the build that crook serves."""

import json
import re
from types import SimpleNamespace
from urllib.parse import unquote

import pytest
from playwright.sync_api import expect

from tests.support.bad_link import BadLink
from tests.support.browser import LAPTOP, alter_board, button, card, chip, expect_link, visit
from tests.support.desk import ASKING, busy_desk
from tests.support.waiting import eventually_sync

STORED = "localStorage.getItem('crook.last-seen')"
UNLOCK = "document.dispatchEvent(new Event('visibilitychange'))"
BUILD = "document.querySelector('[name=crook-build]')?.content"
IMPORT_OLD_FILE = """async () => {
    const [name, headers] = ["./Chat-AAAA2222.js", { "Content-Type": "text/javascript" }];
    await (await caches.open("shell")).put(name, new Response("export default 'old'", { headers }));
    return (await import(new URL(name, location))).default;
}"""
ALTER_STORED = """(change) => {
    const stored = JSON.parse(localStorage.getItem("crook.last-seen"));
    new Function("seen", change)(stored.seen);
    localStorage.setItem("crook.last-seen", JSON.stringify(stored));
}"""
TAP_ALERT = """(agent) => new Promise((waitUntil) => {
    WindowClient.prototype.focus = async function () { return this };  // It needs a real tap.
    const notification = { data: { agent }, close() {} };
    dispatchEvent(Object.assign(new Event("notificationclick"), { notification, waitUntil }));
})"""
AGE_THE_COPY = """async () => {
    const cache = await caches.open("shell");
    const served = await (await cache.match("index")).text();
    const index = served.replace(/(build" content=")\\w+/, "$1old");
    await cache.put("index", new Response(index, { headers: { "Content-Type": "text/html" } }));
}"""


@pytest.fixture
def app(launch, daemon, cleanup):
    """The page after one visit, with its worker, behind a link that can be cut."""
    link, device, crashes = BadLink(daemon, cleanup), daemon.pair(), []
    page = launch(f"--unsafely-treat-insecure-origin-as-secure={link.url}").pages[0]
    page.on("pageerror", lambda error: crashes.append(error.message))
    page.goto(f"{link.url}/#token={device['bearer']}")
    page.wait_for_function("() => navigator.serviceWorker.controller")
    expect_link(page, "live")
    yield SimpleNamespace(page=page, link=link, device=device)
    assert crashes == []


def open_again(page):
    page.reload(wait_until="commit")
    expect(page.locator(".bar")).to_be_visible()


def open_offline_having_seen(app, change):
    """`change` is JavaScript that alters `seen`."""
    app.page.goto(f"{app.link.url}/health")
    app.page.evaluate(ALTER_STORED, change)
    app.link.drop()
    app.page.goto(app.link.url, wait_until="commit")
    expect(app.page.locator(".bar")).to_be_visible()


def open_offline_with_terminal(app, pane, terminal):
    row = f"seen.members.find((one) => one.pane.pane_id === '{pane.id}')"
    open_offline_having_seen(app, f"{row}.pane.terminal_id = '{terminal}'")


def come_online(app):
    app.link.restore()
    app.page.evaluate(UNLOCK)  # It gives up the connections that stay silent.


def test_it_opens_with_what_it_last_saw_and_none_of_that_acts(app, daemon, herdr, home, shot):
    page, desk = app.page, busy_desk(herdr, daemon, home)
    expect(card(page)).to_have_count(3)
    expect(chip(page, f"Open :{desk.port}")).to_be_visible()
    expect(chip(page, "Review changes")).to_be_visible()
    grant = chip(page, f"Open :{desk.port}").get_attribute("href").rpartition("/")[2]
    shot(page, "opening-live")

    app.link.drop()
    open_again(page)
    expect(page.locator(".link-notice")).to_contain_text(re.compile(r"Not live yet \d+ s old"))
    expect(page.get_by_role("heading", name="box")).to_be_visible()
    expect(card(page).filter(has_text=ASKING[0][3])).to_be_visible()
    expect(chip(page, f"Open :{desk.port}")).to_be_disabled()
    shot(page, "opening-stale")
    assert grant not in page.evaluate(STORED)
    page.wait_for_function("() => performance.now() > 2000")  # Longer than any guard of a tap.
    expect(page.locator(".pane button:enabled, .pane a:not([href^='#/pane/'])")).to_have_count(0)

    page.locator(f'[data-pane="{desk.asking[0].id}"] .pane-link').tap()
    expect(page.get_by_role("heading", name=ASKING[0][2])).to_be_visible()
    expect(page.locator("textarea, fieldset, .chip")).to_have_count(0)
    shot(page, "opening-stale-pane")
    page.get_by_label("Back").tap()

    desk.asking[0].call("pane.close")
    come_online(app)
    expect_link(page, "live")
    expect(card(page)).to_have_count(2)
    expect(button(card(page).first, "Yes")).to_be_enabled()
    expect(chip(page, f"Open :{desk.port}")).to_have_attribute("href", re.compile(re.escape(grant)))

    daemon.stop()
    open_again(page)
    expect(page.get_by_role("alert")).to_contain_text(", so this may be out of date")
    expect(card(page)).to_have_count(2)


def tap_and_wait(app, link):
    link.tap()
    expect(app.page.get_by_text("This pane opens once it answers")).to_be_visible()


def by_its_row(app, row):
    tap_and_wait(app, row.locator(".pane-link"))
    come_online(app)


def by_its_question(app, row):
    tap_and_wait(app, card(row).get_by_role("link"))
    come_online(app)


def twice_before_the_page_has_moved(app, row):
    row.locator(".pane-link").evaluate("(link) => (link.click(), link.click())")
    expect(app.page.get_by_text("This pane opens once it answers")).to_be_visible()
    come_online(app)


def across_a_reload(app, row):
    tap_and_wait(app, row.locator(".pane-link"))
    open_again(app.page)
    come_online(app)


def by_going_forward(app, row):
    tap_and_wait(app, row.locator(".pane-link"))
    app.page.go_back()
    expect(row).to_be_visible()
    come_online(app)
    expect_link(app.page, "live")
    app.page.go_forward()


def beside_its_open_pane(app, row):
    app.page.set_viewport_size(LAPTOP["viewport"])
    app.page.goto(f"{app.link.url}/{row.locator('.pane-link').get_attribute('href')}")
    expect(app.page.get_by_text("This pane opens once it answers")).to_be_visible()
    row.locator(".pane-link").click()
    come_online(app)


def come_online_touching(app, row):
    """The stale rows stay while they are touched, although crook has answered."""
    row.dispatch_event("mousedown")
    app.link.restore()
    row.evaluate(f"(row) => {{ {UNLOCK}; row.dispatchEvent(new Event('mousedown')) }}")
    expect_link(app.page, "live")


def under_a_finger(app, row):
    come_online_touching(app, row)
    row.locator(".pane-link").tap()


@pytest.mark.parametrize(
    ("fate", "open_it"),
    [(fate, by_its_row) for fate in ("stayed", "moved", "closed")]
    + [
        ("moved", way)
        for way in (
            by_its_question,
            twice_before_the_page_has_moved,
            across_a_reload,
            by_going_forward,
            beside_its_open_pane,
            under_a_finger,
        )
    ],
)
def test_a_stale_row_opens_its_own_terminal_and_no_other(app, herdr, repo, fate, open_it):
    page, other = app.page, herdr.open(repo).pose_as("aider")
    tapped = herdr.open(repo).pose_as("claude", "blocked")
    expect(page.locator(".pane")).to_have_count(2)
    expect(card(page).get_by_role("link")).to_be_visible()
    holder = {"stayed": tapped, "moved": other}.get(fate)
    open_offline_with_terminal(app, tapped, holder.record["terminal_id"] if holder else "gone")
    open_it(app, page.locator(f'[data-pane="{tapped.id}"]'))
    if holder:
        expect(button(page, "More")).to_be_visible()
        assert unquote(page.url).endswith(f"/{holder.id}")
    else:
        expect(page.get_by_text("This pane is not open")).to_be_visible()
        assert page.url.endswith("#/pane")  # So nothing is marked as read, either.


def failed_task(pane_id, terminal):
    task = {"id": "t", "branch": "fix", "prompt": "Fix it", "step": "setup", "state": "failed"}
    task |= {"name": "shop", "kind": "claude", "setup": "make", "detail": "", "output": ""}
    return task | {"results": [], "pane_id": pane_id, "terminal_id": terminal}


def open_tasks_terminal(page):
    link = page.get_by_role("link", name="Open the terminal").element_handle()
    # Until its guard lets a click through.
    page.wait_for_function("(link) => (link.click(), location.hash === link.hash)", arg=link)


def test_a_stale_task_opens_its_own_terminal(app, herdr, repo):
    page, pane = app.page, herdr.open(repo).pose_as("aider")
    expect(page.locator(".pane")).to_have_count(1)
    task = failed_task("w9:p9", pane.record["terminal_id"])
    open_offline_having_seen(app, f"seen.tasks = [{json.dumps(task)}]")
    open_tasks_terminal(page)
    come_online(app)
    expect(button(page, "More")).to_be_visible()
    assert unquote(page.url).endswith(f"/terminal/{pane.id}")


def test_a_stale_task_under_a_finger_opens_its_own_terminal(app, herdr, repo):
    page, pane = app.page, herdr.open(repo).pose_as("aider")
    expect(page.locator(".pane")).to_have_count(1)
    terminal = pane.record["terminal_id"]
    old, latest = failed_task("w9:p9", terminal), failed_task(pane.id, terminal)
    alter_board(page, lambda frame: frame.get("type") == "board" and frame.update(tasks=[latest]))
    change = f"seen.tasks = [{json.dumps(old)}]; seen.members[0].pane.terminal_id = 'gone'"
    open_offline_having_seen(app, change)
    come_online_touching(app, page.locator(".task"))
    open_tasks_terminal(page)
    expect(button(page, "More")).to_be_visible()
    assert unquote(page.url).endswith(f"/terminal/{pane.id}")


def test_a_stale_tap_that_a_guard_swallows_leaves_no_trace(app, herdr, repo):
    page, pane = app.page, herdr.open(repo).pose_as("aider")
    expect(page.locator(".pane")).to_have_count(1)
    task = failed_task(pane.id, "gone") | {"state": "waiting", "step": "agent"}
    change = f"seen.tasks = [{json.dumps(task)}]; seen.members[0].pane.terminal_id = 'gone'"
    open_offline_having_seen(app, change)
    link = page.get_by_role("link", name="Open the agent")
    link.evaluate(f"(link) => {{ {UNLOCK}; link.click() }}")  # Unlocking restarts the guard.
    come_online(app)
    expect(page.locator(".inbox[data-link=live]")).to_be_visible()
    page.locator(".pane-link").tap()
    expect(button(page, "More")).to_be_visible()


@pytest.mark.parametrize("tap", ["left", "in a new tab", "on screen"])
def test_an_address_or_an_alert_opens_the_pane_that_has_its_id_now(app, herdr, repo, tap):
    page, pane = app.page, herdr.open(repo).pose_as("aider")
    expect(page.locator(".pane")).to_have_count(1)
    open_offline_with_terminal(app, pane, "gone")
    link = page.locator(".pane-link")
    if tap == "left":
        tap_and_wait(app, link)
        page.get_by_label("Back").tap()
        expect(link).to_be_visible()
        visit(page, pane)
    elif tap == "in a new tab":
        with page.context.expect_page() as opened:
            link.click(modifiers=["Control"])
        opened.value.close()
        visit(page, pane)
    else:
        tap_and_wait(app, link)
        with page.expect_event("load"):
            page.context.service_workers[0].evaluate(TAP_ALERT, pane.id)
    come_online(app)
    expect(button(page, "More")).to_be_visible()


@pytest.mark.parametrize(("days", "is_kept"), [(6, True), (8, False)])
def test_what_it_saw_is_kept_for_a_week(app, herdr, repo, days, is_kept):
    herdr.open(repo).pose_as("claude")
    expect(app.page.locator(".pane")).to_have_count(1)
    open_offline_having_seen(app, f"seen.at -= {days} * 86_400_000")
    expect(app.page.locator(".pane")).to_have_count(int(is_kept))
    assert bool(app.page.evaluate(STORED)) == is_kept


def test_the_first_screen_and_a_question_take_one_socket_and_no_request(page, herdr, repo):
    first, second = (herdr.open(repo).start_agent() for _ in range(2))
    first.block_agent()
    address, sockets, requests = page.url, [], []
    page.goto("about:blank")
    page.on("websocket", lambda socket: sockets.append(re.split(r"\d/|\?", socket.url)[1]))
    page.on("request", lambda one: one.resource_type == "fetch" and requests.append(one.url))
    page.goto(address)
    expect(button(card(page), "Yes")).to_be_enabled()
    second.block_agent()
    expect(card(page)).to_have_count(2)
    with page.expect_websocket(lambda socket: "/pulse" in socket.url):
        page.evaluate(UNLOCK)
    expect_link(page, "live")
    assert sockets == ["board/stream", "pulse"] * 2
    assert [url for url in requests if not url.endswith("/health")] == []


def test_what_it_saw_is_bounded_and_goes_with_the_token(app, daemon, herdr, repo):
    page, panes = app.page, [herdr.open(repo).pose_as("claude") for _ in range(2)]
    expect(page.locator(".pane")).to_have_count(2)

    def swell(frame):
        if summary := frame.get("summaries", {}).get(panes[1].id):
            summary["directory"] = "x" * 400_000

    alter_board(page, swell)
    open_again(page)
    page.wait_for_function(f"(id) => !{STORED}.includes(id)", arg=panes[1].id)
    assert panes[0].id in page.evaluate(STORED)

    other = page.context.new_page()
    other.goto(f"{app.link.url}/health")
    page.close()
    other.evaluate("localStorage.setItem('crook.last-seen', '{\"build\": ')")
    other.goto(app.link.url)
    other.wait_for_function(f"(id) => {STORED}.includes(id)", arg=panes[1].id)
    daemon.post("/admin/devices/revoke", id=app.device["id"])
    expect(other.get_by_role("heading", name="Pair with crook")).to_be_visible()
    other.reload()
    assert other.evaluate(STORED) is None


def test_a_new_build_replaces_the_copy_but_not_under_the_person(app, daemon, herdr, repo):
    page, pane = app.page, herdr.open(repo)
    served = page.evaluate(BUILD)
    assert page.evaluate(IMPORT_OLD_FILE) == "old"  # crook no longer has an older page's files.

    def opens_old():
        page.evaluate(AGE_THE_COPY)
        open_again(page)
        return page.evaluate(BUILD) == "old"

    def open_old_build():
        daemon.stop()
        eventually_sync(opens_old)  # The worker may still be renewing the copy.

    def build():
        return page.locator("[name=crook-build]")

    open_old_build()
    daemon.start()
    expect(build()).to_have_attribute("content", served)
    expect_link(page, "live")

    open_old_build()
    button(page, "Filter the list").tap()
    daemon.start()
    expect_link(page, "live")
    read_copy = "async () => (await caches.match('index', { ignoreVary: true })).text()"
    eventually_sync(lambda: served in page.evaluate(read_copy))
    button(page, "Menu").tap()
    expect(page.get_by_role("dialog")).to_be_visible()
    assert page.evaluate(BUILD) == "old"
    button(page, "Close").tap()
    visit(page, pane, "terminal")
    expect(build()).to_have_attribute("content", served)
    expect(page.locator(".xterm-rows")).to_contain_text("$")


def test_the_copy_stays_whole_and_gives_way_to_a_sign_in_page(app):
    page, context = app.page, app.page.context
    has_copy = "async () => Boolean(await caches.match('index', { ignoreVary: true }))"
    index, asked = page.content(), []

    def serve(**answer):
        context.unroute_all()
        context.route(f"{app.link.url}/", lambda route: route.fulfill(**answer))

    # A build whose script does not arrive.
    serve(content_type="text/html", body=re.sub(r"app-\w+", "app-AAAA2222", index))
    context.route("**/app-AAAA2222.js", lambda route: (asked.append(route.request), route.abort()))
    for count in (1, 2):
        open_again(page)
        expect_link(page, "live")
        eventually_sync(lambda count=count: page.evaluate("1") and len(asked) >= count)

    serve(content_type="text/html", body="<h1>Sign in</h1>")
    open_again(page)
    eventually_sync(lambda: not page.evaluate(has_copy))
    page.reload()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_webkit_opens_from_its_copy_with_what_it_last_saw(webkit, start_daemon, herdr, repo):
    daemon, agent = start_daemon(addr="127.0.0.1:8787"), herdr.open(repo).start_agent()
    agent.block_agent()
    webkit.open(f"http://localhost:8787/#token={daemon.pair()['bearer']}")
    webkit.find(".brief button:enabled", "Yes")
    eventually_sync(lambda: webkit.run("return Boolean(navigator.serviceWorker.controller)"))
    daemon.stop()
    webkit.driver.refresh()
    webkit.find(".link-notice", "s old")
    webkit.find(".brief button:disabled", "Yes")
    webkit.check("opening-stale")
    daemon.start()
    webkit.click(".brief button", "Yes")
    assert eventually_sync(lambda: agent.heard("answer"))
