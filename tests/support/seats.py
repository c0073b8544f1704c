"""One real agent, with a person who has both the desk and the page on a phone."""

import re
from typing import NamedTuple

import pytest

from tests.support.browser import button, card, pair, serve_on_tailnet, visit
from tests.support.daemon import crook
from tests.support.mock_model import SEEN_BY_HERDR
from tests.support.real_agents import runs, wait_for_rest
from tests.support.waiting import eventually_sync

TURN_WAIT = 30


class Setup(NamedTuple):
    kind: str
    columns: int
    is_integrated: bool

    def __str__(self):
        return f"{self.kind}-{self.columns}-{'integrated' if self.is_integrated else 'screen'}"


SETUPS = [
    Setup(kind, columns, is_integrated)
    for kind in ("claude", "codex")
    for columns in (47, 150)
    for is_integrated in (True, False)
]
in_every_setup = pytest.mark.parametrize("setup", SETUPS, ids=str)


def soon(locator):
    """Wait until it is there. Playwright's own waits back off, which doubles these tests' time."""
    eventually_sync(locator.count, within=TURN_WAIT)
    return locator


def tap(target):
    """Tap it as soon as it takes taps."""
    soon(target.and_(target.page.locator(":enabled"))).tap()


@pytest.fixture
def seat(setup, agents, herdr, start_daemon, phone, shot):
    """The agent that the test's `setup` names, not yet started, and a paired phone."""
    seat = Seat(setup, agents, herdr, serve_on_tailnet(start_daemon), phone, shot)
    yield seat
    print(seat.describe())


class Seat:
    def __init__(self, setup, agents, herdr, daemon, phone, shot):
        self.kind, self.columns, self.is_integrated = setup
        self.agents, self.model, self.daemon = agents, agents.model, daemon
        self.page = pair(phone, daemon)
        self._setup, self._herdr, self._shot, self._turns = setup, herdr, shot, 0
        if self.kind == "codex" and not self.is_integrated:
            self.model.latency = SEEN_BY_HERDR
        if self.kind == "claude" and self.is_integrated:
            done = crook("integrate")
            assert done.returncode == 0, done.stderr

    def open(self, folder, *, then=":"):
        """Open a pane. Whoever starts the agent there, the command `then` follows its exit."""
        self.pane = self.agents.open(self._herdr, folder, columns=self.columns)
        flags = "--no-daemon" if self.kind == "codex" and not self.is_integrated else ""
        self.pane.run(f'{self.kind}() {{ command {self.kind} {flags} "$@"; {then}; }}')
        self.pane.reach_prompt()
        visit(self.page, self.pane)

    def start(self):
        self.agents.start(self.pane, self.kind)
        self.wait_until_idle()

    def runs(self, command):
        return runs(self.kind, command)

    def script(self, *steps):
        """A new word. A prompt that holds it gets these steps from the model."""
        self._turns += 1
        word = f"task{self._turns:02}"
        self.model.on(word, *steps)
        return word

    def send(self, text):
        self.page.get_by_label("Message").fill(text)
        button(self.page, "Send").tap()

    def ask(self, *steps):
        """Prompt the agent from the phone, for a turn that asks. Gives the question's card."""
        self.send(self.script(*steps))
        return soon(card(self.page))

    def wait_until_idle(self):
        """crook is asked first, because the page may still show the rest before the turn."""
        wait_for_rest(self.daemon, self.pane)
        soon(self.page.locator(".bar .status", has_text=re.compile("Idle|Done")))

    def wait_for(self, condition):
        """Wait for what the model or the disk gets, and then for the turn to end."""
        value = eventually_sync(condition, within=TURN_WAIT)
        self.wait_until_idle()
        return value

    def was_told(self, words):
        """Whether the model has had these words, as a prompt or as a tool's result."""
        return any(words in text for text in self.model.prompts() + self.model.results())

    def wait_at_desk(self, text):
        eventually_sync(lambda: text in self.pane.screen())

    def press_at_desk(self, *keys):
        self.pane.call("pane.send_keys", keys=keys)

    def type_at_desk(self, text):
        self.pane.call("pane.send_text", text=text)
        self.wait_at_desk(text)

    def shot(self, name):
        self._shot(self.page, f"{self._setup}-{name}")

    def describe(self):
        """What the desk and the phone show, for the report of a failure."""
        return f"{self.pane.screen()}\n{'=' * 40}\n{self.page.locator('#app').inner_text()[-700:]}"
