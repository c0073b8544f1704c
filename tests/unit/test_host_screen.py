"""The built-in host's terminal, with what real agents send to it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crook.ops.host.parser import Parser
from crook.ops.host.screen import Screen


class Terminal:
    def __init__(self, output="", *, piece=4096):
        self.replies = []
        self.screen = Screen(10, 4, self.replies.append)
        self._parser, self._piece = Parser(self.screen), piece
        self.feed(output)

    def feed(self, output):
        data = output.replace("^", "\x1b").replace("\n", "\r\n").encode()
        for at in range(0, len(data), self._piece):
            self._parser.feed(data[at : at + self._piece])

    def shows(self, **options):
        return "\n".join(self.screen.rows(ansi=True, **options)).rstrip("\n").replace("\x1b", "^")


CASES = {
    "dim": ("^[2ma^[22mb^[1;2mc^[22md", "^[2ma^[0mb^[1;2mc^[0md"),
    "blink is not dim": ("^[5ma^[2m^[25mb", "a^[2mb^[0m"),
    "a colour's numbers": ("^[38;2;2;5;22ma^[0;58;5;2mb", "^[38;2;2;5;22ma^[0mb"),
    "styles with parts": ("^[4:3ma^[4:0;38:2::1:2:3mb", "^[4ma^[0m^[38;2;1;2;3mb^[0m"),
    "keyboard modes": ("a^[<u^[>5u^[=1;1u^[?u^[>4;2mb", "ab"),
    "too many parameters": ("a^[1;2;3Xb", "ab"),
    "cursor shape": ("a^[2 q^[>0qb", "ab"),
    "strings": ("a^_Gi=31;AAAA^\\^P+q54^\\^]8;;http://x\x07b", "ab"),
    "alternate screen": ("a^[?1049h^[Hb", "b"),
    "back from it": ("a^[?1049h^[2mb\n\n\n\n\n^[?1049lc", "ac"),
    "scroll up": ("a\nb\nc\nd^[2;3r^[S", "a\nc\n\nd"),
    "scroll down": ("a\nb\nc\nd^[2;3r^[T", "a\n\nb\nd"),
    "delete above an empty row": ("a^[H^[M", ""),
    "erase under a style": ("abc^[2G^[7m^[K", "a"),
    "erase the scrollback": ("a^[3J", "a"),
    "next line": ("a^Eb", "a\nb"),
    "repeat": ("a^[3b", "aaaa"),
    "restore twice": ("a^7\n^8b\n^8c^[s\n^[ud", "acd"),
    "variation selector": ("⚠\ufe0f ok", "⚠\ufe0f ok"),
    "wide": ("日本^[5Gx", "日本x"),
    "half of a wide one": ("日本x^[1Ga^[4Gb", "a  bx"),
    "half a frame": ("a^[?2026h^[2J^[Hb", "a"),
    "a whole frame": ("a^[?2026h^[2J^[Hb^[?2026l", "b"),
}


@pytest.mark.parametrize("piece", [1, 4096])
@pytest.mark.parametrize("case", CASES)
def test_output_is_drawn_however_it_is_split(case, piece):
    output, shown = CASES[case]
    assert Terminal(output, piece=piece).shows() == shown


def test_only_the_queries_that_it_can_honour_are_answered():
    terminal = Terminal("^[?u^[>c^]11;?^\\^[?2026$p^[?1016$pab^[6n^[c")
    assert terminal.replies == ["\x1b[?2026;2$y", "\x1b[?1016;0$y", "\x1b[1;3R", "\x1b[?6c"]


def test_only_a_title_sets_the_title():
    assert Terminal("^]0;✳ Claude\x07^]22;pointer^\\").screen.title == "✳ Claude"


def test_the_alternate_screen_adds_nothing_to_the_scrollback():
    terminal = Terminal("1\n2\n3\n4\n5^[?1049hx\nx\nx\nx\nx\n^[?1049l")
    assert terminal.shows(history=9) == "1\n2\n3\n4\n5"


def test_shrinking_keeps_the_cursors_row_on_both_screens():
    terminal = Terminal("1\n2\n3^[?1049h^[Hx")
    terminal.screen.resize(2, 5)
    assert terminal.shows() == "x"
    terminal.feed("^[?1049l!")
    assert (terminal.shows(), terminal.shows(history=9)) == ("2\n3!", "1\n2\n3!")


@given(st.lists(st.sampled_from([case[0] for case in CASES.values()]) | st.text("^[];:?$029Smp日")))
def test_no_output_is_an_error(parts):
    terminal = Terminal("".join(parts), piece=7)
    terminal.screen.resize(2, 3)
    terminal.feed("\x18\x18^cok")
    assert terminal.shows() == "ok"
