"""A temporary index outside the repo, by which git compares files that the real one lacks."""

import contextlib
import hashlib
import os
import struct
from collections.abc import AsyncIterator, Iterable, Sequence
from typing import NamedTuple

import attrs
import trio

from crook.actors.adapters.git.runner import Git
from crook.actors.adapters.git.scratch import scratch_files
from crook.actors.services.diffs.comparison import Comparison, empty_tree
from crook.actors.services.diffs.records import REGULAR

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


@contextlib.asynccontextmanager
async def with_index(git: Git, entries: Iterable[Entry], *sides: str) -> AsyncIterator[Comparison]:
    """A comparison that has these entries for its index, and lasts for the block."""
    index = await trio.to_thread.run_sync(index_of, entries)
    plain = attrs.evolve(git, overrides=(*git.overrides, *PLAIN_INDEX))
    async with scratch_files([index]) as (file,):
        yield Comparison(plain, sides, {"GIT_INDEX_FILE": file})


@contextlib.asynccontextmanager
async def as_new_files(git: Git, paths: Sequence[str]) -> AsyncIterator[Comparison]:
    """A comparison of these files of the work tree with nothing, as after `git add -N`."""
    nothing = await empty_tree(git)
    entries = (Entry(path, REGULAR, nothing) for path in paths)  # Any id will do.
    async with with_index(git, entries, nothing) as comparison:
        yield comparison
