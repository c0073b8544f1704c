"""The branch: where it is pushed, what its base is, and how it stands against that."""

import contextlib
import os
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import attrs

from crook.actors.adapters.git.ancestry import is_ancestor
from crook.actors.adapters.git.base import USUAL_DEFAULTS, Base, BaseFinder
from crook.actors.adapters.git.forge import read_logins
from crook.actors.adapters.git.merged import adds_nothing
from crook.actors.adapters.git.push import ORIGIN, Push, PushRules
from crook.actors.adapters.git.reflogs import (
    CREATED,
    commits_made,
    commits_made_on,
    commits_pushed_to,
    read_reflog,
)
from crook.actors.adapters.git.refs import HEADS, NotedRefs, Ref, read_refs
from crook.actors.adapters.git.remote_copy import CopyFinder, owns_upstream
from crook.actors.adapters.git.remotes import base_order, describe_remote, remote_names
from crook.actors.adapters.git.repo import OpenRepo, read_disk
from crook.actors.adapters.git.runner import Git, GitError
from crook.bus.facts.git import Forge, RemoteCopy

NO_REF = Ref("", "", "")
MAX_HEAD = 4096


@attrs.frozen(kw_only=True)
class Branch:
    """The checked-out branch, and how it compares with its base."""

    name: str
    head: str  # The commit. Empty while the branch is unborn.
    upstream: str
    is_trunk: bool
    push: Push
    forge: Forge
    remote_copy: RemoteCopy | None
    default: Base
    finds_setting: bool  # The entry in [base_branches] names a branch that the repo has.
    base: str  # The commit of `default`.
    base_repo: str  # Empty unless the setting names another than the forge's tool would choose.
    ahead: int
    behind: int
    already_merged: bool
    is_new: bool
    refs: Mapping[str, str] = attrs.field(eq=False)  # All that this came from, with their values.


async def read_branch(repo: OpenRepo, base_setting: str, before: Branch | None) -> Branch:
    """Read the branch and compare it with its base.

    The counts are taken from `before` if neither commit has moved.
    """
    logins, likely = await read_disk(
        repo.location, lambda: (read_logins(), _named_by_head_file(repo))
    )
    if repo.config.reftable:
        likely = HEADS + before.name if before and before.name else ""
    read = partial(_read_branch_at, repo, base_setting, before, logins)
    if likely:
        with contextlib.suppress(_NotCheckedOut):
            return await read(likely, is_guess=True)
    return await read(await repo.git.line("symbolic-ref", "--quiet", "HEAD"), is_guess=False)


class _NotCheckedOut(Exception):
    """git does not confirm a guess at the branch."""


def _named_by_head_file(repo: OpenRepo) -> str:
    """The branch's ref, if the file HEAD names one. Reads the disk."""
    try:
        path = os.path.join(repo.location.git_dir, "HEAD")
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            text = os.fsdecode(file.readline(MAX_HEAD))
    except OSError:
        return ""
    return text.removeprefix("ref: ").rstrip("\n") if text.startswith(f"ref: {HEADS}") else ""


async def _read_branch_at(
    repo: OpenRepo,
    base_setting: str,
    before: Branch | None,
    logins: Mapping[str, Forge],
    head_ref: str,
    *,
    is_guess: bool,
) -> Branch:
    """A right guess at `head_ref` saves a process, as the listing of refs confirms it."""
    git, config = repo.git, repo.config
    name = head_ref.removeprefix(HEADS)
    rules = PushRules(config, name)
    pushed_to = describe_remote(config, rules.remote, logins)
    described = [describe_remote(config, one, logins) for one in remote_names(config)]
    remotes = base_order(config, described, pushed_to)
    finder = BaseFinder(
        remotes=[remote.name for remote in remotes],
        recorded=config.get(f"branch.{name}.gh-merge-base"),
        setting=base_setting,
        tracked=rules.tracked,
        cloned=await _head_of_bare_repo(repo),
    )
    refs = await _read_wanted_refs(git, finder, head_ref, *rules.wanted_refs())
    own = (head_ref and refs.get(head_ref)) or NO_REF
    if is_guess and not own.is_checked_out:
        raise _NotCheckedOut
    head = own.commit if head_ref else await git.line("rev-parse", "-q", "--verify", "HEAD")
    default = finder.choose(refs)
    trunks = finder.trunks(refs, default)
    base = refs.found.get(default.ref, NO_REF).commit

    if before and (before.head, before.base) == (head, base):
        ahead, behind, merged = before.ahead, before.behind, before.already_merged
    elif head and base and head != base:
        behind, ahead = await _count(git, base, head)
        merged = bool(ahead and behind) and await _is_merged(git, base, head)
    else:
        ahead, behind, merged = 0, 0, False
    near = [one.name for one in remotes if one.may_take_pulls_from(pushed_to)]
    named = [one for one in remotes[1:] if one.name == default.named_remote and one.forge]
    push = await _plan_push(git, rules, refs, trunks, origin_is_near=ORIGIN in near)
    copies = CopyFinder(git=git, rules=rules, refs=refs, logins=logins, bases=[*named, *remotes])
    has_place = pushed_to.may_be_github and name and name not in trunks
    is_new = bool(ahead) and not push.is_done and await _is_new(repo, refs, name, head, default)
    return Branch(
        name=name,
        head=head,
        upstream=own.upstream,
        is_trunk=name in trunks,
        push=push,
        forge=pushed_to.forge,
        remote_copy=await copies.find(push, {*trunks, *USUAL_DEFAULTS}) if has_place else None,
        default=default,
        finds_setting=finder.finds_setting(refs),
        base=base,
        base_repo=next((remote.repo_name for remote in named), ""),
        ahead=ahead,
        behind=behind,
        already_merged=merged,
        is_new=is_new,
        refs=refs.noted,
    )


