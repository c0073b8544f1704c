"""The process that waits for the system's file events under the directories in its arguments.

It writes records that each end in NUL: an empty one once it is listening, then each directory in
which something happened, and last, if it fails, a reason that does not begin with a slash.
"""

import os
import signal
import sys
from collections.abc import Iterable

# The documented way to learn when listening has begun, which `watchfiles.watch` does not say.
from watchfiles._rust_notify import RustNotify
from watchfiles.main import Change

STEP_MS = 25  # A batch goes out one or two steps after its first event.


class _Orphaned:
    """A stop event that is set once the daemon has gone, however it ended."""

    def __init__(self) -> None:
        self._parent = os.getppid()

    def is_set(self) -> bool:
        return os.getppid() != self._parent


def _write(records: Iterable[str]) -> None:
    sys.stdout.buffer.write(b"".join(os.fsencode(record) + b"\0" for record in records))
    sys.stdout.buffer.flush()


def _report_events(roots: list[str]) -> None:
    """Report until the daemon or one of the roots has gone. inotify does not follow a new root."""
    orphaned = _Orphaned()
    # `ignore_permission_denied` would hide every kind of failure to watch a root.
    events = RustNotify(roots, False, False, 0, True, False)
    _write([""])
    # No timeout: an event that arrives just as one runs out is thrown away.
    while isinstance(batch := events.watch(0, STEP_MS, 0, orphaned), set):
        _write({os.path.dirname(path) for _, path in batch})
        if any((Change.deleted, root) in batch for root in roots):
            return


if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        _report_events([root for root in sys.argv[1:] if os.path.isdir(root)])
    except (OSError, RuntimeError) as error:
        _write([f"watchfiles: {error}"])
