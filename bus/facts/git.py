"""Owned by GitObserver: what git says about a directory that a pane is in."""

from typing import Literal, NamedTuple

import attrs

Forge = Literal["github", "gitlab", ""]


class Place(NamedTuple):
    """Where to ask a forge for a branch's pull request."""

    host: str  # As the remote's URL has it, so it may be a name from ssh's config.
    repo: str  # OWNER/NAME of the repo that has the branch, or the pull request of `number`.
    branch: str = ""  # Its name there.
    base_repo: str = ""  # OWNER/NAME of the repo that the forge's tool would ask.
    number: int = 0  # In place of `branch`, for a checkout of refs/pull/N/head.


@attrs.frozen(kw_only=True)
class RemoteCopy:
    """The branch as it is on its forge, as far as this repo knows."""

    place: Place
    may_exist: bool  # Now, or once. If not, it has no pull request.
    ref: str = ""  # The remote-tracking ref, if this repo has one.
    commit: str = ""  # That ref's, which moves with each push.


@attrs.frozen(kw_only=True)
class Repo:
    """A work tree, its branch, and how that stands against its base."""

    root: str  # The work tree's top directory.
    name: str = ""  # The repo's, which its linked work trees share.
    home: str = ""  # The folder that the repo is known by: its main work tree, or the bare repo.
    is_linked: bool = False  # Made by `git worktree add`.
    branch: str  # Empty when detached. An unborn branch is named.
    head: str = ""  # The commit. Empty while the branch is unborn.
    is_trunk: bool = False  # The branch is the base, or is or may be some remote's default.
    upstream: str = ""
    remote: str = ""  # That git pushes the branch to: a name, or a URL without its credentials.
    refspec: str = ""  # For that push. Empty where only a plain `git push` would work.
    remote_branch: str = ""  # The branch's name there.
    spare_remote: str = ""  # For when the user may only read `remote`.
    is_pushed: bool = False
    push_obstacle: str = ""  # Why no push would lead to a pull request, as a sentence.
    forge: Forge = ""  # Of `remote`. Empty when unknown.
    remote_copy: RemoteCopy | None = None  # None unless its remote is, or may be, on GitHub.
    default_branch: str = ""  # The base. Empty when unknown.
    default_ref: str = ""
    default_commit: str = ""
    default_is_guess: bool = False
    base_repo: str = ""  # [HOST/]OWNER/NAME, if the forge's tool would choose another by itself.
    ahead: int = 0  # Against default_ref.
    behind: int = 0
    # The commits ahead add nothing to the default branch, as after a squash merge.
    already_merged: bool = False
    # The commits ahead are the local base's, not yet pushed. None was made in this linked tree.
    is_new: bool = False
    # None while the work tree is not watched (no agent is in it) or not yet read. Not "clean".
    changed: int | None = None
    # These three stay as they were while the git process that is making them still runs.
    operation: str = ""  # "rebase", "am", "merge", "cherry-pick", "revert" or "bisect".
    paused_branch: str = ""  # That a rebase or a bisect has left, and will return to.
    unmerged: int = 0  # Paths with conflicts in the index.


@attrs.frozen
class NotARepo:
    """The directory is in no work tree."""


@attrs.frozen
class Unreadable:
    """git is missing, slow or failing here."""

    reason: str  # One sentence for `explain`, such as "git is not installed."


GitFact = Repo | NotARepo | Unreadable
