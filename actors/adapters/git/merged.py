"""Whether a branch's work is already in the default branch, as after a squash merge.

`git merge-tree` could tell, but even with a scratch object directory it sets the times of objects
in the repo. So this goes file by file, with commands that only read.
"""

from collections.abc import Sequence
from typing import NamedTuple

from crook.actors.adapters.git.runner import Git
from crook.actors.adapters.git.scratch import scratch_files

MAX_DIFFERING = 500
MAX_VERSIONS = 8  # Of one file, from each end of the base's history.
MAX_EARLIER = 3  # Of one file on the branch.
MAX_MERGES = 200
MAX_BLOB = 2 * 1024 * 1024
RAW = ("-r", "-z", "--raw", "--no-abbrev", "--no-renames")
LOG = ("log", "--format=", "--no-show-signature", "--no-follow", "--no-ext-diff", *RAW)


class Version(NamedTuple):
    """A file as one commit has it. Both parts are zeros if it has none."""

    mode: str
    blob: str


def parse_raw(listing: str) -> list[tuple[str, Version, Version]]:
    """Each path of a raw diff, with its old and its new version."""
    fields = listing.split("\0")
    changes = ((path, meta.split()) for meta, path in zip(fields[::2], fields[1::2], strict=False))
    return [
        (path, Version(words[0].lstrip(":"), words[2]), Version(words[1], words[3]))
        for path, words in changes
        if len(words) == 5
    ]


async def adds_nothing(git: Git, base: str, head: str) -> bool:
    """Whether `base` has taken every change that `head` made since they forked.

    It may have changed the files again since, but not have reverted them all.
    """
    if not (fork := await git.line("merge-base", base, head)):
        return False
    if ours := await _changes(git, fork, head):
        return await _has_taken(git, base, fork, head, ours)
    # No difference is left once a base that took the work is merged back into the branch.
    last = await git.line("rev-list", "--no-merges", "--max-count=1", f"{base}..{head}")
    if last in ("", head) or not (fork := await git.line("merge-base", base, last)):
        return False
    ours = await _changes(git, fork, last)
    return bool(ours) and await _has_taken(git, base, fork, last, ours)


Changes = dict[str, tuple[Version, Version]]


async def _changes(git: Git, old: str, new: str) -> Changes:
    listing = await git.read("diff-tree", *RAW, old, new)
    return {path: (before, after) for path, before, after in parse_raw(listing)}


async def _history(git: Git, commits: str, *paths: str) -> dict[str, list[Version]]:
    """The versions that these commits gave each file, the newest first."""
    versions: dict[str, list[Version]] = {}
    for path, _, version in parse_raw(await git.read(*LOG, commits, "--", *paths)):
        versions.setdefault(path, []).append(version)
    return versions


async def _has_taken(git: Git, base: str, fork: str, head: str, ours: Changes) -> bool:
    theirs = await _changes(git, fork, base)
    if ours.keys().isdisjoint(theirs):
        return False
    differing = [path for path in ours if ours[path] != theirs.get(path)]
    if len(differing) > MAX_DIFFERING:
        return False
    their_history = await _history(git, f"{fork}..{base}", *differing) if differing else {}
    if not all(path in theirs or path in their_history for path in differing):
        return False
    our_history = await _history(git, f"{fork}..{head}")
    merger = _Merger(git)
    for path in differing:
        original, final = ours[path]
        past = _since_last_taken(their_history.get(path, []), our_history.get(path, []))
        now = [theirs[path][1]] if path in theirs else []
        # The oldest come early: the merge mostly follows soon after the fork.
        tries = dict.fromkeys([*now, *past[::-1][:MAX_VERSIONS], *past[:MAX_VERSIONS]])
        starts = [original, *our_history.get(path, [])[: MAX_EARLIER + 1]]
        if final not in past and not await merger.any_has(list(tries), starts, final):
            return False
    # A commit after the merge may have put a file back, which leaves no trace in `ours`.
    for path in (our_history.keys() & theirs.keys()) - ours.keys():
        original, current = theirs[path]
        if not await merger.any_has([current], our_history[path][: MAX_EARLIER + 1], original):
            return False
    return True


def _since_last_taken(theirs: list[Version], ours: list[Version]) -> list[Version]:
    """Their versions back to the newest that is ours. To go back to an older one is new work."""
    last = next((index for index, version in enumerate(theirs) if version in ours), len(theirs))
    return theirs[: last + 1]


class _Merger:
    """Tries three-way merges of single files. Past MAX_MERGES, each answer is no."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._merges_left = MAX_MERGES
        self._contents: dict[str, bytes | None] = {}  # Of the file that is being tried.

    async def any_has(
        self, versions: Sequence[Version], starts: Sequence[Version], final: Version
    ) -> bool:
        """Whether one of `versions` already has the change to `final` from each of `starts`.

        From the branch's earlier versions too, because a later commit may undo a part of one.
        """
        self._contents.clear()
        for version in versions:
            for start in dict.fromkeys(starts):
                if not await self._has(version, start, final):
                    break
            else:
                return True
        return False

    async def _has(self, version: Version, start: Version, final: Version) -> bool:
        if start.mode != final.mode != version.mode:
            return False
        if final.blob in (start.blob, version.blob):
            return True
        if not self._merges_left:
            return False
        self._merges_left -= 1
        read = [await self._content(one.blob) for one in (version, start, final)]
        contents = [content for content in read if content is not None]
        if len(contents) < len(read):
            return False
        async with scratch_files(contents) as files:
            merged = await self._git.attempt("merge-file", "--stdout", *files)
        return merged.status == 0 and merged.stdout == contents[0]

    async def _content(self, blob: str) -> bytes | None:
        if blob not in self._contents:
            output = await self._git.attempt("cat-file", "blob", blob, limit=MAX_BLOB)
            self._contents[blob] = None if output.status or output.cut else output.stdout
        return self._contents[blob]
