"""The rules of reach: which files a client may open, and which repo each belongs to.

A path must stay inside the work tree and outside every git directory, through links too. In a
private tree it must also be tracked.
"""

import os
from functools import partial

import attrs

from crook.actors.adapters.git.reader import GitReader
from crook.actors.adapters.git.repo import OpenRepo
from crook.actors.adapters.git.runner import Git, failure
from crook.actors.services.diffs import commits, disk
from crook.actors.services.diffs.patches import real_path
from crook.actors.services.diffs.records import GITLINK
from crook.actors.support.paths import relative
from crook.actors.support.threads import in_thread

MAX_ENTRY = 16 * 1024


class NoFile(Exception):
    """The file is missing, or must not be known to exist. The text is a sentence for the user."""

    def __init__(self, text: str = "There is no such file.") -> None:
        super().__init__(text)


@attrs.frozen(kw_only=True)
class Place:
    """A path within reach, in the innermost repo that has it."""

    repo: OpenRepo
    path: str  # From that repo's root. Empty for the root itself.
    private: bool = False
    blob: str = ""  # Its id, if it is a file at a revision.


async def is_private(repo: OpenRepo) -> bool:
    """Whether only tracked files may be shown, as in a repo of dotfiles that has ~/.ssh in it."""
    if not repo.config.shows_untracked:
        return True
    home = await in_thread(lambda: os.path.realpath(os.path.expanduser("~")), key="HOME")
    return relative(home, repo.location.root) is not None


async def in_work_tree(reader: GitReader, repo: OpenRepo, shown: str) -> Place:
    """Find a file or folder of the work tree, which may not exist. Raises OutsideTree or NoFile."""
    disk.check_form(shown)
    root = repo.location.root
    path = await in_thread(partial(disk.follow_links, root, shown), key=root)
    private = False
    while True:
        private = private or await is_private(repo)
        directory = await _check_and_find_nested(repo, path)
        if directory and private and await _mode_in_index(repo.git, directory) != GITLINK:
            directory = ""  # Its own index must not make its files count as tracked.
        if not directory or (inner := await _open_nested(reader, repo, directory)) is None:
            return Place(repo=repo, path=path, private=private)
        repo, path = inner, path[len(directory) + 1 :]


async def file_in_work_tree(reader: GitReader, repo: OpenRepo, shown: str) -> Place:
    """Find a file of the work tree whose contents may be sent. Raises OutsideTree or NoFile."""
    place = await in_work_tree(reader, repo, shown)
    if not place.path or (place.private and not await _mode_in_index(place.repo.git, place.path)):
        raise NoFile
    return place


async def file_at_revision(reader: GitReader, repo: OpenRepo, shown: str, revision: str) -> Place:
    """Find a file of a commit. In a submodule, that is at the commit which this one records.

    Raises Invalid, NoCommit or NoFile.
    """
    disk.check_form(shown)
    commit = await commits.resolve(repo.git, revision)
    for path in dict.fromkeys((shown, real_path(shown))):
        if place := await _in_commit(reader, repo, os.path.normpath(path), commit):
            return place
    raise NoFile


async def _in_commit(reader: GitReader, repo: OpenRepo, path: str, commit: str) -> Place | None:
    directory = await _check_and_find_nested(repo, path)
    kind, object_id = await _entry_in_tree(repo.git, commit, path)
    if kind == "blob":
        return Place(repo=repo, path=path, blob=object_id)
    if directory and directory != path:
        kind, object_id = await _entry_in_tree(repo.git, commit, directory)
        if kind == "commit" and (inner := await _open_nested(reader, repo, directory)):
            recorded = await commits.resolve(inner.git, object_id)
            return await _in_commit(reader, inner, path[len(directory) + 1 :], recorded)
    return None


async def _check_and_find_nested(repo: OpenRepo, path: str) -> str:
    """The directory of the first repo on the way to a path, if any. Raises OutsideTree."""

    def look() -> str:
        disk.check_place(repo.location, path)
        return disk.first_nested_repo(repo.location.root, path)

    return await in_thread(look, key=repo.location.root)


async def _open_nested(reader: GitReader, outer: OpenRepo, directory: str) -> OpenRepo | None:
    """Open the repo in a directory, with its own programs off. None if it is no work tree."""
    root = os.path.join(outer.location.root, directory)
    location = await reader.locate(root)
    return await reader.open(location) if location and location.root == root else None


async def _mode_in_index(git: Git, path: str) -> str:
    """The mode with which exactly this path is tracked. Empty if it is not."""
    entry = await _first_entry(git, path, "ls-files", "--stage")
    return entry[0] if entry else ""


async def _entry_in_tree(git: Git, commit: str, path: str) -> tuple[str, str]:
    """The type and the id of a path in a commit. Both are empty if it is not there."""
    entry = await _first_entry(git, path, "ls-tree", commit)
    return (entry[1], entry[2]) if entry else ("", "")


async def _first_entry(git: Git, path: str, command: str, argument: str) -> list[str]:
    """The fields before the name in a listing of one path. Empty if it lists something else."""
    output = await git.attempt(command, "-z", argument, "--", path, limit=MAX_ENTRY)
    if output.status:
        raise failure(output)
    fields, _, name = os.fsdecode(output.stdout).partition("\0")[0].partition("\t")
    return fields.split() if name == path else []
