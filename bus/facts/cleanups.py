"""Owned by CleanupObserver: whether each linked work tree is finished, and can be removed."""

import attrs

from crook.bus.facts.git import Repo


@attrs.frozen(kw_only=True)
class Merged:
    """The tree had work, and all of it is merged. GitObserver watches the files of such a tree."""

    branch: str
    head: str  # The commit that this is about.
    into: str  # The branch that has the work.
    pull: int = 0  # The pull request's number, if the forge says that it is merged.
    # Why it cannot be removed now, as a sentence. Empty if it can, and None until that is known.
    obstacle: str | None = None


@attrs.frozen
class Unfinished:
    """The tree has had no work, or has some that is not merged, or crook cannot tell."""

    reason: str  # One sentence for `explain`.


CleanupFact = Merged | Unfinished


def why_never_finished(repo: Repo) -> str:
    """Why it is not worth asking whether a tree's work is merged. Empty if it is."""
    if not repo.is_linked:
        return "this is the repo's main work tree."
    if "\N{REPLACEMENT CHARACTER}" in repo.root:
        return "its folder's name is not UTF-8, so a client cannot name it."
    if repo.operation:
        return f"finish this first: {repo.operation} in progress."
    if not repo.branch:
        return "HEAD is not on a branch."
    if repo.is_trunk:
        return f"{repo.branch} is, or may be, a default branch."
    if not repo.head:
        return f"{repo.branch} has no commits."
    return ""
