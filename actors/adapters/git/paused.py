"""Operations that stopped half-way, and the git processes that may still be making them."""

import os
from collections.abc import Sequence

import attrs

from crook.actors.adapters.git.location import Location
from crook.actors.adapters.git.runner import Git, GitError
from crook.actors.adapters.system.processes import Process, ProcessTable
from crook.actors.support.threads import DiskTimeout, in_thread

MARKERS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "MERGE_HEAD": "merge",
}
REFTABLE_MARKERS = ("CHERRY_PICK_HEAD", "REVERT_HEAD")  # These are refs, and so are no files there.
# Not `log`, `cat-file --batch` and the like, which can sit in a repo for hours.
PAUSING_COMMANDS = frozenset(
    {"rebase", "merge", "cherry-pick", "revert", "pull", "am", "apply", "stash", "commit"}
    | {"checkout", "switch"}
)
OPTIONS_WITH_A_VALUE = frozenset({"-c", "-C", "--git-dir", "--work-tree", "--namespace"})


@attrs.frozen(kw_only=True)
class PausedOperation:
    """A rebase, merge or the like that has stopped, and its conflicts. False if neither."""

    operation: str = ""
    unmerged: int = 0
    stamp: object = None  # Tells one rebase's marker from the next one's.

    def __bool__(self) -> bool:
        return bool(self.operation or self.unmerged)


async def read_paused_operation(git: Git, location: Location, *, reftable: bool) -> PausedOperation:
    """What has stopped half-way in this work tree, if anything. Raises GitError."""
    try:
        stamps = await in_thread(lambda: _stamps(location.git_dir), key=location.root)
    except DiskTimeout as error:
        raise GitError(str(error)) from None
    for marker in REFTABLE_MARKERS if reftable else ():
        if commit := await git.line("rev-parse", "--quiet", "--verify", marker):
            stamps[marker] = commit
    stages = (await git.read("ls-files", "--unmerged", "-z")).split("\0")[:-1]
    found = next((marker for marker in MARKERS if marker in stamps), "")
    return PausedOperation(
        operation=MARKERS.get(found, ""),
        unmerged=len({stage.partition("\t")[2] for stage in stages}),
        stamp=stamps.get(found),
    )


def _stamps(git_dir: str) -> dict[str, object]:
    """The change time of each marker file that exists. Reads the disk."""
    stamps: dict[str, object] = {}
    for marker in MARKERS:
        try:
            stamps[marker] = os.lstat(os.path.join(git_dir, marker)).st_ctime_ns
        except OSError:
            continue
    return stamps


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
        if (process := processes.describe(pid)) and process.name.partition("-")[0] == "git"
        if processes.cwd_name(pid) == root
        if subcommand(processes.arguments(pid)) in PAUSING_COMMANDS
    ]
