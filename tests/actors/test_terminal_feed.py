"""The text that /attach sends, and how long a fit lasts, on a virtual clock."""

import types

import pytest
import trio
from hypothesis import given
from hypothesis import strategies as st

from crook.actors.services.terminals.attachment import FIT_LASTS, Attachment
from crook.actors.services.terminals.fitting import PaneSizes
from crook.actors.services.terminals.stream import Size
from crook.actors.services.terminals.text import Scroll, Text, TextFeed, frame_for, parse_text
from crook.bus import Bus

LINES = st.lists(st.sampled_from(["", "a", "b", "c"]))


@given(LINES, LINES)
def test_a_frame_turns_the_last_lines_into_the_next(previous, lines):
    frame = frame_for(Text(lines, False, 0, False, False), previous)
    assert [*frame.before, *previous[frame.keep_from : frame.keep_to], *frame.after] == lines


def test_only_new_lines_are_sent_as_a_full_history_moves_on():
    lines = [str(number) for number in range(1002)]
    frame = frame_for(Text(lines[2:], False, 960, True, False), lines[:1000])
    assert (frame.before, frame.after) == ([], ["1000", "1001"])


@pytest.mark.parametrize(
    ("read", "above", "cut", "lines", "history"),
    [
        ("a\r\nb\r\nc", 1, False, 3, 1),
        ("a\r\n", 3, False, 3, 3),  # A blank screen, below blank rows.
        ("a\r\nb\r\nc", None, False, 3, 1),
        ("a\r\n" * 999, 5000, True, 999, 998),
    ],
)
def test_history_ends_where_the_screen_begins(read, above, cut, lines, history):
    text = parse_text(read, Scroll(above, 0, 2), wrapped=False, cut=cut)
    assert (len(text.lines), text.history) == (lines, history)


class Handle:
    def __init__(self):
        self.pane = types.SimpleNamespace(session="default", terminal_id="t")
        self.text, self.desk_offset, self.reads = "a", 0, []

    async def call(self, method, **params):
        if method == "pane.get":
            return {"pane": {"scroll": {"offset_from_bottom": self.desk_offset}}}
        self.reads.append(params["format"])
        return {"read": {"text": self.text}}


async def test_a_pane_is_read_only_when_it_may_have_changed(autojump_clock, nursery):
    handle, frames = Handle(), []
    feed = TextFeed(handle)

    async def send(frame):
        frames.append(frame)

    nursery.start_soon(feed.run, send)
    feed.invalidate()
    await trio.sleep(60)
    assert handle.reads == []
    feed.request(wrapped=False)
    await trio.sleep(60)
    assert handle.reads == ["ansi"]

    handle.desk_offset = 5  # The stream now shows old rows, and so says nothing of new ones.
    await trio.sleep(3)
    handle.text = "ab"
    await trio.sleep(3)
    assert (frames[-1].desk_scrolled, frames[-1].after) == (True, ["ab"])


async def test_a_fit_ends_when_its_phone_falls_silent(autojump_clock, nursery, monkeypatch):
    monkeypatch.setattr(Attachment, "_show_until_gone", lambda _: trio.sleep_forever())
    bus, handle, sizes = (
        types.SimpleNamespace(may_have_agent=lambda _: False),
        Handle(),
        PaneSizes(),
    )
    with Attachment(bus, None, sizes, handle, mirror=True) as phone:
        nursery.start_soon(phone.run, None)
        shared = sizes.join(handle.pane, phone)
        for _ in range(3):
            phone.fit(Size(40, 20), "phone", take=False)
            await trio.sleep(FIT_LASTS - 1)
            assert shared.holder is phone
        await trio.sleep(2)
        assert shared.holder is None


async def test_a_pane_whose_size_is_unknown_is_never_resized(autojump_clock, nursery, monkeypatch):
    restores, frames, handle = [], [], Handle()
    handle.pane.id = "p"

    async def stream(self, size, *, restore):
        restores.append(restore)
        await trio.sleep_forever()

    async def send(frame):
        frames.append(frame)

    monkeypatch.setattr(Attachment, "_stream", stream)
    bus = Bus()
    monkeypatch.setattr(Bus, "may_have_agent", lambda *_: False)
    monkeypatch.setattr(bus.panes, "get", lambda _: handle.pane)
    with Attachment(bus, None, PaneSizes(), handle, mirror=True) as phone:
        phone.fit(Size(40, 20), "phone", take=True)
        nursery.start_soon(phone.run, send)
        await trio.sleep(5)
    assert (restores, [frame.reason for frame in frames]) == ([None], ["refused"])