class Default(NamedTuple):
    """A repo's default branch, whichever branch is checked out."""

    base: Base
    trunks: set[str]  # As `BaseFinder.trunks`.
    refs: NotedRefs  # With all that it was chosen from.


async def read_default(repo: OpenRepo, base_setting: str) -> Default:
    """Choose as `read_branch` does for a branch that has no settings of its own."""
    config, logins = repo.config, await read_disk(repo.location, read_logins)
    described = [describe_remote(config, one, logins) for one in remote_names(config)]
    remotes = base_order(config, described, describe_remote(config, ORIGIN, logins))
    finder = BaseFinder(
        remotes=[remote.name for remote in remotes if remote.name],
        recorded="",
        setting=base_setting,
        tracked="",
        cloned=await _head_of_bare_repo(repo),
    )
    refs = await _read_wanted_refs(repo.git, finder)
    base = finder.choose(refs)
    return Default(base, finder.trunks(refs, base), refs)


async def _head_of_bare_repo(repo: OpenRepo) -> str:
    """The branch that HEAD names in the bare repo that this work tree belongs to, if any."""
    if not repo.config.is_on("core.bare"):
        return ""
    bare = f"--git-dir={repo.location.common_dir}"
    return (await repo.git.line(bare, "symbolic-ref", "--quiet", "HEAD")).removeprefix(HEADS)


async def _plan_push(
    git: Git, rules: PushRules, refs: NotedRefs, trunks: set[str], *, origin_is_near: bool
) -> Push:
    """Settle by the reflogs what the config leaves open, and then plan.

    `origin_is_near` says that origin is on the site of git's remote, and so may be its fork.
    """
    shared = {*trunks, *USUAL_DEFAULTS}
    is_open = rules.pushes_to_another_name and rules.tracked not in shared
    if is_open and not await owns_upstream(git, rules, refs):
        shared.add(rules.tracked)
    if not (origin_is_near and rules.may_go_to_origin(refs)):
        return rules.plan(refs, shared, rules.remote)
    if await _owns_copy_at_origin(git, rules, refs):
        return rules.plan(refs, shared, ORIGIN)
    return attrs.evolve(rules.plan(refs, shared, rules.remote), spare_remote=ORIGIN)


async def _owns_copy_at_origin(git: Git, rules: PushRules, refs: NotedRefs) -> bool:
    """Whether origin has this branch, and not someone else's of the same name."""
    if not (copy := refs.get(rules.copy_at_origin)):
        return False
    if await commits_pushed_to(git, rules.copy_at_origin):
        return True
    return copy.commit in await commits_made_on(git, HEADS + rules.branch)


async def _read_wanted_refs(git: Git, finder: BaseFinder, *others: str) -> NotedRefs:
    """Read these refs and all that the finder may need, mostly with one process."""
    asked = finder.wanted_refs(NotedRefs({})) | set(others)
    found = await read_refs(git, asked)
    found |= await read_refs(git, finder.wanted_refs(NotedRefs(found)) - asked)
    return NotedRefs(found)


async def _is_merged(git: Git, base: str, head: str) -> bool:
    """Whether the branch's work is already in `base`. False if git cannot tell."""
    try:
        return await adds_nothing(git, base, head)
    except GitError:  # A partial clone may lack the trees, and the rest is still worth knowing.
        return False


async def _is_new(repo: OpenRepo, refs: NotedRefs, name: str, head: str, default: Base) -> bool:
    """Whether the reflogs show that a linked work tree has only followed the base's local branch.

    In the main work tree, such a branch was mostly made to take commits off the base.
    """
    local_ref = HEADS + default.name
    local = refs.found.get(local_ref)
    if repo.location.git_dir == repo.location.common_dir or not (name and local):
        return False
    is_ahead = local.commit != refs.found[default.ref].commit
    if not (is_ahead and await is_ancestor(repo.git, head, local.commit)):
        return False
    refs.get(local_ref)  # Only now is it worth following.
    log = await read_reflog(repo.git, HEADS + name)
    # A bare repo does not log that it made a branch.
    is_whole = repo.config.is_on("core.bare") or (log and log[-1].action.startswith(CREATED))
    if not is_whole or commits_made(log):
        return False
    # This tree may have made the commit on the base by mistake, or on no branch.
    return head not in await commits_made_on(repo.git, "HEAD")


async def _count(git: Git, base: str, head: str) -> tuple[int, int]:
    """How many commits `head` is behind `base`, and how many ahead."""
    counts = await git.read("rev-list", "--left-right", "--count", f"{base}...{head}")
    try:
        behind, ahead = map(int, counts.split())
    except ValueError:
        raise GitError("git gave an answer that crook cannot read.") from None
    return behind, ahead
