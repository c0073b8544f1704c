"""The seam to news of writes to a pane's terminal."""

from collections.abc import Callable
from typing import NoReturn, Protocol

import trio


class TerminalWatch(Protocol):
    """One listener to one terminal. It hears one write for each `arm`, so it sets its own pace."""

    def arm(self) -> bool:
        """Have the callback called once, at the next write. Arm first, and look second.

        Arming it again before then is free. Returns False if it cannot hear: the terminal has
        gone, or the system allows no more watches.
        """

    def close(self) -> None:
        """Stop listening. Until it is armed again, the callback is not called."""


class TerminalWrites(Protocol):
    """An actor that tells any number of listeners when a terminal is written to.

    A read of what was typed counts as a write, since the kernel's own echo makes no event. A
    callback says where to look, never what is true, and should only set a flag.
    """

    def watch(self, pid: int, on_write: Callable[[], object]) -> TerminalWatch | None:
        """A watch, not yet armed, on a process's terminal. None if that cannot be heard.

        It misses what is written through /dev/tty, such as a prompt for a password.
        """

    async def run(self) -> NoReturn: ...


class NoTerminalWrites:
    """The TerminalWrites of a system that has no such signal."""

    def watch(self, pid: int, on_write: Callable[[], object]) -> None:
        return None

    async def run(self) -> NoReturn:
        await trio.sleep_forever()
