"""What is written in design mode is neither lost nor misdelivered."""

import json
import socket

from playwright.sync_api import expect

from tests.support import network
from tests.support.browser import button, lose_reply, pair
from tests.support.design_mode import Desk, add_comment, comment_on, note_of, send_draft
from tests.support.herdr import PYTHON, free_port
from tests.support.repos import git
from tests.support.waiting import eventually_sync

PAGE = '<!doctype html><head><meta name="viewport" content="width=device-width"></head><h1>Shop'
BOX = {"x": 1, "y": 2, "width": 3, "height": 4}
OLD = {"kind": "element", "box": BOX, "comment": "Old", "triage": {"priority": "P1"}}
RELEASED_TRAY = {
    "selections": [OLD, OLD],
    "pageNotes": [{"comment": "Older"}],
    "consoleErrors": [{"level": "error", "message": "it broke", "count": 2}],
}
# Five idle minutes, in a second.
HASTE = """\
import sys
if "serve" in sys.argv:
    from crook.actors.observers.routes import reaper
    from crook.bus import demand
    reaper.IDLE_AFTER = demand.LATELY = 1.0
"""


def serve(pane, tree, port=None):
    (tree / "index.html").write_text(PAGE)
    port = port or free_port()
    pane.run(f"{PYTHON} -IS -m http.server --bind 127.0.0.1 {port}")
    return port


def is_listening(address):
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0


def write_note(tab, text):
    button(tab, "Note").tap()
    tab.get_by_label("Comment", exact=True).fill(text)


def leave_note(tab, text):
    write_note(tab, text)
    button(tab, "Add").tap()


def another_tab(tab, url=None):
    other = tab.context.new_page()
    other.goto(url or tab.url)
    return other


def shows(tab, count):
    expect(button(tab, f"Review ({count})")).to_be_visible()


def kept(daemon):
    """The comments of each draft."""
    reviews = (draft["review"] for draft in daemon.json("/review/list")["drafts"])
    return [[one["comment"] for one in (*r["selections"], *r["pageNotes"])] for r in reviews]


def keeps(daemon, *drafts):
    eventually_sync(lambda: sorted(map(sorted, kept(daemon))) == sorted(map(sorted, drafts)))


def test_a_tray_outlives_tabs_storage_restarts_idleness_and_an_upgrade(
    phone, herdr, start_daemon, tailnet, repo, home, shot
):
    (home / "sitecustomize.py").write_text(HASTE)
    daemon = start_daemon(
        addr=f"{network.ADDRESS}:8787", config='server_name = "box"', env={"PYTHONPATH": str(home)}
    )
    port = serve(herdr.open(repo), repo)
    tab = comment_on(pair(phone, daemon), port)
    url, relay = tab.url, (network.ADDRESS, int(tab.evaluate("location.port")))
    second = another_tab(tab)
    leave_note(tab, "First tab")
    leave_note(second, "Second tab")
    shows(tab, 2)

    # With no storage and no timers, only the request that is made as it closes can save it.
    second.evaluate("() => { Storage.prototype.setItem = () => { throw Error() } }")
    second.evaluate("for (let id = setTimeout(() => {}); id; id--) clearTimeout(id)")
    second.evaluate("() => { window.setTimeout = () => 0 }")
    write_note(second, "Typed as it closed")
    second.close()
    keeps(daemon, ["First tab", "Second tab", "Typed as it closed"])
    tab.evaluate("localStorage.clear()")
    tab.reload()
    shows(tab, 3)

    third = another_tab(tab)
    shows(third, 3)
    daemon.stop()
    write_note(tab, "While crook was down")
    expect(tab.get_by_role("alert")).to_contain_text("It is kept in this browser")
    shot(tab, "unsaved")
    tab.evaluate("localStorage.clear()")
    tab.wait_for_function("localStorage.length")
    write_note(third, "Closed while crook was down")
    third.close()
    daemon.start()
    expect(tab.get_by_role("alert")).to_have_count(0)
    assert len(kept(daemon)[0]) == 4

    tab.close()
    own_page = phone.url
    phone.goto("about:blank")
    eventually_sync(lambda: not is_listening(relay))
    phone.goto(own_page)
    tab = comment_on(phone, port)
    assert tab.url == url
    shows(tab, 5)
    tab.wait_for_function("!localStorage.length")
    assert len(kept(daemon)[0]) == 5

    daemon.post("/review/discard", draftId=daemon.json("/review/list")["drafts"][0]["id"])
    for _ in range(2):  # As two tabs would, it is carried over twice.
        tab.evaluate("(tray) => localStorage['crook.tray'] = tray", json.dumps(RELEASED_TRAY))
        tab.reload()
        shows(tab, 3)
        tab.wait_for_function("!localStorage.length")
    (draft,) = daemon.json("/review/list")["drafts"]
    for name, items in RELEASED_TRAY.items():
        found = draft["review"][name]
        assert [one | {"id": 0} for one in found] == [one | {"id": 0} for one in items]


