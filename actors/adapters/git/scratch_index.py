"""The contents of a temporary index, and the options under which git may use it. No I/O."""

import hashlib
import os
import struct
from collections.abc import Iterable
from typing import NamedTuple

# With these on, git would store trees or a shared index in the repo for the temporary index.
PLAIN_INDEX = (
    *("-c", "core.sparseCheckout=false", "-c", "index.sparse=false"),
    *("-c", "core.splitIndex=false"),
)


class Entry(NamedTuple):
    """One file of an index."""

    path: str
    mode: str
    object_id: str


def index_of(entries: Iterable[Entry]) -> bytes:
    """An index in git's version 2 format. There must be at least one entry.

    Their times and sizes are zero, so git reads each file from the disk. `git add -N` cannot make
    it: that stores an object, and takes quadratic time over its paths.
    """
    rows = sorted((os.fsencode(path), mode, bytes.fromhex(name)) for path, mode, name in entries)
    parts = [struct.pack(">4sII", b"DIRC", 2, len(rows))]
    for path, mode, object_id in rows:
        status, flags = struct.pack(">24xI12x", int(mode, 8)), min(len(path), 0xFFF)
        entry = status + object_id + struct.pack(">H", flags) + path
        parts.append(entry + bytes(8 - len(entry) % 8))
    body = b"".join(parts)
    algorithm = "sha1" if len(rows[0][2]) == 20 else "sha256"
    return body + hashlib.new(algorithm, body, usedforsecurity=False).digest()
