"""What a clean-up would remove, as the person is shown it. No I/O."""

import hashlib
from collections.abc import Mapping

from crook.actors.adapters.git.cleanup.ignored import Kind
from crook.actors.support.shapes import OMITTED, Omittable, shape


@shape
class PlannedPane:
    """A pane, and the programs that run in it. An idle shell has none."""

    pane: str
    directory: str
    running: list[str]


@shape
class IgnoredFiles:
    """An ignored file, a folder of them (ending in a slash), or several alike (with a star).

    `kind` goes by names alone: "precious" looks like a secret or a database, and has its own entry
    even inside a folder. "generated" looks like a tool's output.
    """

    path: str
    kind: Kind
    files: int


@shape
class CleanupPlan:
    """All that a clean-up would remove. To confirm it, send `root` and `seen`.

    `closing` has the panes in the work tree, and `staying` the others of their workspaces.
    `other_programs` run in the folder outside those panes, and are not stopped.
    `unlisted_files` counts the ignored files that `ignored` had no room for.
    `keeps_branch` is set if another work tree is using the branch.
    `lifts_lock` is set if Claude Code has locked the tree, and has ended or is in `closing`.
    `pull` is the number of the merged pull request, if the forge has one.
    """

    root: str
    branch: str
    commit: str
    subject: str
    merged_into: str
    pull: Omittable[int] = OMITTED
    keeps_branch: bool
    lifts_lock: bool
    closing: list[PlannedPane]
    staying: list[PlannedPane]
    other_programs: list[str]
    ignored: list[IgnoredFiles]
    unlisted_files: int
    seen: str


@shape
class CleanedUp:
    """The panes have closed and the folder has gone. `branch_kept` says why the branch has not."""

    root: str
    closed: list[str]
    branch: str
    commit: str
    branch_kept: Omittable[str] = OMITTED


def seal(parts: Mapping[str, object]) -> str:
    """A digest of each part, so that a later look can tell which one has changed."""
    return ".".join(hashlib.sha256(ascii(one).encode()).hexdigest()[:16] for one in parts.values())


def changed_part(seen: str, parts: Mapping[str, object]) -> str:
    """The name of the first part that is not as it was when `seen` was sealed. Empty if none."""
    then, now = seen.split("."), seal(parts).split(".")
    if len(then) != len(now):
        return "what would be removed"
    return next((name for name, a, b in zip(parts, then, now, strict=True) if a != b), "")
