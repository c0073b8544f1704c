"""Using design mode as a person does: on the phone through the relay, or at the desk."""

import itertools
import json
import shutil
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import centre, chip, hold
from tests.support.daemon import crook
from tests.support.waiting import eventually_sync


def note_of(agent):
    return Path(eventually_sync(agent.heard)[0].rpartition("@")[2].strip())


def comment_on(page, port):
    hold(chip(page, f":{port}"))
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Comment on this page").tap()
    return opened.value


def add_comment(tab, target, comment):
    tab.get_by_role("button", name="Pick", exact=True).tap()
    tab.touchscreen.tap(*centre(target.bounding_box()))
    tab.get_by_label("Comment", exact=True).fill(comment)


def send_draft(tab):
    tab.get_by_role("button", name="Review (").tap()
    with tab.context.expect_page() as opened:
        tab.get_by_role("link", name="Read and send in crook").tap()
    return opened.value


def go(tab, name):
    tab.goto("/".join([*tab.url.split("/")[:3], name]))


def touch(tab, target):
    tab.touchscreen.tap(*centre(target.bounding_box()))


def wait_for_outline(tab, target):
    outline = tab.locator(".outline").last
    eventually_sync(lambda: outline.bounding_box() == pytest.approx(target.bounding_box(), abs=1))


def swipe(tab, *path):
    """Move a finger through these points, and rest before lifting it, so that nothing is flung."""
    devtools, began = tab.context.new_cdp_session(tab), time.time() - 1
    points = [
        {"x": x + (to_x - x) * n / 4, "y": y + (to_y - y) * n / 4}
        for (x, y), (to_x, to_y) in itertools.pairwise(path)
        for n in range(5)
    ]
    for n, point in enumerate(points):
        event = {"type": "touchMove" if n else "touchStart", "timestamp": began + n / 100}
        devtools.send("Input.dispatchTouchEvent", event | {"touchPoints": [point]})
    devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


class Desk:
    """Chromium with a mouse, and with the extension paired to a daemon."""

    def __init__(self, launch, daemon, home):
        # A click on the toolbar allows screenshots of a tab. A test cannot click there.
        folder = Path(shutil.copytree(crook("extension").stdout.strip(), home / "extension"))
        manifest = json.loads((folder / "manifest.json").read_text())
        manifest["host_permissions"] = ["<all_urls>"]
        (folder / "manifest.json").write_text(json.dumps(manifest))
        browser = launch(f"--load-extension={folder}", ignore_default_args=["--disable-extensions"])
        workers = browser.service_workers
        self.worker = workers[0] if workers else browser.wait_for_event("serviceworker")
        self.tab = tab = browser.pages[0]
        tab.goto(self.worker.url.replace("background.js", "options.html"))
        expect(tab.get_by_label("address")).to_have_value("http://127.0.0.1:8787")
        tab.get_by_label("address").fill(daemon.url)
        tab.get_by_label("Token").fill(crook("extension", "--token").stdout.strip())
        tab.get_by_role("button", name="Save").click()
        expect(tab.get_by_text("Paired.")).to_be_visible()
        self.devtools = browser.new_cdp_session(tab)

    def toggle(self):
        """Click the extension's button."""
        self.worker.evaluate("(url) => chrome.action.onClicked.dispatch({url})", self.tab.url)

    def find(self, name, roles=None):
        """Locators cannot see into a closed shadow root, and nor can the page."""
        for node in self.devtools.send("Accessibility.getFullAXTree")["nodes"]:
            its_name, its_role = (node.get(key, {}).get("value") for key in ("name", "role"))
            is_disabled = "disabled" in str(node.get("properties"))
            if its_name == name and (not roles or its_role in roles) and not is_disabled:
                return node["backendDOMNodeId"]
        return None

    def centre_of(self, name):
        # By role, because the text inside a disabled button is not itself disabled.
        control = eventually_sync(lambda: self.find(name, ("button", "textbox")))
        self.devtools.send("DOM.scrollIntoViewIfNeeded", {"backendNodeId": control})
        quad = self.devtools.send("DOM.getBoxModel", {"backendNodeId": control})["model"]["border"]
        return (quad[0] + quad[4]) / 2, (quad[1] + quad[5]) / 2

    def click(self, name):
        self.tab.mouse.click(*self.centre_of(name))
