"""What a branch has committed since it left its base, path by path."""

from collections.abc import Mapping, Sequence

import attrs
import trio

from crook.actors.adapters.git.merge_bases import merge_bases
from crook.actors.adapters.git.objects import TREE, Difference, Node
from crook.actors.adapters.git.runner import Git, GitError
from crook.actors.adapters.git.scratch_repo import read_differences

MAX_COMMITTED = 20_000
# A change that was taken back still conflicts with a branch that started from it.
UNDONE = Node("", "")
PLAIN_LOG = ("--no-show-signature", "--no-follow", "--no-ext-diff", "--no-renames", "--no-color")


@attrs.frozen(kw_only=True)
class Committed:
    """A branch's own commits, taken together."""

    # The newest commit of the base that the branch has. There are several after a criss-cross.
    forks: tuple[str, ...]
    commits: frozenset[str] = frozenset()
    files: Mapping[str, Node] = attrs.Factory(dict)  # As they are now, or UNDONE.
    added: frozenset[str] = frozenset()
    deleted: Mapping[str, str] = attrs.Factory(dict)  # Each with the commit that did it.
    emptied: frozenset[str] = frozenset()  # Folders.
    # From the first fork to the head. None if git was not asked.
    differences: Sequence[Difference] | None = attrs.field(default=None, eq=False)

    def bases_with(self, other: "Committed") -> tuple[str, ...] | None:
        """The merge base of two branches that left one commit separately. Otherwise ask git."""
        is_plain = len(self.forks) == 1 and self.forks == other.forks
        return self.forks if is_plain and self.commits.isdisjoint(other.commits) else None


async def find_forks(git: Git, head: str, base: str) -> tuple[str, ...]:
    """The newest commits of `base` that `head` has. Raises GitError if there is none."""
    if not (bases := await merge_bases(git, head, base)):
        raise GitError("its branch has no commit in common with its base, as in a shallow clone.")
    return tuple(sorted(bases))


async def read_committed(git: Git, forks: tuple[str, ...], head: str) -> Committed:
    """What was committed from the forks to `head`. Raises GitError."""
    if head in forks:
        return Committed(forks=forks)
    differences = await read_differences(git, forks[0], head)
    layout = ("--format=/%H", "--name-only", "-z")
    log = await git.read("log", *PLAIN_LOG, *layout, head, "--not", *forks, "--")
    if len(differences) > MAX_COMMITTED or log.count("\0") > 10 * MAX_COMMITTED:
        raise GitError(f"its branch changes over {MAX_COMMITTED:,} files.")
    return await trio.to_thread.run_sync(_committed, forks, head, differences, log)


def _committed(
    forks: tuple[str, ...], head: str, differences: Sequence[Difference], log: str
) -> Committed:
    last_commits = _last_commits(log)
    files = dict.fromkeys(last_commits, UNDONE)
    added, deleted, emptied = set(), {}, set()
    for path, old, new in differences:
        if new and new.mode != TREE:
            files[path] = new
            if not old:
                added.add(path)
        elif old and not new and old.mode == TREE:
            emptied.add(path)
        elif old and not new:
            files.pop(path, None)
            deleted[path] = last_commits.get(path, head)
    return Committed(
        forks=forks,
        commits=frozenset(field[1:] for field in log.split("\0") if field.startswith("/")),
        files=files,
        added=frozenset(added),
        deleted=deleted,
        emptied=frozenset(emptied),
        differences=differences,
    )


def _last_commits(log: str) -> dict[str, str]:
    """Each path in the log, with the newest commit that changed it. No path starts with a slash."""
    found: dict[str, str] = {}
    commit, is_first = "", False
    for field in filter(None, log.split("\0")):
        if field.startswith("/"):
            commit, is_first = field[1:], True
        else:
            found.setdefault(field.removeprefix("\n") if is_first else field, commit)
            is_first = False
    return found


async def read_removed(git: Git, old: str, new: str) -> frozenset[str]:
    """The files that one commit has and the next lacks."""
    options = ("-r", "-z", "--name-only", "--no-renames", "--diff-filter=D")
    return frozenset((await git.read("diff-tree", *options, old, new)).split("\0")) - {""}


async def read_renames(git: Git, old: str, new: str) -> dict[str, str]:
    """The new name of each file that was renamed from one commit to the next."""
    options = ("-r", "-z", "--name-status", "--find-renames", "--diff-filter=R")
    fields = (await git.read("diff-tree", *options, old, new)).split("\0")
    return dict(zip(fields[1::3], fields[2::3], strict=False))
