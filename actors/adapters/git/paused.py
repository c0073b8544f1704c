"""Operations that stopped half-way, and the git processes that may still be making them."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import attrs

from crook.actors.adapters.git.repo import OpenRepo, read_disk
from crook.actors.adapters.git.runner import Git
from crook.actors.adapters.system.processes import Process, ProcessTable

MERGE_HEAD = "MERGE_HEAD"  # It has a line for each commit, and rev-parse gives only the first.
TODO = "sequencer/todo"  # All that is left of a series whose stopped commit was made by hand.
# The files by which `git status` names an operation. The first that exists decides.
MARKERS = {
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "rebase-merge": "rebase",
    MERGE_HEAD: "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    TODO: "",
    "BISECT_LOG": "bisect",
}
TODO_COMMANDS = {"pick": "cherry-pick", "p": "cherry-pick", "revert": "revert"}
BRANCH_FILES = ("rebase-apply/head-name", "rebase-merge/head-name", "BISECT_START")
REFTABLE_MARKERS = ("CHERRY_PICK_HEAD", "REVERT_HEAD")  # These are refs, and so are no files there.
WRITTEN_BY_STEPS = ("index", "HEAD", "reftable/tables.list")
MAX_LINE = 4096
# Not `log`, `cat-file --batch` and the like, which can sit in a repo for hours.
PAUSING_COMMANDS = frozenset(
    {"rebase", "merge", "cherry-pick", "revert", "pull", "am", "apply", "stash", "commit"}
    | {"checkout", "switch", "bisect"}
)
OPTIONS_WITH_A_VALUE = frozenset({"-c", "-C", "--git-dir", "--work-tree", "--namespace"})


@attrs.frozen(kw_only=True)
class PausedOperation:
    """A rebase, merge or the like that has stopped, and its conflicts. False if neither."""

    operation: str = ""
    branch: str = ""  # That a rebase or a bisect has left, and will return to.
    merging: tuple[str, ...] = ()  # The commits that a merge brings in.
    unmerged: int = 0
    stamp: object = None  # Tells one rebase's marker from the next one's.

    def __bool__(self) -> bool:
        return bool(self.operation or self.unmerged)


class Marker(NamedTuple):
    """A file or folder in a git directory."""

    stamp: object
    words: tuple[str, ...] = ()

    @property
    def first_word(self) -> str:
        return self.words[0] if self.words else ""


class Marks(NamedTuple):
    """What a git directory shows of a paused operation."""

    markers: Mapping[str, Marker]
    written: tuple[object, ...]  # Changes whenever one of WRITTEN_BY_STEPS is written.

    def paused(self, unmerged: int = 0) -> PausedOperation:
        """The operation that they name, with this many paths in conflict."""
        markers = self.markers
        for name, marker in ((name, markers[name]) for name in MARKERS if name in markers):
            if operation := MARKERS[name] or TODO_COMMANDS.get(marker.first_word):
                return PausedOperation(
                    operation=operation,
                    branch=_branch_left(markers),
                    merging=marker.words if name == MERGE_HEAD else (),
                    unmerged=unmerged,
                    stamp=marker.stamp,
                )
        return PausedOperation(unmerged=unmerged)


async def read_marks(repo: OpenRepo) -> Marks:
    """It starts a process only where refs are in a reftable. Raises GitError."""
    git_dir = repo.location.git_dir
    written, markers = await read_disk(
        repo.location, lambda: (_read_written(git_dir), _read_markers(git_dir))
    )
    if repo.config.reftable:
        names = "".join(f"{name}\n" for name in REFTABLE_MARKERS).encode()
        found = await repo.git.feed(names, "cat-file", "--batch-check=%(objectname)")
        for name, line in zip(REFTABLE_MARKERS, os.fsdecode(found).splitlines(), strict=False):
            if line.isalnum():  # Not "NAME missing".
                markers[name] = Marker(line)
    return Marks(markers, written)


async def count_unmerged(git: Git) -> int:
    """How many paths have conflicts in the index. Raises GitError."""
    stages = (await git.read("ls-files", "--unmerged", "-z")).split("\0")[:-1]
    return len({stage.partition("\t")[2] for stage in stages})


def _read_written(git_dir: str) -> tuple[object, ...]:
    """git writes each of these as a new file. Reads the disk."""
    written = []
    for name in WRITTEN_BY_STEPS:
        with contextlib.suppress(OSError):
            status = os.stat(os.path.join(git_dir, name))
            written.append((name, status.st_ino, status.st_ctime_ns, status.st_size))
    return tuple(written)


def _branch_left(markers: Mapping[str, Marker]) -> str:
    """The branch that an operation began on. git writes "detached HEAD" or an id for none."""
    name = next((markers[file].first_word for file in BRANCH_FILES if file in markers), "")
    is_commit = len(name) in (40, 64) and not name.strip("0123456789abcdef")
    return "" if name == "detached" or is_commit else name.removeprefix("refs/heads/")


def _read_markers(git_dir: str) -> dict[str, Marker]:
    """Each marker that exists. Reads the disk."""
    markers = {}
    for name in (*MARKERS, *BRANCH_FILES):
        path, words = os.path.join(git_dir, name), []
        try:
            stamp = os.lstat(path).st_ctime_ns
            if name in (TODO, MERGE_HEAD, *BRANCH_FILES) and os.path.isfile(path):
                with open(path, "rb") as file:
                    words = file.read(MAX_LINE).split()
        except OSError:
            continue
        markers[name] = Marker(stamp, tuple(map(os.fsdecode, words)))
    return markers


def subcommand(arguments: Sequence[str]) -> str:
    """The git command in a command line, such as "rebase" in `git -C x rebase`."""
    words = iter(arguments)
    if (program := os.path.basename(next(words, ""))).startswith("git-"):
        return program.removeprefix("git-")
    for word in words:
        if word in OPTIONS_WITH_A_VALUE:
            next(words, "")
        elif not word.startswith("-"):
            return word
    return ""


def running_git_commands(processes: ProcessTable, root: str) -> list[Process]:
    """The git processes in this work tree that may leave a marker. Run this in a thread.

    They are known by their directory: git moves to the work tree's root before it does anything.
    """
    return [
        process
        for pid in processes.pids()
        if processes.cwd_name(pid) == root  # The cheapest question.
        if (process := processes.describe(pid)) and process.name.partition("-")[0] == "git"
        if subcommand(processes.arguments(pid)) in PAUSING_COMMANDS
    ]
