"""What would conflict in a merge, and the state of a work tree that this is worked out from."""

from collections.abc import Mapping
from typing import Literal

import attrs

from crook.bus.facts.git import Repo
from crook.bus.facts.pulls import Pull

Edit = Literal["added", "deleted", "modified"]
NOT_YET = "that is still being worked out."


@attrs.frozen(kw_only=True)
class TreeState:
    """Owned by GitObserver: a work tree whose files it follows. Paths are as the disk has them."""

    root: str
    git_dir: str
    common_dir: str
    uncommitted: Mapping[str, Edit] | None  # None if there are too many to keep.
    edit_number: int  # Moves whenever one of those files may have changed.
    fetch_number: int  # Moves whenever a remote's branch may have.
    settings: int  # A hash of the config and the attribute files that a merge depends on.


@attrs.frozen(kw_only=True)
class BaseMerge:
    """Owned by BaseConflictObserver: how a branch's commits would merge with its base."""

    branch: str
    base: str = ""  # The branch's name. Empty if there is nothing to compare.
    remote: str = ""  # To fetch it from: a name or a URL. Empty for a local branch.
    ref: str = ""  # Where this repo keeps it, or would. Empty if `remote` is a URL.
    files: tuple[str, ...] = ()  # That would conflict.
    unknown: str = ""  # Why there may be others, as a sentence.


@attrs.frozen(kw_only=True)
class Clash:
    """Another work tree, and the files in which its work and this one's would conflict."""

    root: str
    branch: str  # Empty when detached.
    files: tuple[str, ...]


@attrs.frozen(kw_only=True)
class Overlaps:
    """Owned by OverlapObserver: how a work tree stands with the repo's others that have agents."""

    others: int = 0
    clashes: tuple[Clash, ...] = ()
    unknown: str = ""  # Why there may be more, as a sentence.


def is_merged(repo: Repo, pull: Pull | None) -> bool:
    """Whether the base has the branch's commits, though squashed, or not yet fetched."""
    if pull and pull.state == "open" and pull.base != repo.default_branch:
        return False
    return repo.already_merged or bool(pull and pull.state == "merged" and not pull.lacks_commits)
