"""Whether someone is at the desk. Herdr does not say, so this looks at its clients' terminals."""

import contextlib
import os
import stat
import time

import psutil

AWAY_AFTER = 60.0  # Seconds without a key. The kernel notes a terminal's use to within 8.


def someone_is_at_desk() -> bool:
    """Whether one of this user's Herdr clients has lately had input. It blocks, so use a thread."""
    for process in psutil.process_iter(["name"]):
        with contextlib.suppress(psutil.Error, OSError):
            if process.info["name"] == "herdr" and _has_had_input(process):
                return True
    return False


def _has_had_input(process: psutil.Process) -> bool:
    if "server" in process.cmdline() or process.environ().get("HOME") != os.environ.get("HOME"):
        return False
    # psutil learns the names of terminals once, and so misses those opened since.
    link = f"/proc/{process.pid}/fd/0"
    device = os.readlink(link) if os.path.islink(link) else process.terminal() or ""
    if not device.startswith(("/dev/pts/", "/dev/tty")):
        return False
    terminal = os.stat(device)
    return stat.S_ISCHR(terminal.st_mode) and time.time() - terminal.st_atime < AWAY_AFTER
