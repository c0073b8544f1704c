"""Deleting the branch that a work tree leaves behind, for a client that removes the tree itself."""

import os

import attrs

from crook.actors.adapters.git.cleanup import removal
from crook.actors.adapters.git.cleanup.local_branch import LocalBranch, NoBranch, read_local_branch
from crook.actors.adapters.git.location import locate_bare
from crook.actors.adapters.git.reader import GitReader, printable
from crook.actors.adapters.git.repo import OpenRepo
from crook.actors.adapters.git.runner import Git, GitError
from crook.actors.adapters.herdr import ids
from crook.actors.adapters.herdr.client import Refused
from crook.actors.adapters.herdr.worktrees import list_trees_of_workspace
from crook.actors.services.herdr import HerdrSessions
from crook.actors.support.errors import Conflict, Invalid
from crook.actors.support.shapes import evolve, shape
from crook.actors.support.text import counted
from crook.actors.support.threads import DiskTimeout, in_thread

NO_TREE = "This workspace is not a git work tree."
MAIN_TREE = "This is the repo's main work tree."


@shape
class BranchInfo:
    """A workspace's branch, and whether it could be deleted once its work tree is removed.

    One that is `deletable` and not `merged` needs `force`. If it is not, `blocked_reason` says why.
    """

    workspace_id: str
    repo_root: str = ""
    checkout_path: str = ""
    branch: str = ""
    default_branch: str = ""
    is_default: bool = False
    checked_out_elsewhere: list[str] = attrs.Factory(list)
    merged: bool = False
    merged_into: str = ""
    unmerged_commits: int = 0
    upstream: str = ""
    deletable: bool = False
    blocked_reason: str = ""


async def describe_branch(herdr: HerdrSessions, git: GitReader, workspace_id: str) -> BranchInfo:
    """Raises UnknownPane or HerdrError. Any other failure is the reply's `blocked_reason`."""
    session, local_id = ids.split(workspace_id)
    try:
        listing = await list_trees_of_workspace(await herdr.client(session), local_id)
    except Refused as error:
        if error.code != "not_git_worktree":
            raise
        return BranchInfo(workspace_id=workspace_id, blocked_reason=NO_TREE)
    info = BranchInfo(workspace_id=workspace_id, repo_root=listing.root)
    if (tree := next((one for one in listing.trees if one.open_in == local_id), None)) is None:
        return evolve(info, blocked_reason=NO_TREE)
    info = evolve(info, checkout_path=tree.path, branch=tree.branch)
    if not tree.branch:
        return evolve(info, blocked_reason="This work tree is on no branch.")
    try:
        _, branch = await _read(git, listing.root, tree.branch)
        own = {tree.path, await in_thread(lambda: os.path.realpath(tree.path), key=tree.path)}
    except (GitError, DiskTimeout, Invalid, NoBranch) as error:
        return evolve(info, blocked_reason=str(error))
    others = [path for path in map(printable, branch.used_in) if path not in own]
    obstacle = attrs.evolve(branch, used_in=others).obstacle if tree.is_linked else MAIN_TREE
    return evolve(
        info,
        default_branch=printable(branch.default_branch),
        is_default=branch.name == branch.default_branch,
        checked_out_elsewhere=others,
        merged=bool(branch.merged_into),
        merged_into=printable(branch.merged_into),
        unmerged_commits=branch.unmerged_commits,
        upstream=printable(branch.upstream),
        deletable=not obstacle,
        blocked_reason=obstacle,
    )


async def delete_branch(git: GitReader, root: str, name: str, *, force: bool) -> LocalBranch:
    """Check everything afresh, delete the branch, and return it as it was.

    `force` allows the loss of unmerged commits, and nothing else. Raises Conflict for a refusal.
    """
    repo, branch = await _read(git, root, name)
    if branch.obstacle:
        raise Conflict(printable(branch.obstacle))
    if not (branch.merged_into or force):
        commits = counted(branch.unmerged_commits, "commit")
        raise Conflict(f"{name} has {commits} that {printable(branch.default_branch)} lacks.")
    try:
        await removal.delete_branch(repo, name, branch.commit)
    except GitError as error:
        raise Conflict(f"{name} was not deleted: {error}") from None
    return branch


async def _read(git: GitReader, root: str, name: str) -> tuple[OpenRepo, LocalBranch]:
    location = await git.locate(root) or await locate_bare(Git(git.runner, root))
    if location is None:
        raise Invalid(f"{root} is not a git repo.")
    repo = await git.open(location)
    return repo, await read_local_branch(repo, name, git.base_setting(location))
