"""Keeping the log small under launchd, which appends a job's output to a file for ever.

The file is copied and emptied, not renamed, because the built-in host writes to it too, through a
descriptor of its own. Its size is polled, because tracebacks go past the logger.
"""

import contextlib
import os
import threading
import time
from pathlib import Path
from typing import NoReturn

from crook.actors.support.private_files import write_private

MAX_BYTES = 2 * 1024 * 1024
CHECK_EVERY = 2.0
STDERR = 2


def keep_small(log: Path) -> None:
    """If standard error is the file `log`, rotate that now and for as long as the process runs.

    It has a thread of its own, so that it holds when the event loop is stuck or has not started.
    """

    def keep_rotating() -> NoReturn:
        while True:
            time.sleep(CHECK_EVERY)
            _rotate_if_full(log)

    with contextlib.suppress(OSError):
        if os.path.samestat(os.fstat(STDERR), log.stat()):
            _rotate_if_full(log)  # A daemon that keeps failing at start-up lives for no longer.
            threading.Thread(target=keep_rotating, name="log rotation", daemon=True).start()


def _rotate_if_full(log: Path) -> None:
    """Move the newest MAX_BYTES to `log`.1. With no room for that, the log is emptied anyway."""
    with contextlib.suppress(OSError):
        if os.fstat(STDERR).st_size <= MAX_BYTES:
            return
        try:
            with log.open("rb") as file:
                file.seek(-MAX_BYTES, os.SEEK_END)
                write_private(log.with_name(f"{log.name}.1"), file.read(MAX_BYTES))
        finally:
            os.ftruncate(STDERR, 0)
            os.lseek(STDERR, 0, os.SEEK_SET)  # In case it was not opened for appending.
