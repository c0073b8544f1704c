"""Writes to terminals, from inotify on their devices."""

import contextlib
import os
import re
from collections.abc import Callable
from typing import NoReturn

import attrs
import structlog
import trio
from inotify_simple import INotify, flags, parse_events

MASK = int(flags.MODIFY | flags.ACCESS | flags.ONESHOT)
OVERFLOWED = int(flags.Q_OVERFLOW)
READ_SIZE = 16 * 1024
PTS = re.compile(r"/dev/pts/\d+")

log = structlog.get_logger()


def _device_of(pid: int) -> str | None:
    """The pts that a process has open, unless its name means another here, as in a container."""
    for descriptor in range(3):
        link = f"/proc/{pid}/fd/{descriptor}"
        with contextlib.suppress(OSError):
            # The name comes first: `stat` alone could follow the link to a hung mount.
            if PTS.fullmatch(device := os.readlink(link)) and os.path.samefile(link, device):
                return device
    return None


def _take_events(inotify: INotify) -> list[tuple[int, int]]:
    """The watch and mask of some waiting events. `INotify.read` would take three calls."""
    try:
        data = os.read(inotify.fileno(), READ_SIZE)
    except BlockingIOError:
        return []
    return [(event.wd, event.mask) for event in parse_events(data)]


def _check_signal(inotify: INotify) -> None:
    """Try the signal on a terminal of our own, since no kernel promises it. Raises OSError."""
    master, slave = os.openpty()
    try:
        os.set_blocking(slave, False)
        os.write(master, b"\n")
        for use in (lambda: os.write(slave, b"."), lambda: os.read(slave, 1)):
            number = inotify.add_watch(os.ttyname(slave), MASK)
            use()
            if number not in dict(_take_events(inotify)):
                raise OSError("this kernel does not report the use of a terminal")
    finally:
        os.close(slave)
        os.close(master)


@attrs.define(eq=False)
class _Watch:
    """A TerminalWatch on one device."""

    _inotify: INotify
    _armed: dict[int, set["_Watch"]]  # Shared by all.
    _device: str
    _on_write: Callable[[], object]
    _number: int | None = None  # The kernel's, while it is armed.

    def arm(self) -> bool:
        if self._number is None:
            try:
                self._number = self._inotify.add_watch(self._device, MASK)
            except OSError:
                return False
            self._armed.setdefault(self._number, set()).add(self)
        return True

    def close(self) -> None:
        number, self._number = self._number, None
        if number is not None and (others := self._armed.get(number)):
            others.remove(self)
            if not others:
                del self._armed[number]
                with contextlib.suppress(OSError):  # It has just fired.
                    self._inotify.rm_watch(number)

    def fire(self) -> None:
        self._number = None
        self._on_write()


class InotifyTerminalWrites:
    """A TerminalWrites on one inotify instance. Devices are in memory, so no call can stall."""

    def __init__(self) -> None:
        self._inotify: INotify | None = None
        # By the kernel's number, which is one for each device. A pts's name is soon reused.
        self._armed: dict[int, set[_Watch]] = {}
        try:
            _check_signal(inotify := INotify(nonblocking=True))
            self._inotify = inotify
        except OSError as error:
            log.info("sampling the panes, as their terminals cannot be heard", reason=str(error))

    def watch(self, pid: int, on_write: Callable[[], object]) -> _Watch | None:
        if self._inotify and (device := _device_of(pid)):
            return _Watch(self._inotify, self._armed, device, on_write)
        return None

    async def run(self) -> NoReturn:
        if self._inotify is None:
            await trio.sleep_forever()
        while True:
            await trio.lowlevel.wait_readable(self._inotify.fileno())
            for number, mask in _take_events(self._inotify):
                for fired in list(self._armed) if mask & OVERFLOWED else (number,):
                    for watch in self._armed.pop(fired, ()):
                        watch.fire()
