"""The process that waits for the system's file events under the directories in its arguments.

It writes records that each end in NUL: an empty one once it is listening, then each directory in
which something happened, and last, if it fails, a reason that does not begin with a slash.
"""

import os
import signal
import sys
from collections.abc import Iterable
from typing import NoReturn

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


def _report(events: RustNotify, roots: list[str], orphaned: _Orphaned) -> None:
    """Report until the daemon or one of the roots has gone. inotify does not follow a new root."""
    _write([""])
    # No timeout: an event that arrives just as one runs out is thrown away.
    while isinstance(batch := events.watch(0, STEP_MS, 0, orphaned), set):
        # notify follows links on Linux, and names a directory by any path that leads to it.
        _write(map(os.path.realpath, {os.path.dirname(path) for _, path in batch}))
        if any((Change.deleted, root) in batch for root in roots):
            return


def main() -> NoReturn:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    orphaned, roots = _Orphaned(), list(filter(os.path.isdir, sys.argv[1:]))
    try:
        events = RustNotify(
            roots,
            debug=False,
            force_polling=False,
            poll_delay_ms=0,
            recursive=True,
            ignore_permission_denied=False,  # It would hide every kind of failure to watch a root.
        )
        _report(events, roots, orphaned)
    except (OSError, RuntimeError) as error:
        _write([f"watchfiles: {error}"])
    os._exit(0)  # Closing an FSEvents stream that failed to start would spin for ever.


if __name__ == "__main__":
    main()
