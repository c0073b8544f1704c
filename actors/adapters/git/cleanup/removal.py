"""Removing a work tree and deleting its branch. Neither is ever forced. All raise GitError."""

import contextlib
import os
from functools import partial

from crook.actors.adapters.git.cleanup.folder import Obstacle
from crook.actors.adapters.git.cleanup.locks import AgentLock, read_lock
from crook.actors.adapters.git.location import home_of
from crook.actors.adapters.git.paused import BRANCH_FILES
from crook.actors.adapters.git.programs import overrides
from crook.actors.adapters.git.refs import HEADS
from crook.actors.adapters.git.repo import OpenRepo
from crook.actors.adapters.git.runner import DEADLINE, Git, GitError, failure
from crook.actors.support.threads import in_thread

REMOVE_DEADLINE = 600.0  # A large node_modules on a slow disk takes minutes.
UPDATED_REFS = "rebase-merge/update-refs"  # The other branches that a rebase is to move.
MAX_FILE = 1024 * 1024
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
    """Whether a work tree other than the repo's own uses the branch."""
    return any(tree != repo.location.root for tree in await trees_using(repo, branch))


async def trees_using(repo: OpenRepo, branch: str) -> list[str]:
    """The work trees that have the branch checked out, or are rebasing or bisecting it."""
    listing = await _in_repo(repo).read("worktree", "list", "--porcelain")
    trees, tree = [], ""
    for line in listing.split("\n"):
        if line.startswith("worktree "):
            tree = line.removeprefix("worktree ")
        elif line == f"branch {HEADS}{branch}":
            trees.append(tree)
    shared = repo.location.common_dir
    trees += await in_thread(partial(_trees_paused_on, shared, branch), key=shared)
    return list(dict.fromkeys(trees))


def _trees_paused_on(common_dir: str, branch: str) -> list[str]:
    """Reads the disk."""
    trees, linked = {common_dir: home_of(common_dir)}, os.path.join(common_dir, "worktrees")
    with contextlib.suppress(OSError):
        for git_dir in (os.path.join(linked, name) for name in os.listdir(linked)):
            dot_git = os.path.join(git_dir, *_lines(git_dir, "gitdir")[:1])
            trees[git_dir] = os.path.dirname(os.path.normpath(dot_git))
    return [
        tree
        for git_dir, tree in trees.items()
        for name in (*BRANCH_FILES, UPDATED_REFS)
        if {branch, HEADS + branch} & set(_lines(git_dir, name))
    ]


def _lines(git_dir: str, name: str) -> list[str]:
    """The lines of one of git's small files. Empty if it is not there."""
    with contextlib.suppress(OSError), open(os.path.join(git_dir, name), "rb") as file:
        return [os.fsdecode(line) for line in file.read(MAX_FILE).splitlines()]
    return []


async def delete_branch(repo: OpenRepo, branch: str, commit: str) -> None:
    """Delete a local branch and its settings, only if it is still at this commit.

    `git branch -d` would refuse a squash-merged branch, and `-D` would take any commit.
    """
    if await trees_using(repo, branch):
        raise GitError(IN_USE)
    await _write(repo, "update-ref", "--no-deref", "-d", HEADS + branch, commit)
    with contextlib.suppress(GitError):  # Most branches that were never pushed have no settings.
        await _write(repo, "config", "--local", "--remove-section", f"branch.{branch}")
