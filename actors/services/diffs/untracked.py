"""Has git compare untracked files with nothing, as it would after `git add -N`.

They are entered in a temporary index outside the repo. So git's own rules say what is text and
what a line is, under the repo's attributes and line-ending settings, and nothing is written there.
"""

import contextlib
import hashlib
import os
import stat
import struct
from collections.abc import AsyncIterator, Iterable, Sequence
from functools import partial

import attrs
import trio

from crook.actors.adapters.git.runner import Git, GitError
from crook.actors.adapters.git.scratch import scratch_files
from crook.actors.services.diffs.comparison import Comparison, empty_tree
from crook.actors.services.diffs.rows import Row
from crook.actors.support.threads import in_thread

MAX_COUNTED_FILES = 50_000
MAX_COUNTED_BYTES = 256 * 1024 * 1024
MAX_HEADERS = 64 * 1024  # Of a section. They are dropped, so they do not count against its limit.
# With these on, git would store trees or a shared index in the repo for the temporary index.
PLAIN_INDEX = (
    *("-c", "core.sparseCheckout=false", "-c", "index.sparse=false"),
    *("-c", "core.splitIndex=false"),
)


def index_of(paths: Iterable[str], object_id: str) -> bytes:
    """An index in git's version 2 format, whose entries match no file, so git reads each one.

    `git add -N` cannot make it: that stores an object, and takes quadratic time over its paths.
    """
    names = sorted(map(os.fsencode, paths))
    raw_id = bytes.fromhex(object_id)
    status = struct.pack(">24xI12x", stat.S_IFREG | 0o644)  # The times, inode and size are zero.
    parts = [struct.pack(">4sII", b"DIRC", 2, len(names))]
    for name in names:
        entry = status + raw_id + struct.pack(">H", min(len(name), 0xFFF)) + name
        parts.append(entry + bytes(8 - len(entry) % 8))
    body = b"".join(parts)
    algorithm = "sha1" if len(raw_id) == 20 else "sha256"
    return body + hashlib.new(algorithm, body, usedforsecurity=False).digest()


@contextlib.asynccontextmanager
async def as_new_files(git: Git, paths: Sequence[str]) -> AsyncIterator[Comparison]:
    """A comparison of these files of the work tree with nothing, which lasts for the block."""
    nothing = await empty_tree(git)
    index = await trio.to_thread.run_sync(index_of, paths, nothing)
    plain = attrs.evolve(git, overrides=(*git.overrides, *PLAIN_INDEX))
    async with scratch_files([index]) as (file,):
        yield Comparison(plain, (nothing,), {"GIT_INDEX_FILE": file})


async def read_untracked(
    git: Git, listed: Sequence[Row], unlisted: Sequence[Row], each: int, total: int
) -> int:
    """Give the rows their records, and the listed ones their patches. Returns how many are left.

    Those are too many, too large or unreadable. They must not cost the user the rest of the diff.
    """
    rows = {row.change.path: row for row in [*listed, *unlisted][:MAX_COUNTED_FILES]}
    if not rows:
        return len(unlisted)
    files = await in_thread(partial(_stat_all, git.directory, list(rows)), key=git.directory)
    affordable = _affordable(files)
    shown = {row.change.path for row in listed}
    if paths := list(affordable & shown):
        with contextlib.suppress(GitError):
            async with as_new_files(git, paths) as comparison:
                records = await comparison.records()
                sections = await comparison.sections(records, each + MAX_HEADERS, total)
            for record in records:
                row = rows[record.path]
                row.records, row.patch = [record], sections.found.get(record.header, b"")
                row.cut = record.header in sections.cut
    if paths := list(affordable - shown):
        with contextlib.suppress(GitError):
            async with as_new_files(git, paths) as comparison:
                for record in await comparison.counts():
                    rows[record.path].records = [record]
    left = [rows[path] for path in files if not rows[path].records]
    for row in left:
        status = files[row.change.path]
        row.cut, row.stamp = True, status and (status.st_size, status.st_mtime_ns)
    return len(left) + len(listed) + len(unlisted) - len(rows)


def _stat_all(root: str, paths: Iterable[str]) -> dict[str, os.stat_result | None]:
    """Each file or link that is still there, with None if it cannot be read. Reads the disk."""
    files: dict[str, os.stat_result | None] = {}
    for path in paths:
        full = os.path.join(root, path)
        with contextlib.suppress(OSError):
            status = os.lstat(full)
            if stat.S_ISLNK(status.st_mode):
                files[path] = status
            elif stat.S_ISREG(status.st_mode):
                files[path] = status if os.access(full, os.R_OK) else None
    return files


def _affordable(files: dict[str, os.stat_result | None]) -> set[str]:
    """The readable files that git is asked to read. The largest are the first to be left out."""
    chosen, room = set(), MAX_COUNTED_BYTES
    for size, path in sorted((status.st_size, path) for path, status in files.items() if status):
        if (room := room - size) < 0:
            break
        chosen.add(path)
    return chosen
