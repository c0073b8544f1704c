"""What must be known of a repo to start a branch in it: where from, and which names are in use."""

import os
from collections.abc import Mapping
from typing import NamedTuple

import attrs

from crook.actors.adapters.git.base import BaseFinder
from crook.actors.adapters.git.forge import read_logins
from crook.actors.adapters.git.location import Location, locate
from crook.actors.adapters.git.push import ORIGIN
from crook.actors.adapters.git.refs import HEADS, REMOTES, TAGS, NotedRefs, Ref, read_refs
from crook.actors.adapters.git.remotes import base_order, describe_remote, remote_names
from crook.actors.adapters.git.repo import OpenRepo
from crook.actors.adapters.git.runner import Git, GitRunner
from crook.actors.support.threads import in_thread


class Start(NamedTuple):
    """The commit that a new branch starts at."""

    branch: str  # Such as "main".
    copy: str  # The copy of it that has this commit: "main" or "origin/main".
    commit: str
    unpushed: int = 0  # How many of its commits the remote's copy lacks.


@attrs.frozen(kw_only=True)
class Branching:
    """One reading of a repo's refs."""

    start: Start | None  # None if the repo has no commits.
    names: frozenset[str]  # Of the branches here and on each remote, and of the tags.
    remotes: tuple[str, ...]


async def locate_repo(runner: GitRunner, folder: str) -> Location | None:
    """The repo whose work tree or git directory this is. None for a folder within one.

    A bare repo's `root` is the folder in which git finds it.
    """
    # Beside linked work trees, `.bare` often has no `.git` file that leads to it.
    for place in (folder, os.path.join(folder, ".bare")):
        git = Git(runner, place)
        found = await git.attempt("rev-parse", "--is-bare-repository", "--absolute-git-dir")
        is_bare, _, git_dir = os.fsdecode(found.stdout).removesuffix("\n").partition("\n")
        if is_bare == "true":
            if place in (git_dir, os.path.dirname(git_dir)):
                return Location(root=place, git_dir=git_dir, common_dir=git_dir)
        elif (location := await locate(git)) and place in (location.root, location.git_dir):
            return location
    return None


async def read_branching(repo: OpenRepo, base_setting: str) -> Branching:
    """Read the refs. Raises GitError or DiskTimeout."""
    refs = await read_refs(repo.git, (HEADS, REMOTES, TAGS))
    remotes = tuple(remote_names(repo.config))
    places = (HEADS, TAGS, *(f"{REMOTES}{remote}/" for remote in remotes))
    names = (ref.removeprefix(place) for place in places for ref in refs if ref.startswith(place))
    start = await _find_start(repo, base_setting, refs)
    return Branching(start=start, names=frozenset(names), remotes=remotes)


async def is_branch_name(git: Git, name: str) -> bool:
    """Whether git takes this as a new branch's name, and will not read it as something else."""
    if not name.isprintable() or name in ("HEAD", "@") or name.startswith(("-", "+", "refs/")):
        return False
    return not (await git.attempt("check-ref-format", HEADS + name)).status


async def _find_start(repo: OpenRepo, setting: str, refs: Mapping[str, Ref]) -> Start | None:
    """The default branch's freshest copy. In a repo with none, the branch that is checked out."""
    git, config = repo.git, repo.config
    logins = await in_thread(read_logins, key=repo.location.root)
    remotes = [describe_remote(config, name, logins) for name in remote_names(config)]
    ordered = base_order(config, remotes, describe_remote(config, ORIGIN, logins))
    head = (await git.line("symbolic-ref", "--quiet", "HEAD")).removeprefix(HEADS)
    finder = BaseFinder(
        remotes=[remote.name for remote in ordered],
        recorded="",
        setting=setting,
        tracked="",
        cloned=head if config.is_on("core.bare") else "",
    )
    base = finder.choose(NotedRefs(refs))
    if not base.ref:
        commit = await git.line("rev-parse", "--quiet", "--verify", "HEAD")
        return Start(head, head or "HEAD", commit) if commit else None
    commit, local = refs[base.ref].commit, refs.get(HEADS + base.name)
    if local and local.commit != commit:
        counts = await git.read("rev-list", "--left-right", "--count", f"{commit}...{local.commit}")
        behind, ahead = map(int, counts.split())
        if not behind:  # Of two that have diverged, a pull request goes to the remote's.
            return Start(base.name, base.name, local.commit, ahead)
    return Start(base.name, base.ref.removeprefix(HEADS).removeprefix(REMOTES), commit)
