"""Waiting on conditions."""

import inspect
import time

import psutil
import trio

# Far above any real delay, and below Herdr's audit, which would otherwise hide a lost signal.
PATIENCE = 12


async def eventually(condition, *, within=PATIENCE):
    """Return the first truthy value of `condition`, which may be async."""
    deadline = trio.current_time() + within
    while True:
        value = condition()
        if inspect.isawaitable(value):
            value = await value
        if value:
            return value
        assert trio.current_time() < deadline, f"still {value!r} after {within} s"
        await trio.sleep(0.01)


def eventually_sync(condition, *, within=PATIENCE):
    deadline = time.monotonic() + within
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still {value!r} after {within} s"
        time.sleep(0.01)
    return value


def text_in(path):
    """What a program writes to this file, which it may not have made yet."""
    return eventually_sync(lambda: path.exists() and path.read_text())


def has_ended(process):
    """Whether it has exited, even if nobody has reaped it."""
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
