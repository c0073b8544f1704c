"""What the reflogs tell of a branch's past, where its config is not enough."""

import os
import re

from crook.actors.adapters.git.runner import Git

MAKING_COMMANDS = ("commit", "am", "cherry-pick", "revert", "merge", "pull", "rebase")
_FAST_FORWARD = re.compile(r"(?!commit).*: fast-forward(?: \(.*\))?", re.IGNORECASE)


async def commits_made_on(git: Git, branch_ref: str) -> set[str]:
    """The commits that were made on a branch, and not those that it began at or was moved to."""
    return {
        commit
        for commit, action in await _entries(git, branch_ref)
        if action.startswith(MAKING_COMMANDS)
        and not (_FAST_FORWARD.fullmatch(action) or action.endswith(f" onto {commit}"))
    }


async def commits_pushed_to(git: Git, remote_ref: str) -> set[str]:
    """The commits that this repo has pushed to a remote's branch, from whichever of its own."""
    entries = await _entries(git, remote_ref)
    return {commit for commit, action in entries if action == "update by push"}


async def _entries(git: Git, ref: str) -> list[tuple[str, str]]:
    """Each commit that a ref has held, with git's words for how it came to."""
    layout = ("--walk-reflogs", "--no-show-signature", "--format=%H %gs")
    log = os.fsdecode((await git.attempt("log", *layout, ref, "--")).stdout)
    return [line.partition(" ")[::2] for line in log.split("\n") if line]
