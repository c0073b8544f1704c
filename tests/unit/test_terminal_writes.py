"""Hearing real terminals through inotify."""

import os
import subprocess
import sys

import pytest
import trio

from crook.actors.adapters.system.choice import choose_system
from crook.bus import Flag

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="inotify is Linux's")


class Terminal:
    """A pts, with a process on it that runs each line typed and shows no prompt."""

    def __init__(self):
        self.master, self.slave = os.openpty()
        self.name = os.ttyname(self.slave)
        command = ["setsid", "--ctty", "sh", "-c", 'while read -r line; do eval "$line"; done']
        self.shell = subprocess.Popen(command, stdin=self.slave, stdout=self.slave)

    def close(self):
        if self.shell.returncode is None:
            self.shell.kill()
            self.shell.wait()
            os.close(self.slave)
            os.close(self.master)


@pytest.fixture
def terminal():
    opened = []
    yield lambda: opened.append(Terminal()) or opened[-1]
    for one in opened:
        one.close()


@pytest.fixture
async def writes(nursery):
    writes = choose_system(portable=False).open_terminal_writes()
    nursery.start_soon(writes.run)
    return writes


def listen(writes, terminal):
    heard = Flag()
    watch = writes.watch(terminal.shell.pid, heard.set)
    assert watch.arm()
    return watch, heard


async def hear(*flags):
    with trio.fail_after(10):
        for flag in flags:
            await flag.wait()
            flag.clear()


async def test_each_listener_hears_one_write_for_each_arming(writes, terminal):
    one, other = terminal(), terminal()
    (eager, first), (_, second), (closed, third) = (listen(writes, one) for _ in range(3))
    _, elsewhere = listen(writes, other)
    closed.close()
    os.write(one.slave, b".")
    await hear(first, second)

    eager.arm()
    os.write(one.slave, b".")
    await hear(first)
    assert not any(flag.is_set() for flag in (second, third, elsewhere))


async def test_a_line_that_is_read_is_heard_though_nothing_is_written(writes, terminal):
    _, heard = listen(writes, one := terminal())
    os.write(one.master, b":\n")
    await hear(heard)


async def test_a_terminal_that_takes_a_closed_ones_name_is_heard(writes, terminal):
    stale, _ = listen(writes, old := terminal())
    old.close()
    _, heard = listen(writes, new := terminal())  # The kernel gives the lowest free number.
    stale.close()
    os.write(new.slave, b".")
    await hear(heard)


async def test_everyone_is_told_when_events_were_lost(terminal, nursery):
    writes = choose_system(portable=False).open_terminal_writes()
    _, quiet = listen(writes, terminal())
    flooding, _ = listen(writes, terminal())
    with open("/proc/sys/fs/inotify/max_queued_events") as limit:
        for _ in range(int(limit.read()) + 1):
            flooding.close()  # The kernel queues an event for each watch that ends.
            flooding.arm()
    nursery.start_soon(writes.run)
    await hear(quiet)


async def test_a_process_with_no_terminal_cannot_be_watched(writes):
    null = subprocess.DEVNULL
    process = await trio.lowlevel.open_process(
        ["sleep", "60"], stdin=null, stdout=null, stderr=null
    )
    watch = writes.watch(process.pid, print)
    process.kill()
    await process.wait()
    assert watch is None


@pytest.mark.parametrize("portable", [False, True])
def test_nothing_can_be_watched_where_the_signal_is_missing(portable, terminal, monkeypatch):
    attributes_only = 4
    monkeypatch.setattr("crook.actors.adapters.system.linux_terminal_writes.MASK", attributes_only)
    writes = choose_system(portable=portable).open_terminal_writes()
    assert writes.watch(terminal().shell.pid, print) is None
