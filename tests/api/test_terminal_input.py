"""What /attach makes of a client's keys, as the program in the pane reads them."""

import pytest
from websockets.exceptions import ConnectionClosedError

from tests.support.waiting import eventually_sync

START, END = b"\x1b[200~", b"\x1b[201~"


@pytest.fixture
def recording(herdr, daemon, home):
    """A socket to a program that has asked for bracketed paste and application cursor keys."""
    pane = herdr.open(home)
    pane.run(r"stty raw -echo; printf '\033[?2004h\033[?1h'$((6*7))x; cat > typed")
    eventually_sync(lambda: "42x" in pane.screen() and (home / "typed").exists())
    return daemon.socket(f"/attach?pane={pane.id}&mirror=1").connection


def test_a_split_paste_a_run_of_arrows_and_a_lone_esc_arrive_as_meant(recording, home):
    for message in (b"\x1b[20", b"0~one\r\x03tw\xc3", b"\xb6\x1b[2", b"01~\x1b[", b"B"):
        recording.send(message)
    recording.send(b"\x1b[A" * 8000 + b"\x1b")
    expected = START + "one\ntwö".encode() + END + b"\x1bOB" + b"\x1bOA" * 8000 + b"\x1b"
    eventually_sync(lambda: (home / "typed").stat().st_size >= len(expected))
    assert (home / "typed").read_bytes() == expected


def test_a_paste_over_the_limit_closes_the_socket_and_types_nothing(recording, home):
    with pytest.raises(ConnectionClosedError, match=r"1009.*none of it was typed"):  # noqa: PT012
        for message in (START, *[b"rm\r" * 300_000] * 5, END + b"\r"):
            recording.send(message)
        while True:
            recording.recv(12)
    assert (home / "typed").read_bytes() == b""
