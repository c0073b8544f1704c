"""The page's main paths in WebKit."""

from selenium.webdriver.common.keys import Keys

from tests.support import network
from tests.support.desk import ASKING, FINISHED, busy_desk
from tests.support.waiting import eventually_sync

SHELL = "[aria-label^='Shell beside']"
BACK = "[aria-label=Back]"


def test_the_main_paths(webkit, daemon, herdr, home):
    desk = busy_desk(herdr, daemon, home)
    asking, finished = desk.asking[0], desk.finishing[0]
    webkit.open(f"http://{network.NAME}:8787/")
    webkit.find("input").send_keys(daemon.post("/admin/pairing").json()["code"], Keys.ENTER)
    webkit.find(".bar", "3 need you")
    finished.pose_as("claude", "idle")
    webkit.find("[data-unread]", FINISHED[0][2])
    webkit.check("inbox")

    # An answer from the inbox, and then a message in the conversation.
    webkit.click(f'[data-pane="{asking.id}"] button', "Yes")
    assert eventually_sync(lambda: asking.heard("answer")) in (["1"], ["\r"])
    webkit.find(f'[data-pane="{asking.id}"]', "Nothing was really run")
    webkit.click(".pane-link", ASKING[0][2])
    webkit.find(".message", "Nothing was really run")
    webkit.find(".composer textarea").send_keys("Thanks")
    webkit.click("[aria-label=Send]")
    assert eventually_sync(asking.heard) == ["Thanks"]
    webkit.find(".message", "I am only a script")
    webkit.check("conversation")
    webkit.click(BACK)

    # A diff.
    webkit.click(f'[data-pane="{finished.id}"] .chip', "Review changes")
    webkit.find(".line", "content")
    webkit.check("diff")
    webkit.click(BACK)

    # The terminal, and Back to the same place. WebKit does not anchor a scroll by itself.
    eventually_sync(lambda: len(webkit.all(".brief")) == 2)
    webkit.run("scrollTo(0, 300)")
    before = webkit.top(SHELL)
    webkit.click(SHELL)
    webkit.find(".xterm-rows", "$")
    webkit.run("document.querySelector('.xterm textarea').focus()")
    webkit.driver.switch_to.active_element.send_keys("expr 41 + 1", Keys.ENTER)
    webkit.find(".xterm-rows", "42")
    webkit.check("terminal")
    desk.working[1].pose_as("claude", "blocked")
    webkit.click(BACK)
    eventually_sync(lambda: len(webkit.all(".brief")) == 3)
    assert abs(webkit.top(SHELL) - before) <= 1

    # A sheet, the timeline, and a server through the relay.
    webkit.click("[aria-label=Menu]")
    webkit.click("dialog a", "Timeline")
    webkit.find(".timeline", FINISHED[0][2])
    webkit.check("timeline")
    webkit.click(BACK)
    link = webkit.find(".chip", f"Open :{desk.port}").get_attribute("href")
    assert webkit.run("return crashes") == []
    webkit.open(link)
    webkit.find("body", f"localhost:{desk.port}")
