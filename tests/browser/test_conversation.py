"""An agent's conversation, as it grows."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import button, card, visit
from tests.support.herdr import free_port
from tests.support.transcripts import Claude, Opencode
from tests.support.waiting import eventually_sync

PLAN = "## Round each line\n\n1. Move rounding into `lineTotal`.\n2. Test three items at 3.335."


def open_chat(page, herdr, daemon, repo, home, writer=Claude):
    pane = herdr.open(repo).pose_as(writer.kind)
    eventually_sync(lambda: daemon.get("/agent-transcript", pane=pane.id).status_code == 426)
    visit(page, pane)
    expect(page.get_by_text("Nothing has been said yet")).to_be_visible()
    return pane, writer(home, repo)  # Only what began after the agent did can be its own.


def line(page, text):
    return page.locator(".chat summary", has_text=text)


def link(page, name):
    return page.locator(".chat").get_by_role("link", name=name, exact=True)


def top_of(locator):
    return pytest.approx(locator.bounding_box()["y"], abs=1.5)


class Connection:
    """The transcript's socket, which can be dropped and kept down as a locked phone's is."""

    def __init__(self, page):
        self.page = page
        script = """{
            window.WebSocket = class extends WebSocket {
                constructor(url) {
                    const isTranscript = url.includes("agent-transcript");
                    super(url);
                    if (isTranscript && window.isLocked) this.close();
                    if (isTranscript) window.transcriptSocket = this;
                }
            };
        }"""
        page.add_init_script(script)
        page.evaluate(f"() => {script}")

    def lock(self):
        self.page.evaluate("() => { window.isLocked = true; transcriptSocket.close() }")

    def unlock(self):
        self.page.evaluate("""() => {
            window.isLocked = false;
            document.dispatchEvent(new Event("visibilitychange"));
        }""")


@pytest.mark.parametrize("writer", [Claude, Opencode])
def test_a_growing_transcript_with_a_subagent(page, herdr, daemon, repo, home, shot, writer):
    _, store = open_chat(page, herdr, daemon, repo, home, writer)
    store.say(
        "assistant",
        "It is **fixed**: `make`. <img src=x onerror=alert(1)> [link](javascript:alert(1))",
    )
    expect(page.locator("strong")).to_have_text("fixed")
    expect(page.locator(".chat :is(img, a[href])")).to_have_count(0)
    store.run("make test", "1 failed")
    page.locator("summary", has_text="Failed").tap()
    expect(page.get_by_text("1 failed")).to_be_visible()
    child = store.spawn()
    child.say("assistant", "I am looking.")
    page.locator(".call summary", has_text="explorer").filter(has_text="Running").tap()
    child.say("assistant", "I found it.")
    expect(page.locator(".call").get_by_text("I found it.")).to_be_visible()
    shot(page, f"chat-{writer.kind}")
    child.say("assistant", "word " * 4100 + "The subagent's end.")
    button(page, "Show the whole text").tap()
    expect(page.locator(".call")).to_contain_text("The subagent's end.")

    # A reload returns into the subagent, to a part that was fetched whole.
    page.locator(".chat").evaluate("(list) => list.scrollTo(0, list.scrollHeight - 1000)")
    expect(button(page, "Go to the end")).to_be_visible()
    text = page.get_by_text("The subagent's end.")
    place = top_of(text)
    page.reload()
    eventually_sync(lambda: text.bounding_box()["y"] == place)


def test_the_reader_keeps_their_place(page, herdr, daemon, repo, home, shot):
    connection = Connection(page)
    pane, store = open_chat(page, herdr, daemon, repo, home)
    chat, said = page.locator(".chat"), []

    def talk(count):
        for number in range(len(said), len(said) + count):
            said.append(f"Message {number}.")
            store.say("user" if number % 2 else "assistant", said[-1])

    connection.lock()
    talk(100)
    store.use("Read", file_path="a.py")
    store.use("Bash", "It printed this.", command="make")
    talk(200)
    connection.unlock()
    expect(page.get_by_text("Message 299.")).to_be_in_viewport()
    first = page.get_by_text("Message 150.")
    top = chat.evaluate("""(list) => {
        list.scrollTo(0, 0);
        return list.querySelector(".message").getBoundingClientRect().top;
    }""")
    line(page, "Ran 1 command, read a.py").wait_for(state="attached")
    assert page.locator(".message", has=first).bounding_box()["y"] == pytest.approx(top, abs=1.5)
    line(page, "Ran 1 command").tap()
    line(page, "make").tap()
    output = page.get_by_text("It printed this.")
    place = top_of(output)
    expect(button(page, "Go to the end")).to_be_visible()

    connection.lock()
    talk(700)  # More than a backlog and the largest page together.
    connection.unlock()
    expect(page.get_by_text("Message 999.")).to_be_attached()
    assert output.bounding_box()["y"] == place
    for screen in ("terminal", "diff"):
        visit(page, pane, screen)
        expect(chat).to_have_count(0)
        talk(1)
        page.go_back() if screen == "terminal" else page.get_by_label("Back").tap()
        expect(page.get_by_text(said[-1])).to_be_attached()
        assert output.bounding_box()["y"] == place
    page.reload()
    expect(page.get_by_text(said[-1])).to_be_attached()
    assert output.bounding_box()["y"] == place
    shown = [text.strip() for text in page.locator(".message").all_text_contents()]
    assert (shown, len(shown) > 900) == (said[-len(shown) :], True)
    shot(page, "chat-new-below")
    page.get_by_role("button", name="New below").tap()
    talk(1)
    expect(page.get_by_text(said[-1])).to_be_in_viewport()

    store.use("Bash", "At the lower edge.", command="pwd")
    line(page, "pwd").tap()
    expect(page.get_by_text("At the lower edge.")).to_be_in_viewport()

    connection.lock()
    store.path.write_text("")  # The same session, with other entries at the same numbers.
    store.append(*[store.record("user", "Other words.")] * 1100)
    connection.unlock()
    expect(page.get_by_text("Other words.").last).to_be_in_viewport()
    expect(chat).not_to_contain_text("Message")


def test_a_turn_of_work(page, herdr, daemon, repo, home, shot):
    pane, store = open_chat(page, herdr, daemon, repo, home)
    store.say("user", "The cart's total is a cent off with three items. Find out why, and fix it.")
    store.use("Grep", "src/cart.ts:41", pattern="toFixed")
    line(page, "toFixed").tap()
    store.think("Each line is rounded after the sum.")
    for name in ("cart.ts", "money.ts", "cart.ts"):
        store.use("Read", file_path=f"{repo}/src/{name}")
    store.use("Edit", "No match.", ok=False, file_path="a.ts", old_string="a", new_string="b")
    run = line(page, "Read 2 files, searched once")
    expect(run).to_contain_text("1 failed")
    expect(page.get_by_text("src/cart.ts:41")).to_be_visible()
    shot(page, "chat-run-open")
    run.tap()
    expect(page.locator(".chat summary")).to_have_count(1)

    store.use("ExitPlanMode", plan=PLAN)
    expect(line(page, "Plan")).to_contain_text("Approved")
    expect(page.get_by_role("heading", name="Round each line")).to_be_visible()
    store.say("assistant", "So far:\n\n- [x] Found the cause\n- [ ] Fixed it")
    expect(page.locator(".markdown").get_by_role("img", name="Not done")).to_be_visible()
    for number, subject in enumerate(["Round each line", "Run the tests", "Note it down"], 1):
        store.add_task(number, subject)
    store.set_task(1, "completed")
    store.use("Write", file_path="cart.ts", content="old\n" * 500 + "the last line")
    store.set_task(2, "in_progress")
    store.call("test", "Bash", command="cd shop && npm test -- cart")
    expect(line(page, "To do")).to_contain_text("1 of 3 done")
    expect(page.get_by_role("list", name="To-do list").get_by_role("listitem")).to_have_count(3)

    pane.pose_as("claude", "working")
    expect(page.locator(".working")).to_contain_text("Running npm test -- cartRun the tests")
    expect(button(page.locator(".chat"), "Stop")).to_be_enabled()
    expect(button(page, "Stop")).to_have_count(1)
    button(page, "Stop").scroll_into_view_if_needed()
    shot(page, "chat-working")
    size = page.viewport_size
    page.set_viewport_size({"width": 1280, "height": 800})
    shot(page, "chat-laptop")
    page.set_viewport_size(size)

    store.result("test", "ok\n" * 2000 + "A" * 9000 + " 3 passed")
    line(page, "Edited cart.ts, ran 1 command").tap()
    for step, part, end in (("Write", "diff", "the last line"), ("npm test", "output", "3 passed")):
        line(page, step).tap()
        expect(page.locator(".chat")).not_to_contain_text(end)
        button(page, f"Show the whole {part}").tap()
        expect(page.locator(".chat")).to_contain_text(end)
    expect(page.get_by_text("Cut short")).to_have_count(0)
    expect(page.locator(".output", has_text="A" * 9000).locator("wbr")).to_have_count(4)

    page.locator(".chat").evaluate("(list) => list.scrollTo(0, 0)")
    pane.pose_as("claude", "blocked")
    button(page, "Fold the question").tap()
    shot(page, "chat-question")
    button(page, "Go to the question").tap()
    expect(button(card(page), "Fold the question")).to_be_focused()
    expect(page.get_by_role("img", name="In progress")).to_be_in_viewport()


def test_paths_and_localhost_links(page, herdr, daemon, repo, home, shot):
    for name in ("src/cart.ts", "app/(shop)/[id]/page.tsx", "docs/my notes.md", "pkg/__init__.py"):
        (repo / name).parent.mkdir(parents=True)
        (repo / name).write_text("".join(f"row {number}\n" for number in range(1, 3001)))
    port, unused = herdr.open(home).serve(), free_port()
    _, store = open_chat(page, herdr, daemon, repo, home)
    store.say(
        "assistant",
        f"See `src/cart.ts:2500`, (src/cart.ts:7:3) and [the sum]({repo}/src/cart.ts#L9-L12). "
        "Also app/(shop)/[id]/page.tsx, `docs/my notes.md` and [notes](docs/my%20notes.md#top). "
        "And pkg/__init__.py, ![a picture](src/cart.ts), in 5~10 or 20~30 ms. "
        "Neither http://app.localhost:3000 nor http://me:pw@localhost:3000 has a relay. "
        "Not Node.js, and/or `src/gone.ts`, [this](nowhere.md) or postgres://localhost:5432/db.\n\n"
        f"Try localhost:{port}, `http://0.0.0.0:{port}/a`, (http://[::1]:{port}/b) or "
        f"[the cart](http://127.0.0.1:{port}/cart?size=2#total), but not http://localhost:{unused}。"
        "\n\n<details>\n<summary>Log</summary>\n</details>\n\n| ms |\n|--:|\n| 1 |",
    )
    files = {
        "src/cart.ts:2500": "src%2Fcart.ts/2500",
        "src/cart.ts:7:3": "src%2Fcart.ts/7",
        "the sum": "src%2Fcart.ts/9",
        "app/(shop)/[id]/page.tsx": "%2Fpage.tsx",
        "docs/my notes.md": "my%20notes.md",
        "notes": "my%20notes.md",
        "pkg/__init__.py": "__init__.py",
        "[image: a picture]": "cart.ts",
    }
    for name, end in files.items():
        expect(link(page, name)).to_have_attribute("href", re.compile(f"{re.escape(end)}$"))
    for name in (f"localhost:{port}", f"http://0.0.0.0:{port}/a", f"http://[::1]:{port}/b"):
        expect(link(page, name)).to_have_attribute("href", re.compile(r"^http://[^/]+/[ab]?\?"))
    expect(page.locator(".chat").get_by_role("link")).to_have_count(len(files) + 5)
    expect(page.locator(".markdown")).to_contain_text("5~10 or 20~30")
    assert "<details>\n<summary>Log</summary>\n" in page.locator(".markdown").inner_text()
    expect(page.get_by_role("cell")).to_have_css("text-align", re.compile("right"))
    pull = "https://git.example.test/shop/pull/1"
    store.say("user", f"See {pull}.")
    expect(link(page, pull)).to_have_attribute("href", pull)
    shot(page, "chat-links")

    with page.context.expect_page() as opened:
        link(page, "the cart").tap()
    expect(opened.value.get_by_text('"path": "/cart?size=2"')).to_be_visible()
    assert opened.value.url.endswith("/cart?size=2#total")
    opened.value.close()
    link(page, f"http://localhost:{unused}").tap()
    expect(page.locator(".toast")).to_contain_text(f"No pane has a web server on port {unused}.")

    link(page, "src/cart.ts:2500").tap()
    wanted = page.locator(".line[aria-current]")
    expect(wanted).to_contain_text("row 2500")
    expect(wanted).to_be_in_viewport()
    shot(page, "chat-file")
    page.get_by_role("link", name="Back").tap()
    store.use("Read", file_path=f"{repo}/src/cart.ts", offset=40)
    line(page, "cart.ts").tap()
    link(page, f"{repo}/src/cart.ts").tap()
    expect(wanted).to_contain_text("row 40")
