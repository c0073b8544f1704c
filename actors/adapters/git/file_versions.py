"""Telling, with no process, that the files behind one of git's answers have not changed."""

import os
import stat
from collections.abc import Hashable, Iterable, Mapping

MAX_COMPARED = 1024 * 1024

Versions = Mapping[str, Hashable]  # By path.


def read_versions(paths: Iterable[str]) -> Versions:
    """For each file, a value that is equal later only if the file is. Reads the disk."""
    return {path: _version(path) for path in paths}


def _version(path: str) -> Hashable:
    """The content counts too, since two writes within one tick of the clock share a time."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_COMPARED:
            return None if path == os.devnull else object()
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            return status.st_ino, status.st_ctime_ns, hash(os.read(descriptor, status.st_size + 1))
        finally:
            os.close(descriptor)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError):
        return object()
