"""Owned by GitObserver: what git says about a directory that a pane is in."""

import attrs


@attrs.frozen(kw_only=True)
class Repo:
    """A work tree, its branch, and how that stands against the default branch."""

    root: str  # The work tree's top directory.
    branch: str  # Empty when detached. An unborn branch is named.
    remote: str = ""
    upstream: str = ""
    default_branch: str = ""  # Empty when unknown.
    default_ref: str = ""
    ahead: int = 0  # Against default_ref.
    behind: int = 0
    # The commits ahead add nothing to the default branch, as after a squash merge.
    already_merged: bool = False
    # None while the work tree is not watched (no agent is in it) or not yet read. Not "clean".
    changed: int | None = None
    # These two stay as they were while the git process that is making them still runs.
    operation: str = ""  # "rebase", "cherry-pick", "revert" or "merge", stopped half-way.
    unmerged: int = 0  # Paths with conflicts in the index.


@attrs.frozen
class NotARepo:
    """The directory is in no work tree."""


@attrs.frozen
class Unreadable:
    """git is missing, slow or failing here."""

    reason: str  # One sentence for `explain`, such as "git is not installed."


GitFact = Repo | NotARepo | Unreadable
