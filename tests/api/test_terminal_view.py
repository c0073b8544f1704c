"""What /attach shows of a pane, and who has its size."""

import contextlib
import json

import psutil

from crook.actors.services.terminals.stream import real_size
from tests.support import needs
from tests.support.waiting import eventually_sync


class Phone:
    def __init__(self, daemon, pane, name):
        self.socket, self.name = daemon.socket(f"/attach?pane={pane.id}&mirror=1"), name
        self.socket.until("size")

    def send(self, kind, **fields):
        self.socket.connection.send(json.dumps({"type": kind, **fields}))

    def fit(self, cols, *, take=True):
        self.send("fit", cols=cols, rows=20, client=self.name, take=take)

    def sees(self, cols):
        self.socket.until(lambda frame: isinstance(frame, dict) and frame.get("cols") == cols)

    def text(self):
        lines = []
        for frame in self.socket.frames:
            if isinstance(frame, dict) and frame["type"] == "text":
                kept = lines[frame["keep_from"] : frame["keep_to"]]
                lines = [*frame["before"], *kept, *frame["after"]]
        return [line.rstrip() for line in lines]

    def reads(self, lines):
        with contextlib.suppress(TimeoutError):
            while self.text() != lines:
                self.socket.next()
        assert self.text() == lines


def test_the_desks_size_returns_when_the_last_phone_lets_go(herdr, daemon, home):
    pane = herdr.open(home)
    shell = pane.shell().pid
    desk = real_size(shell)

    def has(cols):
        eventually_sync(lambda: real_size(shell) == (desk if cols is None else (cols, 20)))

    first, second = Phone(daemon, pane, "first"), Phone(daemon, pane, "second")
    first.fit(41)
    second.sees(41)
    second.fit(52)
    assert first.socket.until("unfit")["reason"] == "taken"
    first.sees(52)
    first.send("release")
    first.fit(41, take=False)  # As after a reconnect.
    assert first.socket.until("unfit")["reason"] == "taken"
    has(52)

    again = Phone(daemon, pane, "second")  # Its first socket has dropped, and crook cannot tell.
    again.fit(53, take=False)
    has(53)
    second.socket.connection.close()
    again.send("release")
    has(None)

    for cols in range(30, 36):  # Neither waits for the other, and one speaks as older pages do.
        first.fit(cols)
        again.send("resize", cols=cols + 30, rows=20)
    eventually_sync(lambda: real_size(shell) != desk)
    first.socket.connection.close()
    again.socket.connection.close()
    eventually_sync(lambda: not psutil.Process(daemon.process.pid).children())
    has(None)


def test_vi_and_less_leave_the_text_as_it_was_across_a_resize(herdr, daemon, home):
    needs.program("vi")
    needs.program("less")
    (home / "file").write_text("inside\n" * 300)
    pane, wide = herdr.open(home), "日本語" * 25
    expected = ["$ cat before", *map(str, range(1, 71)), wide]
    (home / "before").write_text("\n".join([*expected[1:], ""]))
    pane.run("cat before")
    phone = Phone(daemon, pane, "phone")
    phone.send("read", wrapped=True)

    phone.reads([*expected, "$"])
    for program, leave in (("vi", ":q\r"), ("less", "q")):
        pane.run(f"{program} file")
        eventually_sync(lambda: "inside" in pane.screen())
        phone.fit(31)
        phone.sees(31)
        pane.call("pane.send_text", text=leave)
        expected.append(f"$ {program} file")
        phone.reads([*expected, "$"])
        phone.send("release")
        phone.socket.until("size")
