"""A file's bytes or lines, in the work tree or at a revision, under the rules of reach."""

from functools import partial

import trio

from crook.actors.adapters.git.config import Config
from crook.actors.adapters.git.reader import GitReader
from crook.actors.adapters.git.repo import OpenRepo
from crook.actors.adapters.git.runner import Git, failure
from crook.actors.services.diffs import disk, patches, reach
from crook.actors.services.diffs.reach import NoFile, Place
from crook.actors.services.diffs.scratch_index import as_new_files
from crook.actors.support.threads import in_thread

MAX_TEXT = 4 * 1024 * 1024
SNIFFED = 8000  # git looks this far into a file for a NUL.


class CannotShow(Exception):
    """The file is of the wrong kind, or too large. The text is one sentence for the user."""


async def file_lines(reader: GitReader, repo: OpenRepo, path: str, revision: str = "") -> list[str]:
    """The lines of a file that git calls text. `path` is as /diff gives it.

    Raises Invalid, NoCommit, NoFile, CannotShow, GitError or DiskTimeout.
    """
    place, content = await file_bytes(reader, repo, path, revision, MAX_TEXT)
    git = place.repo.git
    diff, encoding = await _attributes(git, place.path, "diff", "working-tree-encoding")
    if encoding != "unspecified" and not place.blob:
        return await _converted_lines(git, place.path)
    if _is_binary(content, diff, place.repo.config):
        raise CannotShow("The file is binary.")
    return await trio.to_thread.run_sync(lambda: patches.lines_of(patches.text_of(content)))


async def file_bytes(
    reader: GitReader, repo: OpenRepo, path: str, revision: str, limit: int
) -> tuple[Place, bytes]:
    """Where a file is, and its contents. Raises CannotShow if it is over `limit` bytes."""
    if revision:
        place = await reach.file_at_revision(reader, repo, path, revision)
        output = await place.repo.git.attempt("cat-file", "blob", place.blob, limit=limit + 1)
        if output.status:
            raise failure(output)
        return place, within_limit(output.stdout, limit)
    place = await reach.file_in_work_tree(reader, repo, path)
    root = place.repo.location.root
    content = await in_thread(partial(disk.read_regular, root, place.path, limit + 1), key=root)
    if content is None:
        raise NoFile
    return place, within_limit(content, limit)


def within_limit(content: bytes, limit: int) -> bytes:
    """The content, if it is no longer than the limit. Raises CannotShow."""
    if len(content) > limit:
        raise CannotShow(f"The file is over {limit // 2**20} MiB.")
    return content


async def _attributes(git: Git, path: str, *names: str) -> list[str]:
    """The value of each attribute: "set", "unset", "unspecified" or a word of the user's."""
    return (await git.read("check-attr", "-z", *names, "--", path)).split("\0")[2::3]


def _is_binary(content: bytes, diff: str, config: Config) -> bool:
    """git's rule: the `diff` attribute decides, or the driver that it names, or else a NUL."""
    if diff in ("set", "unset"):
        return diff == "unset"
    if config.get(key := f"diff.{diff}.binary", "auto").lower() != "auto":
        return config.is_on(key)
    return b"\0" in content[:SNIFFED]


async def _converted_lines(git: Git, path: str) -> list[str]:
    """The lines of a file that git converts as it reads it, such as one in UTF-16."""
    async with as_new_files(git, [path]) as comparison:
        sections = await comparison.patch()
    section = b"".join(sections.found.values())
    if sections.cut or patches.is_binary(section):
        raise CannotShow("The file is binary, or too large.")

    def lines() -> list[str]:
        added = patches.lines_of(patches.text_of(patches.hunks_of(section)))
        return [line[1:] for line in added if line.startswith("+")]

    return await trio.to_thread.run_sync(lines)
