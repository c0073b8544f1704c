"""Which thread a Codex terminal shows."""

import pytest

from crook.actors.adapters.agents.codex.matching import (
    Candidate,
    Terminal,
    shown_thread,
    steady_title,
)

MINE, OTHER = 40001, 40002


def thread(number, name="", *, port=MINE, used=0):
    return Candidate(id=str(number), port=port, names=(name,) if name else (), last_used=used)


CASES = {
    "its only thread": ("shop", [thread(1), thread(2, port=OTHER)], "1"),
    "a twin with the same name": (
        "fix | shop",
        [thread(1, "fix", port=OTHER), thread(2, "fix")],
        "2",
    ),
    "a new thread beside the one it left": ("shop", [thread(1, "fix"), thread(2)], "2"),
    "an older thread that it went back to": ("fix | shop", [thread(1, "fix"), thread(2, "b")], "1"),
    "a name cut short": ("a | b c... | shop", [thread(1, "a | b\n cd"), thread(2, "a")], "1"),
    "a fork with its origin's name": ("fix | shop", [thread(1, "fix"), thread(2, "fix")], None),
    "a title that names nothing": ("", [thread(1, "fix"), thread(2, "test")], None),
    "only other terminals' threads": ("shop", [thread(1, port=OTHER)], None),
    "another's thread that it joined": (
        "b | shop",
        [thread(1, "a"), thread(2, "b", port=OTHER)],
        "2",
    ),
    "its first prompt, not yet heard": ("b | shop", [thread(1), thread(2, "b", port=OTHER)], None),
    "two that it may have joined": ("b | shop", [thread(n, "b", port=OTHER) for n in (1, 2)], None),
}


@pytest.mark.parametrize(("title", "threads", "shown"), CASES.values(), ids=CASES)
def test_a_terminal_gets_the_thread_that_it_shows_or_none(title, threads, shown):
    terminal = Terminal(ports={MINE}, title=title, uses_server=True)
    assert shown_thread(terminal, threads) == shown


@pytest.mark.parametrize(("arguments", "shown"), [(["--no-daemon"], None), (["resume", "1"], "1")])
def test_a_name_alone_does_not_prove_that_a_terminal_uses_the_server(arguments, shown):
    terminal = Terminal(ports={MINE}, title="fix | shop", arguments=arguments)
    assert shown_thread(terminal, [thread(1, "fix", port=OTHER)]) == shown


@pytest.mark.parametrize("sign", ["⠹ ", "[ ! ] Action Required | ", "[ . ] Action Required | "])
def test_what_codex_is_doing_is_no_part_of_a_title(sign):
    assert steady_title(f"{sign}fix | shop") == "fix | shop"
