"""Checks of the settings for repos, and of how they are watched."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import trio

from crook.actors.adapters.git.branch import read_branch
from crook.actors.adapters.git.location import Location, home_of, locate
from crook.actors.adapters.git.repo import open_repo
from crook.actors.adapters.git.runner import Git, GitError, GitRunner
from crook.actors.services.tasks.planning import main_folder
from crook.ops.checks.finding import NOTE, OK, RAISE_WATCHES, Finding
from crook.ops.daemon.settings import Settings

ENOUGH_WATCHES = 65536
WATCH_LIMIT = Path("/proc/sys/fs/inotify/max_user_watches")


def check_base_branches(settings: Settings) -> Iterator[Finding]:
    """Name each entry of [base_branches] that has no effect."""
    for root, branch in settings.base_branches.items():
        if problem := trio.run(_base_branch_problem, root, branch):
            text = f"[base_branches] has {branch!r} for {root}, which is ignored: {problem}"
            yield Finding(NOTE, text, "Give a repo's top folder, and a branch that it has.")


async def _base_branch_problem(root: str, branch: str) -> str:
    git = Git(GitRunner(), root)
    try:
        location = await locate(git)
        if location is None:  # A bare repo's entry holds for its work trees. It may be hidden.
            bare = next(Path(root).glob(".*/HEAD"), Path(root, "HEAD")).parent
            found = await Git(git.runner, str(bare)).attempt("rev-parse", "--absolute-git-dir")
            if found.status:
                return "that folder is not a git repo."
            git_dir = os.fsdecode(found.stdout).removesuffix("\n")
            location = Location(root=home_of(git_dir), git_dir=git_dir, common_dir=git_dir)
        if location.root != root:
            return f"that repo's top folder is {location.root}."
        read = await read_branch(await open_repo(git.runner, location), branch, None)
    except GitError as error:
        return str(error)
    return "" if read.finds_setting else "the repo has no such branch."


def check_setups(settings: Settings) -> Iterator[Finding]:
    """Name each key of [setup] that has no effect."""
    for folder in settings.setups:
        try:
            main = trio.run(main_folder, GitRunner(), folder)
        except GitError as error:
            yield Finding(NOTE, f"[setup] has a command for {folder}, but git fails there: {error}")
            continue
        if main != folder:
            text = f"[setup] has a command for {folder}, which is ignored."
            yield Finding(NOTE, text, f"Give the repo's main folder{main and ', '}{main}.")


def check_watching(settings: Settings, platform: str = sys.platform) -> Finding:
    """Say how changes in repos are found here, and check the inotify limit where it applies."""
    if platform == "darwin":
        return Finding(OK, "FSEvents tells crook of changes in repos.")
    if platform != "linux":
        return Finding(OK, "crook uses no file events here, so files are read at intervals.")
    try:
        limit = int(WATCH_LIMIT.read_text())
    except OSError:
        return Finding(OK, "inotify tells crook of changes in repos. Its limit cannot be read.")
    share = "crook takes at most a quarter"
    if settings.backend == "portable":
        share = "the portable backend takes one for each in a repo, ignored or not"
    text = f"The inotify limit is {limit} directories, and {share}."
    return Finding(OK, text) if limit >= ENOUGH_WATCHES else Finding(NOTE, text, RAISE_WATCHES)
