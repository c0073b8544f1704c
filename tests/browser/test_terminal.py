"""The terminal, on real shells."""

from playwright.sync_api import expect

from tests.support.browser import PNG
from tests.support.waiting import eventually_sync


def test_the_terminal_types_into_a_real_shell(page, herdr, repo, shot):
    pane = herdr.open(repo)
    page.get_by_role("link", name="Shell").tap()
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
    expect(rows.locator("> div")).not_to_have_count(40)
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
    page.get_by_role("link", name="Shell").tap()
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
