"""Has git count and show untracked files, within limits on the work.

So git's own rules say what is text and what a line is, under the repo's attributes and filters.
"""

import contextlib
import os
import stat
from collections.abc import Iterable, Sequence
from functools import partial

from crook.actors.adapters.git.runner import Git, GitError
from crook.actors.services.diffs.rows import Row
from crook.actors.services.diffs.scratch_index import as_new_files
from crook.actors.support.threads import in_thread

MAX_COUNTED_FILES = 50_000
MAX_COUNTED_BYTES = 128 * 1024 * 1024
MAX_HEADERS = 64 * 1024  # Of a section. They are dropped, so they do not count against its limit.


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
