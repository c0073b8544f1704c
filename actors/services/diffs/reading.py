"""The changed files of a work tree, each with its part of the diff."""

import os
from collections.abc import Sequence
from functools import partial
from typing import Literal

import trio

from crook.actors.adapters.git.reader import Reading, printable
from crook.actors.adapters.git.runner import Git, failure
from crook.actors.adapters.git.status import SUBMODULES, UNMERGED, UNTRACKED, Change, TreeStatus
from crook.actors.services.diffs import patches
from crook.actors.services.diffs.files import untracked_diff
from crook.actors.support.shapes import OMITTED, Omittable, omit_empty, shape
from crook.actors.support.threads import in_thread

MAX_FILES = 2000
MAX_PER_FILE = 256 * 1024
MAX_TOTAL = 4 * 1024 * 1024
MAX_PATCH = 16 * 1024 * 1024
MAX_SECOND_READS = 40
MAX_RENAMES = 500
# The repo's config may name programs for these, or change the format that is parsed here.
PLAIN = (
    *(
        "-c",
        "diff.suppressBlankEmpty=false",
        "diff",
        "--no-color",
        "--no-ext-diff",
        "--no-textconv",
    ),
    *("--src-prefix=a/", "--dst-prefix=b/", "--submodule=short", SUBMODULES),
)


class NoBase(Exception):
    """The branch has nothing to be compared with. The text is one sentence for the user."""


FileStatus = Literal["untracked", "renamed", "added", "deleted", "modified"]
STATUS_WORDS: dict[str, FileStatus] = {
    "?": "untracked",
    "R": "renamed",
    "C": "added",
    "A": "added",
    "D": "deleted",
}


@shape
class ChangedFile:
    """A file and its part of the diff. Paths are from the repo's root."""

    path: str
    status: FileStatus
    additions: int
    deletions: int
    diff: str
    old_path: Omittable[str] = OMITTED
    conflict: Omittable[bool] = OMITTED
    truncated: Omittable[bool] = OMITTED


def status_word(code: str) -> FileStatus:
    """The word for one of git's status codes."""
    return next((word for letter, word in STATUS_WORDS.items() if letter in code), "modified")


async def uncommitted(reading: Reading, status: TreeStatus) -> tuple[list[ChangedFile], int]:
    """The files that differ from HEAD, and how many more there was no room for."""
    git = reading.repo.git
    start = reading.branch.head or await git.line("hash-object", "-t", "tree", os.devnull)
    return await _describe(git, start, status.changes)


async def whole_branch(reading: Reading, status: TreeStatus) -> tuple[list[ChangedFile], int]:
    """As `uncommitted`, but all since the branch left the default branch. Raises NoBase."""
    git, branch = reading.repo.git, reading.branch
    if not branch.head:
        return await uncommitted(reading, status)
    fork = await git.line("merge-base", branch.base, branch.head) if branch.base else ""
    if not fork:
        raise NoBase("This branch has no default branch to be compared with.")
    fields = iter((await git.read(*PLAIN, "--name-status", "-z", "-M", fork)).split("\0")[:-1])
    # That list also has files that were only touched. This one does not.
    differing = patches.parse_numstat(await git.read(*PLAIN, "--numstat", "-z", "-M", fork))
    conflicts = {change.path: change.code for change in status.changes if change.code in UNMERGED}
    changes = []
    for letter in fields:
        old_path, path = next(fields) if letter[0] in "RC" else "", next(fields)
        if path in differing:
            changes.append(Change(conflicts.get(path, letter[0]), path, old_path))
    changes += [change for change in status.changes if change.code == UNTRACKED]
    return await _describe(git, fork, changes)


async def _patch(git: Git, limit: int, *arguments: str) -> tuple[dict[bytes, bytes], bool]:
    """Run `git diff`. Returns its sections, and whether the output was cut at `limit`."""
    output = await git.attempt(*PLAIN, *arguments, limit=limit)
    if output.status:
        raise failure(output)
    return await trio.to_thread.run_sync(patches.split_sections, output.stdout), output.cut


async def _describe(
    git: Git, start: str, changes: Sequence[Change]
) -> tuple[list[ChangedFile], int]:
    """Give each change its diff from the commit `start`, within the limits on size."""
    # Conflicts and tracked files first, if a build has left too many others to list.
    by_weight = sorted(changes, key=lambda c: (c.code not in UNMERGED, c.code == UNTRACKED))
    listed = sorted(by_weight[:MAX_FILES], key=lambda change: change.path)
    # The status says what was renamed. Left to itself, the diff might pair other files.
    counts = patches.parse_numstat(await git.read(*PLAIN, "--numstat", "-z", "--no-renames", start))
    sections, cut = await _patch(git, MAX_PATCH, "--no-renames", start)
    if cut and sections:
        sections.popitem()
    renames = [change for change in listed if change.old_path][:MAX_RENAMES]
    if names := [name for change in renames for name in (change.old_path, change.path)]:
        paired = ("-M", start, "--", *names)
        counts |= patches.parse_numstat(await git.read(*PLAIN, "--numstat", "-z", *paired))
        sections = (await _patch(git, MAX_PATCH, *paired))[0] | sections

    files = []
    room, second_reads = MAX_TOTAL, MAX_SECOND_READS
    for change in listed:
        limit = max(0, min(room, MAX_PER_FILE))
        added, deleted = counts.get(change.path, (0, 0))
        if change.code == UNTRACKED:
            text, added, truncated = await in_thread(
                partial(untracked_diff, git.directory, change.path, limit), key=git.directory
            )
            deleted = 0
        else:
            patch = _section_of(change, sections)
            lost = cut and not patch  # A huge file before this one used up the read.
            if lost and limit and second_reads:
                second_reads -= 1
                own, lost = await _patch(git, limit, "--no-renames", start, "--", change.path)
                patch = _section_of(change, own)
            text, truncated = patches.trimmed(patch, limit, cut=lost)
        room -= len(text)
        files.append(
            ChangedFile(
                path=printable(change.path),
                status=status_word(change.code),
                additions=added,
                deletions=deleted,
                diff=text,
                old_path=omit_empty(printable(change.old_path)),
                conflict=omit_empty(change.code in UNMERGED),
                truncated=omit_empty(truncated),
            )
        )
    return files, len(changes) - len(listed)


def _section_of(change: Change, sections: dict[bytes, bytes]) -> bytes:
    """Find a change's part of the patch.

    A file that was renamed and then rewritten shows as one deleted and one added.
    """
    old, new = change.old_path, change.path
    whole = sections.get(patches.header(old or new, new), b"")
    if whole or not old:
        return whole
    return b"".join(sections.get(patches.header(name, name), b"") for name in (old, new))