def test_a_draft_is_edited_and_sent_once_to_its_own_tree(page, daemon, herdr, repo, home, shot):
    git(repo, "worktree", "add", "--quiet", feature := home / "feature")
    servers = herdr.open(repo), herdr.open(feature)
    ports = serve(servers[0], repo), serve(servers[1], feature)
    agent, neighbour = herdr.open(repo).start_agent(), herdr.open(feature).start_agent()
    tab = comment_on(page, ports[0])
    add_comment(tab, tab.get_by_role("heading", name="Shop"), "Bigger")
    button(tab, "Add").tap()
    screen = send_draft(tab)
    screen.get_by_label("Comment on <h1>").fill("Much bigger")
    shot(screen, "draft")
    screen.reload()
    expect(screen.get_by_label("Comment on <h1>")).to_have_value("Much bigger")
    expect(tab.get_by_text("Much bigger")).to_be_visible()

    screen.route("**/review/draft", lambda route: route.abort())  # It is an older tab from here.
    button(tab, "Close").tap()
    leave_note(tab, "Not seen")
    keeps(daemon, ["Much bigger", "Not seen"])

    for pane in servers:
        pane.reach_prompt()
    serve(servers[1], feature, ports[0])
    eventually_sync(
        lambda: (
            daemon.json("/review/targets", url=f"http://localhost:{ports[0]}/")["scope"]
            == str(feature)
        )
    )
    expect(screen.locator(".recipient")).to_have_attribute("data-recipient", agent.id)
    lose_reply(screen, "/review/send")
    button(screen, "Send review").tap()
    expect(screen.get_by_text("it will not be done twice")).to_be_visible()
    screen.evaluate("sessionStorage.clear()")
    button(screen, "Send review").tap()
    expect(screen.get_by_text("The agent has finished.")).to_be_visible()
    note = note_of(agent).read_text()
    assert ("> Much bigger" in note, "Not seen" in note) == (True, False)
    assert (len(agent.heard()), neighbour.heard(), kept(daemon)) == (1, [], [["Not seen"]])

    screen.get_by_label("Reply").fill("And bold")
    button(screen, "Send reply").tap()
    expect(screen.locator(".said")).to_have_text(["Much bigger", "And bold"])
    screen.get_by_label("Reply").fill("And red")
    shot(screen, "reread")
    agent.call("pane.close")
    heir = herdr.open(repo).start_agent()
    expect(screen.get_by_text("The agent that got this has gone")).to_be_visible()
    expect(screen.locator(".recipient")).to_have_attribute("data-recipient", heir.id)
    shot(screen, "resend")
    button(screen, "Send it all to this agent").tap()
    expect(screen.locator(".said")).to_have_text(["Much bigger", "And bold", "And red"])
    assert "> And red" in note_of(heir).read_text()

    screen.evaluate("location.hash = '#/reviews'")
    rows = screen.locator(".review-row")
    expect(rows.locator(".words")).to_have_text(["Not seen", "Much bigger", "Much bigger"])
    expect(rows.get_by_role("heading")).to_have_text(["shop"] * 3)
    expect(rows.locator("time")).to_have_count(3)
    shot(screen, "reviews")


