"""Removing a work tree and deleting its branch. Neither is ever forced. All raise GitError."""

import contextlib
import os
from functools import partial

from crook.actors.adapters.git.cleanup.folder import Obstacle
from crook.actors.adapters.git.cleanup.locks import AgentLock, read_lock
from crook.actors.adapters.git.location import Location
from crook.actors.adapters.git.paused import BRANCH_FILES
from crook.actors.adapters.git.programs import overrides
from crook.actors.adapters.git.refs import HEADS
from crook.actors.adapters.git.repo import OpenRepo
from crook.actors.adapters.git.runner import DEADLINE, Git, GitError, failure
from crook.actors.support.threads import in_thread

REMOVE_DEADLINE = 600.0  # A large node_modules on a slow disk takes minutes.
IN_USE = "another work tree is using it."


def _in_repo(repo: OpenRepo) -> Git:
    """git in the shared directory, which outlasts the work tree."""
    shared = repo.location.common_dir
    return Git(repo.git.runner, shared, (f"--git-dir={shared}", *overrides(repo.config)))


async def _write(repo: OpenRepo, *arguments: str, within: float = DEADLINE) -> None:
    git = _in_repo(repo)
    output = await git.runner.write(git.directory, [*git.overrides, *arguments], within)
    if output.status:
        raise failure(output)


async def unlock(repo: OpenRepo, seen: AgentLock | None) -> None:
    """Lift the lock whose holder is known to have ended. Raises Obstacle if there is another."""
    location = repo.location
    if lock := await in_thread(partial(read_lock, location.git_dir), key=location.root):
        if not seen or lock.reason != seen.reason:
            raise Obstacle("Claude Code has locked it meanwhile.")
        await _write(repo, "worktree", "unlock", location.root)


async def remove_work_tree(repo: OpenRepo) -> None:
    """Delete the folder, and git's record of it. git refuses one that has changes."""
    strict = ("-c", "status.showUntrackedFiles=all")
    await _write(repo, *strict, "worktree", "remove", repo.location.root, within=REMOVE_DEADLINE)


async def is_used_elsewhere(repo: OpenRepo, branch: str) -> bool:
    """Whether another work tree has the branch checked out, or is rebasing or bisecting it."""
    listing = await _in_repo(repo).read("worktree", "list", "--porcelain")
    for record in listing.split("\n\n"):
        is_ours = record.startswith(f"worktree {repo.location.root}\n")
        if not is_ours and f"branch {HEADS}{branch}" in record.split("\n"):
            return True
    location = repo.location
    return await in_thread(partial(_is_paused_on, location, branch), key=location.common_dir)


def _is_paused_on(location: Location, branch: str) -> bool:
    """Reads the disk."""
    git_dirs, linked = [location.common_dir], os.path.join(location.common_dir, "worktrees")
    with contextlib.suppress(OSError):
        git_dirs += [os.path.join(linked, name) for name in os.listdir(linked)]
    for path in (os.path.join(git_dir, name) for git_dir in git_dirs for name in BRANCH_FILES):
        with contextlib.suppress(OSError), open(path, "rb") as file:
            if os.fsdecode(file.readline(4096)).strip().removeprefix(HEADS) == branch:
                return True
    return False


async def delete_branch(repo: OpenRepo, branch: str, commit: str) -> None:
    """Delete a local branch and its settings, only if it is still at this commit.

    `git branch -d` would refuse a squash-merged branch, and `-D` would take any commit.
    """
    if await is_used_elsewhere(repo, branch):
        raise GitError(IN_USE)
    await _write(repo, "update-ref", "--no-deref", "-d", HEADS + branch, commit)
    with contextlib.suppress(GitError):  # Most branches that were never pushed have no settings.
        await _write(repo, "config", "--local", "--remove-section", f"branch.{branch}")
