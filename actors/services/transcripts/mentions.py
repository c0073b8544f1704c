"""Which of the paths that a conversation mentions are files that the diff screen can show."""

import itertools
import os
from collections.abc import Collection, Sequence
from functools import partial

from crook.actors.adapters.git.reader import GitReader
from crook.actors.adapters.git.repo import OpenRepo
from crook.actors.services.diffs import contents, images
from crook.actors.services.diffs.contents import CannotShow
from crook.actors.services.diffs.reach import NoFile
from crook.actors.support.errors import Invalid
from crook.actors.support.paths import relative
from crook.actors.support.threads import in_thread

MAX_LISTING = 8 * 1024 * 1024


async def find_files(
    reader: GitReader, repo: OpenRepo, directories: Sequence[str], mentions: Collection[str]
) -> dict[str, str]:
    """The path from the tree's root of each mention that opens. Raises GitError or DiskTimeout.

    A relative one is tried from each directory, then from the root, and last as the end of exactly
    one tracked path, because agents often give only a file's name.
    """
    root = repo.location.root
    found = await in_thread(partial(_on_disk, root, [*directories, root], mentions), key=root)
    if ends := [one for one in mentions if one not in found and not one.startswith(("/", "~"))]:
        listing = await repo.git.attempt("ls-files", "-z", limit=MAX_LISTING)
        if len(listing.stdout) < MAX_LISTING:  # Of a part, it cannot be said that a name is unique.
            found |= await in_thread(partial(_by_ending, listing.stdout, ends), key=root)
    opening = {path for path in set(found.values()) if await _opens(reader, repo, path)}
    return {mention: path for mention, path in found.items() if path in opening}


def _on_disk(root: str, directories: Sequence[str], mentions: Collection[str]) -> dict[str, str]:
    found = {}
    for mention in mentions:
        if "\0" in mention:
            continue
        named = os.path.expanduser(mention) if mention.startswith("~/") else mention
        names = dict.fromkeys([named, named.removeprefix("@")])  # A prompt attaches a file so.
        for name, directory in itertools.product(names, directories):
            path = relative(os.path.realpath(os.path.join(directory, name)), root)
            if path and os.path.isfile(os.path.join(root, path)):
                found[mention] = path
                break
    return found


def _by_ending(listing: bytes, ends: Collection[str]) -> dict[str, str]:
    names = {os.path.basename(end) for end in ends}
    tracked = listing.decode(errors="replace").split("\0")
    named = {path for path in tracked if path.rpartition("/")[2] in names}
    matches = {end: [path for path in named if path.endswith(f"/{end}")] for end in ends}
    return {end: paths[0] for end, paths in matches.items() if len(paths) == 1}


async def _opens(reader: GitReader, repo: OpenRepo, path: str) -> bool:
    """Read it as the diff screen would, so that the rules of reach are in one place."""
    for read in (contents.file_lines, images.read_image):
        try:
            await read(reader, repo, path, "")
        except CannotShow:
            continue
        except (Invalid, NoFile):
            return False
        return True
    return False
