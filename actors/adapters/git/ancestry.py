"""How commits stand to each other, where one was named by a forge and may not be here."""

import re

from crook.actors.adapters.git.runner import Git

MAX_REFLOG = 50
MAX_CHAIN = 5000


async def is_ancestor(git: Git, older: str, newer: str) -> bool | None:
    """Whether `newer` is `older`, or follows from it. None if either is not in this repo."""
    if older == newer:
        return True
    output = await git.attempt("merge-base", "--is-ancestor", "--end-of-options", older, newer)
    return {0: True, 1: False}.get(output.status)


async def is_on_line_of(git: Git, commit: str, tip: str) -> bool:
    """Whether first parents lead from `tip` to `commit`, which was then not merged in."""
    options = ("--first-parent", "--parents", f"--max-count={MAX_CHAIN}", "--end-of-options")
    output = await git.attempt("rev-list", *options, tip, f"^{commit}", "--")
    oldest = output.stdout.decode().strip().rpartition("\n")[2].split()
    return commit == tip or oldest[1:2] == [commit]


async def reached_at(git: Git, ref: str, commit: str) -> int | None:
    """When a ref last came to hold a commit, in Unix time, if its reflog says."""
    options = ("--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd")
    output = await git.attempt("log", *options, f"--max-count={MAX_REFLOG}", ref, "--")
    entry = re.search(
        rb"^%b .*@\{(\d{1,10})\}$" % re.escape(commit.encode()), output.stdout, re.MULTILINE
    )
    return int(entry[1]) if entry else None
