"""The terminal, on real shells."""

import os

import pytest
from playwright.sync_api import expect

from crook.actors.services.terminals.stream import real_size
from tests.support.axe import violations
from tests.support.browser import PNG, button, centre, visit
from tests.support.herdr import open_after_update
from tests.support.terminal_page import all_lines, line, scroll_to_top, top_line
from tests.support.waiting import eventually_sync

BLACK = "rgb(46, 52, 54)"  # The palette's, which cannot be read on the background.


def test_the_terminal_types_into_a_real_shell(page, herdr, repo, shot):
    pane = herdr.open(repo)
    page.locator(".pane-link").tap()
    rows = page.locator(".xterm-rows")
    expect(rows).to_contain_text("$")
    page.locator(".terminal-frame").tap(position={"x": 50, "y": 50})
    page.keyboard.type("printf '\\e[38;2;90;200;160m%d\\e[0m\\n' $((6*7)); cat\n")
    expect(rows.get_by_text("42", exact=True)).to_have_css("color", "rgb(90, 200, 160)")
    expect(page.locator(".chip")).to_have_count(0)
    page.get_by_role("button", name="Ctrl").tap()
    page.keyboard.type("c")
    expect(page.locator(".chip")).to_contain_text("Start an agent")
    shot(page, "terminal")
    page.get_by_role("button", name="Up").tap()
    eventually_sync(lambda: pane.screen().count("printf") == 2)

    pane.call("pane.send_keys", keys=["ctrl+e", "ctrl+u"])
    pane.run("cat")
    eventually_sync(lambda: not pane.at_prompt())
    page.get_by_role("button", name="Left").dispatch_event("pointerdown")
    eventually_sync(lambda: pane.screen().count("^[[D") > 3)  # It repeats while it is held.
    page.get_by_role("button", name="Left").dispatch_event("pointerup")
    pane.reach_prompt()
    page.get_by_label("Fit the pane").tap()
    expect(rows).to_have_css("font-size", "13px")
    page.get_by_label("Attach an image").set_input_files(PNG)
    eventually_sync(lambda: ".png" in pane.screen().replace("\n", ""))
    shot(page, "fitted")

    page.get_by_label("More", exact=True).tap()
    page.get_by_role("button", name="Close the pane").tap()
    expect(page.get_by_text("Everything that runs in it ends.")).to_be_visible()
    shot(page, "confirm")
    assert herdr.call("pane.list")["panes"]
    page.get_by_role("button", name="Close the pane").tap()
    expect(page.get_by_text("This pane is not open")).to_be_visible()


PASTE = """lines => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", "line of text\\n".repeat(lines));
  const pasted = new ClipboardEvent("paste", { clipboardData, bubbles: true });
  document.querySelector(".xterm-helper-textarea").dispatchEvent(pasted);
}"""


def test_a_paste_arrives_as_one_and_one_too_large_is_refused_in_words(page, herdr, home, shot):
    pane, typed = herdr.open(home), home / "typed"
    pane.run(r"stty raw -echo; : > typed; printf '\033[?2004h'$((6*7))x; cat > typed")
    page.locator(".pane-link").tap()
    expect(page.locator(".xterm-rows")).to_contain_text("42x")
    whole = b"\x1b[200~" + b"line of text\n" * 8000 + b"\x1b[201~"
    page.evaluate(PASTE, 8000)
    eventually_sync(lambda: typed.read_bytes() == whole)
    page.evaluate(PASTE, 330_000)
    expect(page.get_by_role("alert")).to_have_text(
        "A paste is over 4 MiB, so none of it was typed."
    )
    shot(page, "refused-paste")
    assert typed.read_bytes() == whole


def swipe_down(page):
    """A finger that lands on the live screen, and pulls earlier lines into view."""
    x, y = centre(page.locator(".terminal-frame").bounding_box())
    page.evaluate("addEventListener('scrollend', () => { window.rests = true }, true)")
    touch = page.context.new_cdp_session(page)
    moves = [("touchMove", [{"x": x, "y": y + step * 25}]) for step in range(1, 9)]
    for kind, points in [("touchStart", [{"x": x, "y": y}]), *moves, ("touchEnd", [])]:
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    eventually_sync(lambda: page.evaluate("window.rests"))  # Until then, a tap only stops it.


def reconnect(page):
    """As an unlock does. The new socket has sent its text once a new frame has come."""
    with page.expect_websocket(lambda socket: "/attach" in socket.url) as opened:
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    opened.value.wait_for_event("framereceived")


def numbers(first, last):
    return [str(number) for number in range(first, last + 1)]


