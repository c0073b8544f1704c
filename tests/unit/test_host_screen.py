"""The built-in host's terminal, with what real agents send to it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from wcwidth import wcswidth

from crook.ops.host.parser import Parser
from crook.ops.host.screen import Screen
from crook.ops.host.scrollback import MAX_LINES
from crook.ops.host.streaming import repaint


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
    "a change of direction": ("a\u202egnp.exe\u2066", "agnp.exe"),
    "line drawing": ("^(0lqk^(Bq\x0eq^)0q\x0fq", "┌─┐qq─q"),
    "digits and signs in line drawing": ("^(0q-0.1,+q", "─-0.1,+─"),
    "other character sets": ("^(0^(Aa^(Ué^(Va", "aéa"),
    "inserting": ("ac^[2G^[4hb", "abc"),
    "wide": ("日本^[5Gx", "日本x"),
    "half of a wide one": ("日本x^[1Ga^[4Gb", "a  bx"),
    "wide at the edge": ("123456789日x", "123456789\n日x"),
    "in the cell that it left": ("123456789日^[1;10Hx", "123456789x\n日"),
    "a cursor for each screen": ("a^7^[?47h^[3;3H^7^[?47l\n^8b", "ab"),
    "cursor saved by mode": ("a^[?1048h^[?1047h^[3;3Hx^[?1047l\n^[?1048lb", "ab"),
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


def test_a_repaint_says_in_which_column_the_text_after_an_emoji_is():
    screen = Terminal("日🚀^[1mx^[m✅\ufe0fy").screen
    painted = repaint(screen, screen.rows(ansi=True), None).replace("\x1b", "^")
    assert "日🚀^[1m^[5Gx^[0m✅\ufe0f^[8Gy" in painted


def test_only_a_title_sets_the_title():
    assert Terminal("^]0;✳ Claude\x07^]22;pointer^\\").screen.title == "✳ Claude"


@pytest.mark.parametrize("sizes", [[], [(2, 3)], [(9, 30), (1, 4)]])
@pytest.mark.parametrize("mode", [47, 1047, 1049])
def test_the_alternate_screen_leaves_no_trace_whatever_its_size_was(mode, sizes):
    terminal = Terminal(f"1\n2\n3\n日本語 is wide\n$ vi^7^[?{mode}h^[3Jx\nx\nx\nx\nx\nx")
    assert (terminal.shows(last=99), terminal.screen.history_rows) == ("x\nx\nx\nx", 0)
    for size in sizes:
        terminal.screen.resize(*size)
        terminal.feed("^[2J^[Hy\ny\ny")
    terminal.feed(f"^[?{mode}l^8!")
    assert terminal.shows(last=99, unwrap=True) == "1\n2\n3\n日本語 is wide\n$ vi!"


SIZES = st.lists(st.tuples(st.integers(1, 9), st.integers(2, 24)), max_size=4)


@given(st.lists(st.text("ab 日é", max_size=30).map(str.rstrip), max_size=9), SIZES)
def test_resizing_loses_no_text_and_keeps_the_cursor_after_it(lines, sizes):
    output = "\n".join([*lines, "^[31mend^[0m"])
    terminal = Terminal(output)
    for size in sizes:
        terminal.screen.resize(*size)
        assert all(wcswidth(row) <= size[1] for row in terminal.screen.rows(last=999))
    terminal.screen.resize(4, 10)
    terminal.feed("!")
    assert terminal.shows(last=999) == Terminal(output + "!").shows(last=999)
    joined = terminal.screen.rows(last=999, unwrap=True)
    assert joined[: len(lines) + 1] == [*lines, "end!"]


def test_rows_below_the_cursor_come_back_unless_they_were_erased():
    for meanwhile, shown in (("", "1\n2\n3\n4"), ("^[J", "")):
        terminal = Terminal("1\n2\n3\n4^[H")
        terminal.screen.resize(2, 10)
        terminal.feed(meanwhile)
        terminal.screen.resize(4, 10)
        assert terminal.shows() == shown


def test_a_line_editor_that_redraws_after_a_resize_erases_only_its_own_line():
    terminal = Terminal("output\n$ a long command")
    terminal.screen.resize(4, 20, is_editing=True)
    terminal.feed("\r^[K^[A^[K$ a long command")
    assert terminal.shows() == "output\n$ a long command"


def test_the_scrollback_is_bounded_and_holds_as_much_when_narrow():
    terminal = Terminal("".join(f"{n:010}\n" for n in range(MAX_LINES + 10)))
    whole = terminal.shows(last=9999)
    assert terminal.screen.history_rows == MAX_LINES
    terminal.screen.resize(2, 2)
    terminal.screen.resize(4, 10)
    assert terminal.shows(last=9999) == whole


def test_half_a_frame_doubles_no_row_that_it_scrolled_away():
    assert Terminal("1\n2\n3\n4\n5^[?2026h\n6\n7").shows(last=99) == "1\n2\n3\n4\n5"


def test_shrinking_keeps_the_cursors_row_on_both_screens():
    terminal = Terminal("1\n2\n3^[?1049h^[Hx")
    terminal.screen.resize(2, 5)
    assert terminal.shows() == "x"
    terminal.feed("^[?1049l!")
    assert (terminal.shows(), terminal.shows(last=99)) == ("2\n3!", "1\n2\n3!")


@given(st.lists(st.sampled_from([case[0] for case in CASES.values()]) | st.text("^[];:?$029Smp日")))
def test_no_output_is_an_error(parts):
    terminal = Terminal("".join(parts), piece=7)
    terminal.screen.resize(2, 3)
    terminal.feed("\x18\x18^cok")
    assert terminal.shows() == "ok"
