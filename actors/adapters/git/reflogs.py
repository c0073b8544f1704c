"""What the reflogs tell of a branch's past, where its config is not enough."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from crook.actors.adapters.git.runner import Git

CREATED = "branch: Created from "  # A reflog that lacks this entry has lost its start.
MAKING_COMMANDS = ("commit", "am", "cherry-pick", "revert", "merge", "pull", "rebase")
_FAST_FORWARD = re.compile(r"(?!commit).*: fast-forward(?: \(.*\))?", re.IGNORECASE)
_ENTRY = re.compile(r"^(\w+) \S*@\{(\d+)\} ?(.*)$", re.MULTILINE)


class Entry(NamedTuple):
    """A commit that a ref has held."""

    commit: str
    since: int  # Unix time.
    action: str  # git's words for how it came to.


async def read_reflog(git: Git, ref: str) -> list[Entry]:
    """A ref's log, the newest first. Empty if it has none."""
    layout = ("--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gD %gs")
    log = os.fsdecode((await git.attempt("log", *layout, ref, "--")).stdout)
    return [Entry(commit, int(since), action) for commit, since, action in _ENTRY.findall(log)]


def commits_made(log: Iterable[Entry]) -> list[str]:
    """The commits that were made on a branch, and not those that it began at or was moved to."""
    return [
        commit
        for commit, _, action in log
        if action.startswith(MAKING_COMMANDS)
        and not (_FAST_FORWARD.fullmatch(action) or action.endswith(f" onto {commit}"))
    ]


async def commits_made_on(git: Git, branch_ref: str) -> set[str]:
    """As `commits_made`, for a branch whose log has not been read."""
    return set(commits_made(await read_reflog(git, branch_ref)))


async def commits_pushed_to(git: Git, remote_ref: str) -> set[str]:
    """The commits that this repo has pushed to a remote's branch, from whichever of its own."""
    log = await read_reflog(git, remote_ref)
    return {entry.commit for entry in log if entry.action == "update by push"}