def test_a_draft_spans_a_trees_servers_and_only_what_was_read_is_sent(
    page, daemon, herdr, repo, shot
):
    def as_the_app(*changes, url=""):
        post = "(body) => fetch('/__crook/draft', {method: 'POST', body}).then((r) => r.json())"
        return tab.evaluate(post, json.dumps({"changes": changes, "url": url}))["items"]

    (repo / "admin").mkdir()
    admin = serve(admin_pane := herdr.open(repo / "admin"), repo / "admin")
    chip = daemon.watch(host=network.NAME).chip(admin_pane, "dev_server_local")
    page.context.new_page().goto(chip["params"]["url"])  # Opened plainly before.
    front, agent = serve(herdr.open(repo), repo), herdr.open(repo).start_agent()
    (repo / "index.html").write_text(f'{PAGE}</h1><a href="http://localhost:{admin}/">Admin</a>')
    tab = comment_on(page, front)
    leave_note(tab, "WIDE WORDS " * 60)
    tab.get_by_role("link", name="Admin").tap()
    expect(tab.get_by_role("link", name="Admin")).to_have_count(0)
    add_comment(tab, tab.get_by_role("heading", name="Shop"), "Big")
    button(tab, "Add").tap()
    screen = send_draft(tab)
    on_heading = screen.get_by_label("Comment on <h1>")
    on_heading.fill("Bigger")
    on_heading.blur()
    expect(screen.get_by_text(f"http://localhost:{admin}/", exact=True)).to_be_visible()
    long_note = screen.get_by_label("Comment on The whole page")
    assert long_note.evaluate("(box) => box.scrollHeight - box.clientHeight") == 0
    git(repo, "switch", "--quiet", "--create", "hotfix")
    expect(screen.get_by_text("begun on main. The work tree is now on hotfix.")).to_be_visible()
    button(screen, "Send review").scroll_into_view_if_needed()
    expect(on_heading).not_to_be_in_viewport()

    eventually_sync(lambda: as_the_app()[1]["selection"]["comment"] == "Bigger")
    mine = as_the_app()[1]
    as_the_screen = mine["version"].partition(".")[0] + ".99"
    reworded = mine | {
        "version": as_the_screen,
        "selection": mine["selection"] | {"comment": "Red"},
    }
    error = {"id": "e", "version": "app.1", "error": {"level": "error", "message": "Unseen"}}
    as_the_app({"item": reworded, "seen": []}, {"item": error, "seen": []})
    expect(on_heading).to_have_value("Red")
    expect(button(screen, "Send review")).to_have_count(0)
    shot(screen, "changed")
    button(screen, "1 comment changed. Read it").tap()
    expect(on_heading).to_be_in_viewport()
    shot(screen, "change-shown")

    screen.route("**/review/draft", lambda route: route.abort())
    as_the_app(
        *(
            {"item": {"id": one["id"], "version": "app.2"}, "seen": [one["version"]]}
            for one in as_the_app()
        )
    )
    anew = {"id": "n", "version": "app.3", "note": {"comment": "Unseen"}}
    as_the_app({"item": anew, "seen": []}, url="/Unseen")
    button(screen, "Send review").tap()
    note = note_of(agent).read_text()
    assert ("> Red" in note, "Unseen" in note) == (True, False)
    assert "on 2 pages of your app." in agent.heard()[0]


def test_the_extension_merges_tabs_and_names_who_gets_a_reply(
    launch, herdr, start_daemon, repo, home, shot
):
    daemon, agent = start_daemon(), herdr.open(repo).start_agent()
    origin = f"http://localhost:{serve(herdr.open(repo), repo)}"
    desk = Desk(launch, daemon, home)
    desk.worker.evaluate(
        "(all) => chrome.storage.local.set(all)", {f"tray {origin}": RELEASED_TRAY}
    )
    eventually_sync(lambda: daemon.json("/review/targets", url=origin)["resolved"])
    desk.tab.goto(origin)
    desk.toggle()
    first = desk.tab, desk.devtools
    other = another_tab(desk.tab)
    for desk.tab, desk.devtools in ((other, other.context.new_cdp_session(other)), first):
        desk.tab.bring_to_front()
        desk.click("Note")
        desk.click("Comment")
        desk.tab.keyboard.type("From one" if desk.tab is other else "From two")
        desk.click("Add")
    desk.click("Review (5)")
    eventually_sync(lambda: desk.find("Send", ("button",)))
    late = {"id": "late", "version": "phone.1", "note": {"comment": "From crook's page"}}
    (draft,) = daemon.json("/review/list")["drafts"]
    daemon.post("/review/draft", draftId=draft["id"], changes=[{"item": late, "seen": []}])
    eventually_sync(lambda: desk.find("From crook's page"))
    shot(desk.tab, "extension-send")
    desk.click("Send")
    note = note_of(agent).read_text()
    assert [note.count(f"> {words}\n") for words in ("Old", "From one", "From two")] == [2, 1, 1]

    eventually_sync(lambda: desk.find("The agent has finished."))
    assert desk.find(f"Reply to claude in shop, pane {agent.id}")
    desk.click("Reply")
    desk.tab.keyboard.type("More")
    shot(desk.tab, "extension-reply")
    desk.click("Send reply")
    eventually_sync(lambda: len(agent.heard()) == 2)
    assert kept(daemon) == []
