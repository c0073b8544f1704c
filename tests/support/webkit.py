"""WebKitGTK under Xvfb, through Selenium: the nearest thing to an iPhone that runs on Linux."""

import os
import subprocess
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.common.exceptions import WebDriverException

from tests.support import needs
from tests.support.waiting import eventually_sync

NOTE_CRASHES = """window.crashes = [];
addEventListener("error", (event) => crashes.push(event.message));
addEventListener("unhandledrejection", (event) => crashes.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => crashes.push(event.violatedDirective));"""


class WebKit:
    """Each method waits for its element. `selector` is CSS, and `text` is part of what it shows."""

    def __init__(self, driver):
        self.driver, self.run = driver, driver.execute_script

    def open(self, url):
        self.driver.get(url)
        self.run(NOTE_CRASHES)

    def all(self, selector, text=""):
        script = """return [...document.querySelectorAll(arguments[0])].filter(
          (it) => it.getClientRects().length && it.textContent.includes(arguments[1]))"""
        return self.run(script, selector, text)

    def find(self, selector, text=""):
        try:
            return eventually_sync(lambda: self.all(selector, text))[0]
        except AssertionError:
            shown = self.run("return document.body.innerText")
            raise AssertionError(f"No {selector} with {text!r} in:\n{shown}") from None

    def click(self, selector, text=""):
        def has_clicked():
            try:
                self.find(f"{selector}:not(:disabled)", text).click()
            except WebDriverException:  # It was drawn afresh, or is still sliding in.
                return False
            return True

        eventually_sync(has_clicked)

    def top(self, selector, text=""):
        return self.run(
            "return arguments[0].getBoundingClientRect().top", self.find(selector, text)
        )

    def check(self, name):
        """That the screen fits its width. With TEST_SCREENSHOTS, it is saved too."""
        assert self.run("return document.documentElement.scrollWidth <= innerWidth")
        if folder := os.environ.get("TEST_SCREENSHOTS"):
            self.driver.save_screenshot(Path(folder, f"webkit-{name}.png"))


def _start_display(cleanup):
    command = [needs.program("Xvfb"), "-displayfd", "1", "-nolisten", "tcp"]
    server = cleanup.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
    cleanup.callback(server.terminate)
    return f":{server.stdout.readline().strip()}"


@pytest.fixture
def webkit(tailnet, home, cleanup):
    executable = needs.program("WebKitWebDriver")
    browser = next(Path("/usr/lib").glob("*/webkit2gtk-4.*/MiniBrowser"), None)
    options = webdriver.WebKitGTKOptions()
    options.binary_location = str(browser or needs.missing("WebKit's MiniBrowser is not installed"))
    options.add_argument("--automation")
    # No bus and no GPU: it must not find a desktop's.
    env = {name: os.environ[name] for name in ("HOME", "PATH")}
    env |= {"DISPLAY": _start_display(cleanup), "LIBGL_ALWAYS_SOFTWARE": "1", "NO_AT_BRIDGE": "1"}
    service = webdriver.WebKitGTKService(executable, env=env)
    driver = cleanup.enter_context(webdriver.WebKitGTK(options, service))
    driver.set_window_size(390, 880)
    page = WebKit(driver)
    yield page
    assert page.run("return window.crashes ?? []") == []
