import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crook.actors.services.terminals import keystrokes
from crook.actors.services.terminals.keystrokes import BadPaste, KeystrokeParser, PasteTooLarge

START, END = b"\x1b[200~", b"\x1b[201~"
FRAGMENTS = [START, END, b"\x1b", b"[", b"O", b"A", b"20", b"\x1b[A", b"\x1b[1;5C", b"\r", b"\n"]
FRAGMENTS += ["é".encode(), "🐑".encode(), b"\xff", b"\xe2\x82", b"x"]


def calls_for(*messages):
    parser = KeystrokeParser()
    return [call for message in messages for call in parser.feed(message)]


def effects(calls):
    """Each character, key and paste, whichever calls they were grouped into."""
    return [
        (method, item)
        for method, params in calls
        for item in ([params] if method == "pane.send_input" else next(iter(params.values())))
    ]


def test_only_arrows_and_pastes_are_translated():
    assert calls_for(b"a\x1b[H\x1b[5~\x1bOA\x1b[D\x1b[200~b\rc\x1b[201~\r") == [
        ("pane.send_text", {"text": "a\x1b[H\x1b[5~"}),
        ("pane.send_keys", {"keys": ["up", "left"]}),
        ("pane.send_input", {"text": "b\nc"}),
        ("pane.send_text", {"text": "\r"}),
    ]


@given(st.lists(st.sampled_from(FRAGMENTS)).map(b"".join))
def test_input_that_is_split_at_any_byte_has_the_same_effect(data):
    whole = effects(calls_for(data))
    assert effects(calls_for(*(bytes([byte]) for byte in data))) == whole
    for at in range(len(data)):
        assert effects(calls_for(data[:at], data[at:])) == whole


@pytest.mark.parametrize("key", ["\x1b[1;5C", "\x1b[5~", "\x1bOP", "🐑"])
def test_a_split_key_reaches_the_pane_in_one_write(key):
    assert calls_for(*(bytes([byte]) for byte in key.encode())) == [
        ("pane.send_text", {"text": key})
    ]


@pytest.mark.parametrize("keys", [["\x1b"], ["\x1b["], ["\x1bO"], list("\x1bOA"), list("\x1b[2A")])
def test_keys_that_could_begin_a_sequence_are_typed_once_their_time_is_up(keys):
    parser = KeystrokeParser()
    for key in keys:
        calls = parser.feed(key.encode()) + (parser.expire() if parser.timeout else [])
        assert calls == [("pane.send_text", {"text": key})]


def test_keys_that_follow_alt_bracket_are_not_held_for_good():
    parser = KeystrokeParser()
    assert parser.feed(b"\x1b[") + parser.feed(b"1") == []
    assert parser.timeout == keystrokes.ALT_KEY_WAIT
    assert parser.expire() == [("pane.send_text", {"text": "\x1b[1"})]


def test_a_long_paste_stays_one_paste_as_far_as_herdr_allows():
    text = "line of text\n" * 40_000
    assert calls_for(START + text.encode() + END) == [("pane.send_input", {"text": text})]


def test_a_paste_whose_marker_drips_is_still_a_paste():
    parser = KeystrokeParser()
    for byte in START[:-1]:
        parser.feed(bytes([byte]))
        parser.expire()
    assert parser.feed(b"~rm\r" + END) == [("pane.send_input", {"text": "rm\n"})]


def test_an_unfinished_paste_is_never_typed():
    parser = KeystrokeParser()
    assert parser.feed(START + b"rm\r" * 100_000 + END[:-1]) == []
    with pytest.raises(BadPaste, match="did not arrive"):
        parser.expire()


def test_a_paste_is_held_up_to_its_limit():
    parser = KeystrokeParser()
    assert parser.feed(START + b"x" * keystrokes.MAX_PASTE) == []
    with pytest.raises(PasteTooLarge):
        parser.feed(b"x" + END)


def test_no_call_is_more_than_herdr_takes():
    calls = calls_for(START + "🐑".encode() * 100_000 + END + b"\x1b[A" * 8000)
    assert max(len(json.dumps(params)) for _, params in calls) < 1_000_000
    assert [len(params["keys"]) for _, params in calls if "keys" in params] == [64] * 125
