"""Choosing the files that .worktreeinclude names: those that match it, and that git ignores."""

import codecs
import os
import re
import tempfile
from collections.abc import Iterable

from crook.actors.adapters.git.reader import GitReader
from crook.actors.adapters.git.runner import Git
from crook.actors.services.tasks.task import StepFailed
from crook.actors.support.threads import in_thread

LIST = ".worktreeinclude"
MAX_LIST = 256 * 1024


def first_with_list(folders: Iterable[str]) -> str:
    """The first folder that has the list, or "". Reads the disk."""
    return next((one for one in folders if os.path.isfile(os.path.join(one, LIST))), "")


def as_patterns(raw: bytes) -> bytes:
    """The list as git reads it.

    git would match nothing for UTF-16, an indented line or a leading `./`, and not say so.
    """
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raw = raw.decode("utf-16", "replace").encode()
    lines = (line.lstrip().rstrip(b"\t") for line in raw.removeprefix(codecs.BOM_UTF8).splitlines())
    return b"".join(re.sub(rb"^(!?)\./", rb"\1/", line) + b"\n" for line in lines)


async def named_files(reader: GitReader, source: str, list_folder: str) -> list[str]:
    """The paths in `source` that the list in `list_folder` names. Raises GitError or OSError."""

    def write_patterns() -> str:
        with open(os.path.join(list_folder, LIST), "rb") as file:
            raw = file.read(MAX_LIST + 1)
        if len(raw) > MAX_LIST:
            raise StepFailed(f"{LIST} is over {MAX_LIST // 1024} KB, so nothing was copied.")
        with tempfile.NamedTemporaryFile(prefix="crook-include-", delete=False) as patterns:
            patterns.write(as_patterns(raw))
        return patterns.name

    patterns = await in_thread(write_patterns, key=list_folder)
    try:
        matching = await _untracked(reader, source, "--ignored", f"--exclude-from={patterns}")
    finally:
        os.unlink(patterns)
    return sorted(matching - await not_ignored(reader, source)) if matching else []


async def not_ignored(reader: GitReader, folder: str) -> set[str]:
    """The files that `git add --all` would newly add. Raises GitError."""
    return await _untracked(reader, folder, "--exclude-standard")


async def _untracked(reader: GitReader, folder: str, *options: str) -> set[str]:
    listing = await Git(reader.runner, folder).read("ls-files", "-z", "--others", *options)
    return set(listing.split("\0")[:-1])