# Notes every frame in which the numbers on the page do not count up by one. After a burst the
# screen may come before the first read of the history, so they need not begin at 1 at once.
WATCH_SEAM = """() => {
  window.seam = { frames: 0, faults: [] };
  const look = () => {
    const rows = document.querySelectorAll(".terminal-lines > div, .xterm-rows > div");
    const seen = [...rows].map((row) => row.textContent.trim()).filter((t) => /^n\\d+$/.test(t));
    const fault = seen.findIndex((text, at) => text !== `n${Number(seen[0].slice(1)) + at}`);
    if (fault >= 0) seam.faults.push(seen.slice(Math.max(fault - 1, 0), fault + 1));
    seam.frames++;
    requestAnimationFrame(() => setTimeout(look));
  };
  look();
}"""


def test_history_is_read_from_its_first_line_and_the_place_is_kept(page, herdr, home, shot):
    pane = herdr.open(home)
    herdr.resize(pane, 100, 90)
    pane.run(r"clear; printf '\e[38;2;90;200;160mfirst\e[0m\n'; seq 1 200")
    eventually_sync(lambda: "200\n$" in pane.screen())
    visit(page, pane)
    eventually_sync(lambda: all_lines(page) == ["first", *numbers(1, 200), "$"])
    expect(line(page, "$")).to_be_in_viewport()
    shot(page, "history-prompt")

    back, desk = button(page, "Back to the prompt"), pane.screen()
    swipe_down(page)
    expect(back).to_be_visible()
    back.tap()
    expect(line(page, "$")).to_be_in_viewport()
    scroll_to_top(page)
    expect(line(page, "1")).to_be_in_viewport()
    expect(page.get_by_text("first", exact=True)).to_have_css("color", "rgb(90, 200, 160)")
    expect(page.get_by_text("Earlier output is not shown")).to_be_hidden()
    assert pane.screen() == desk
    assert pane.call("pane.get")["pane"]["scroll"]["offset_from_bottom"] == 0
    shot(page, "history-top")

    page.mouse.wheel(0, 1200)
    place = eventually_sync(lambda: (top := top_line(page))[0] != "first" and top)
    for first, last in ((201, 300), (301, 1040)):  # The second pushes the oldest lines out.
        pane.run(f"seq {first} {last}")
        reconnect(page)
        expect(page.locator(".terminal-lines")).to_contain_text(str(last - 95))
        assert top_line(page) == place
    pane.run("seq 2001 5000")  # This pushes out the line that is being read.
    eventually_sync(lambda: "5000\n$" in pane.screen())
    expect(button(page, "Show new output")).to_be_visible()
    assert top_line(page) == place

    button(page, "Space").tap()
    expect(line(page, "5000")).to_be_in_viewport()
    eventually_sync(lambda: all_lines(page) == [*numbers(4002, 5000), "$"])
    scroll_to_top(page)
    expect(page.get_by_text("Earlier output is not shown")).to_be_in_viewport()
    shot(page, "history-cut")

    back.tap()
    pane.run("clear")  # The prompt is now at the top of a pane that is taller than the phone.
    eventually_sync(lambda: all_lines(page)[-2:] != ["5000", "$"])
    expect(line(page, "$")).to_be_in_viewport()
    page.evaluate(WATCH_SEAM)
    pane.run("for n in $(seq 130); do echo n$n; [ $n -lt 80 ] || sleep 0.02; done")
    expect(line(page, "n130")).to_be_in_viewport()
    seam = page.evaluate("seam")
    assert seam["frames"] > 5
    assert seam["faults"] == []
    eventually_sync(lambda: all_lines(page)[-131:] == [*(f"n{n}" for n in numbers(1, 130)), "$"])


