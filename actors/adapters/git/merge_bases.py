"""The few commits of a history that decide how two of its commits merge."""

from collections.abc import Mapping, Sequence

from crook.actors.adapters.git.ancestry import is_ancestor
from crook.actors.adapters.git.runner import Git, GitError

MAX_BASES = 40
UNRELATED = "the two have no commit in common here, as in a shallow clone."

# Each commit with its nearest ancestors among the others. Those come before it.
Ancestry = Mapping[str, Sequence[str]]


async def merge_bases(git: Git, commit: str, *others: str) -> tuple[str, ...]:
    """The best common ancestors of a commit and a merge of the others, newest first."""
    if others == (commit,):
        return others
    return tuple((await git.line("merge-base", "--all", commit, *others)).split())


async def ancestry_of(git: Git, bases: Sequence[str]) -> Ancestry:
    """These merge bases, and those that git needs to merge them into one. Raises GitError.

    There are several only after a criss-cross, where two branches have each merged the other.
    """
    if not bases:
        raise GitError(UNRELATED)
    parents: dict[str, list[str]] = {base: [] for base in bases}
    queue = [tuple(bases)]
    for group in queue:
        oldest_first = group[::-1]
        for count in range(2, len(group) + 1):
            merged = oldest_first[:count]
            deeper = await merge_bases(git, merged[-1], *merged[:-1])
            for base in deeper:
                parents.setdefault(base, [])
                for commit in merged:
                    if count == 2 or await is_ancestor(git, base, commit):
                        parents[commit].append(base)
            if deeper not in queue:
                queue.append(deeper)
        if len(parents) > MAX_BASES:
            raise GitError("the two have been merged into each other too often to follow.")
    return _parents_first(parents)


def _parents_first(parents: Ancestry) -> Ancestry:
    ordered: dict[str, Sequence[str]] = {}

    def visit(commit: str) -> None:
        if commit not in ordered:
            for parent in reversed(parents[commit]):
                visit(parent)
            ordered[commit] = list(dict.fromkeys(parents[commit]))

    for commit in reversed(list(parents)):
        visit(commit)
    return ordered
