"""A temporary bare repo that is given copies of a few of a real repo's objects.

git renews the time of any object that it would have written and finds already there, even in an
alternate. So a command that writes never sees the real repo's objects, only these copies. That is
enough, as git's merge reads no folder and no file that it does not have to merge.
"""

import contextlib
import itertools
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence

import attrs
import trio

from crook.actors.adapters.git.objects import (
    Difference,
    Object,
    hash_name,
    loose_files,
    parse_batch,
    parse_differences,
)
from crook.actors.adapters.git.runner import MAX_OUTPUT, Git, GitError, GitRunner, TooMuchOutput
from crook.actors.adapters.git.scratch import ScratchDirectory, scratch_directory

MAX_OBJECTS = 20_000  # In one copy.
TOO_LARGE = (
    f"the files that would have to be merged are over {MAX_OUTPUT // 2**20} MB, or too many."
)
# The user's config would name merge drivers.
NO_OTHER_CONFIG = {
    "GIT_CONFIG_GLOBAL": "/dev/null",
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
}
CONFIG = """\
[core]
repositoryFormatVersion = 1
bare = true
attributesFile = /dev/null
compression = 0
[extensions]
objectFormat = {hash_name}
"""
DIFF_TREE = ("diff-tree", "-r", "-t", "-z", "--raw", "--no-abbrev", "--ignore-submodules=none")


async def read_differences(git: Git, old: str, new: str) -> list[Difference]:
    """Each file and folder that differs between two trees."""
    listing = await git.read(*DIFF_TREE, "--no-renames", old, new)
    return await trio.to_thread.run_sync(parse_differences, listing)


class ScratchRepo:
    """The temporary repo. All its methods raise GitError."""

    def __init__(self, runner: GitRunner, directory: ScratchDirectory) -> None:
        self.directory = directory
        self.git = Git(runner, directory.path, ("--git-dir=.",), NO_OTHER_CONFIG)
        self._objects = f"{directory.path}/objects"
        self._has: set[str] = set()
        self._differences: dict[tuple[str, str], Sequence[Difference]] = {}
        self.roots: dict[str, str] = {}
        self._numbers = itertools.count()

    def new_name(self) -> str:
        """A name that no file in the repo's folder has."""
        return f"file-{next(self._numbers)}"

    def reading_both(self, git: Git) -> Git:
        """A real repo's git, which sees these objects too. Only for commands that write nothing."""
        quoted = self._objects.replace("\\", "\\\\").replace('"', '\\"')  # It may have a colon.
        return attrs.evolve(git, environment={"GIT_ALTERNATE_OBJECT_DIRECTORIES": f'"{quoted}"'})

    def writing_here(self, git: Git, index: str) -> Git:
        """A real repo's git, with these objects and one of this folder's files for its index."""
        index = f"{self.directory.path}/{index}"
        places = {"GIT_OBJECT_DIRECTORY": self._objects, "GIT_INDEX_FILE": index}
        return attrs.evolve(git, environment=places)

    async def add(self, objects: Mapping[str, Object]) -> None:
        """Store these objects, by id."""
        if new := {name: one for name, one in objects.items() if name not in self._has}:
            await self.directory.write(await trio.to_thread.run_sync(loose_files, new))
            self._has.update(new)

    def note(self, object_ids: Iterable[str]) -> None:
        """Record that git itself has stored these here."""
        self._has.update(object_ids)

    async def copy(self, git: Git, object_ids: Iterable[str], roots_of: Iterable[str] = ()) -> None:
        """Copy from a real repo those of these objects that are not here yet.

        With them come the root trees of the commits or trees `roots_of`, which `roots` then has.
        """
        wanted = sorted(set(object_ids) - self._has)
        rooted = sorted(set(roots_of) - self.roots.keys())
        if not wanted and not rooted:
            return
        if len(wanted) > MAX_OBJECTS:
            raise GitError(TOO_LARGE)
        names = "".join(f"{name}\n" for name in (*wanted, *(f"{one}^{{tree}}" for one in rooted)))
        try:
            output = await self.reading_both(git).feed(names.encode(), "cat-file", "--batch")
        except TooMuchOutput:
            raise GitError(TOO_LARGE) from None
        objects = await trio.to_thread.run_sync(lambda: list(parse_batch(output)))
        trees = zip(rooted, objects[len(wanted) :], strict=True)
        roots = {name: tree.id_like(name) for name, tree in trees}
        await self.add(dict(zip((*wanted, *roots.values()), objects, strict=True)))
        self.roots |= roots

    def note_differences(self, old: str, new: str, differences: Sequence[Difference]) -> None:
        """Record what `read_differences` has already said of two trees."""
        self._differences[old, new] = differences

    async def differences(self, git: Git, old: str, new: str) -> Sequence[Difference]:
        """`read_differences`, for trees that may be in either repo."""
        if old != new and (old, new) not in self._differences:
            self._differences[old, new] = await read_differences(self.reading_both(git), old, new)
        return self._differences.get((old, new), [])


@contextlib.asynccontextmanager
async def scratch_repo(runner: GitRunner, like: str) -> AsyncIterator[ScratchRepo]:
    """An empty repo, for object ids of the same kind as `like`, which lasts for the block."""
    async with scratch_directory() as directory:
        files = {
            "HEAD": b"ref: refs/heads/none\n",
            "config": CONFIG.format(hash_name=hash_name(like)).encode(),
            "refs/.keep": b"",
            "objects/info/.keep": b"",
        }
        await directory.write(files)
        yield ScratchRepo(runner, directory)