def test_wide_output_wraps_into_live_text_and_the_choice_is_remembered(page, herdr, home, shot):
    pane, wide = herdr.open(home), " ".join(f"word{number}" for number in range(40))
    pane.run("clear; seq 100; echo $(seq -f word%g 0 39)")
    visit(page, pane)
    expect(line(page, "100")).to_be_in_viewport()
    expect(line(page, "100")).to_have_css("font-size", "11px")
    shot(page, "wide")
    page.locator(".terminal-frame").tap()
    page.keyboard.insert_text(r"printf '\e[30mblack\e[m \e[37;44m<b>on blue\e[m\n50%%%70s'; read")
    expect(page.locator(".xterm-rows")).to_contain_text("; read")
    expect(page.locator(".xterm-cursor")).to_be_in_viewport()
    button(page, "Enter").tap()
    expect(line(page, "50%")).to_be_in_viewport()  # The cursor is now far to the right of it.
    assert page.locator(".terminal-frame").evaluate("frame => frame.scrollLeft") == 0
    expect(line(page, "black <b>on blue").get_by_text("black")).not_to_have_css("color", BLACK)
    button(page, "Enter").tap()
    button(page, "Enter").tap()
    button(page, "Wrap long lines").tap()
    joined = line(page, wide)
    expect(joined).to_be_in_viewport(ratio=1)
    expect(joined).to_have_css("font-size", "14px")
    assert violations(page) == []

    page.reload()
    expect(joined).to_be_in_viewport(ratio=1)
    joined.tap()
    page.keyboard.type("echo")
    button(page, "Space").tap()
    page.keyboard.type("$((6*7))x")
    typed = line(page, "$ echo $((6*7))x")
    caret = page.locator(".terminal-caret")
    expect(typed).to_be_in_viewport()
    eventually_sync(lambda: abs(caret.bounding_box()["y"] - typed.bounding_box()["y"]) < 3)
    shot(page, "wrapped")
    joined.select_text()
    button(page, "Enter").tap()
    expect(line(page, "42x")).to_be_in_viewport()
    assert page.evaluate("getSelection().toString()").strip() == wide

    scroll_to_top(page)
    page.mouse.wheel(0, 210)
    place = eventually_sync(lambda: (top := top_line(page)[0]) != "1" and top)
    button(page, "Wrap long lines").tap()
    expect(page.locator(".is-wrapped")).to_have_count(0)
    assert top_line(page)[0] == place

    frame = page.locator(".terminal-frame")
    box = frame.bounding_box()
    page.context.set_offline(True)
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.get_by_text("Keys are not sent")).to_have_css("opacity", "1")
    assert frame.bounding_box() == box
    shot(page, "reconnecting")


def test_fit_follows_rotation_and_passes_from_phone_to_phone(page, herdr, home, shot):
    pane = herdr.open(home)
    pane.run("seq 60; echo $(seq -f word%g 0 39)")
    shell, other = pane.shell().pid, page.context.new_page()
    desk = real_size(shell)
    other.set_viewport_size({"width": 1280, "height": 800})
    other.goto(page.url)
    other.evaluate("document.body.style.setProperty('--mono', 'serif')")  # A font of another width.
    for phone in (other, page):
        visit(phone, pane)
        expect(line(phone, "60")).to_be_in_viewport()
    shot(other, "laptop")

    fit, other_fit = (phone.get_by_label("Fit the pane") for phone in (page, other))
    fit.tap()
    upright = eventually_sync(lambda: (size := real_size(shell)).cols < 50 and size)
    expect(other.locator(".xterm-rows > div")).to_have_count(upright.rows)
    shot(page, "fit-upright")
    page.set_viewport_size({"width": 844, "height": 390})
    rotated = eventually_sync(lambda: (size := real_size(shell)).rows < 20 and size)
    assert rotated.cols > 2 * upright.cols
    expect(page.locator(".xterm-rows > div")).to_have_count(rotated.rows)
    expect(line(page, "$")).to_be_in_viewport()
    shot(page, "fit-rotated")

    other_fit.tap()
    expect(fit).to_have_attribute("aria-pressed", "false")
    expect(page.get_by_role("alert")).to_contain_text("another device has fitted this pane")
    shot(page, "fit-lost")
    expect(other.locator(".xterm-rows > div")).not_to_have_count(rotated.rows)
    assert other.locator(".terminal-frame").evaluate("it => it.scrollWidth == it.clientWidth")
    rows = real_size(shell).rows
    other.set_viewport_size({"width": 800, "height": 1280})  # A tablet turns, and loses its list.
    eventually_sync(lambda: real_size(shell).rows > rows + 20)
    expect(other_fit).to_have_attribute("aria-pressed", "true")
    other.close()
    eventually_sync(lambda: real_size(shell) == desk)
    expect(page.locator(".xterm-rows > div")).to_have_count(desk.rows)
    eventually_sync(lambda: all_lines(page)[1:61] == numbers(1, 60))


@pytest.mark.skipif(bool(os.environ.get("HERDR_BIN")), reason="a real server's program would do")
def test_a_herdr_newer_than_its_server_gets_its_fix_and_still_a_terminal(page, herdr, home, shot):
    open_after_update(herdr, home)
    page.locator(".pane-link").tap()
    notice = page.get_by_role("alert").filter(has_text="herdr server stop")
    expect(notice).to_be_visible()
    shot(page, "terminal-after-update")
    page.locator(".terminal-frame").tap(position={"x": 50, "y": 50})
    page.keyboard.type("echo $((6*7))x\n")
    expect(line(page, "42x")).to_be_visible()
    expect(notice).to_be_hidden()
    page.get_by_label("Fit the pane").tap()
    expect(notice).to_be_visible()
