"""The branch: where it is pushed, what its base is, and how it stands against that."""

from collections.abc import Mapping

import attrs

from crook.actors.adapters.git.base import Base, BaseFinder
from crook.actors.adapters.git.forge import read_logins
from crook.actors.adapters.git.merged import adds_nothing
from crook.actors.adapters.git.push import Push, plan_push, push_remote, refs_for_push
from crook.actors.adapters.git.refs import HEADS, NotedRefs, Ref, read_refs
from crook.actors.adapters.git.remotes import Remote, base_order, describe_remote, remote_names
from crook.actors.adapters.git.repo import OpenRepo
from crook.actors.adapters.git.runner import Git, GitError
from crook.actors.support.threads import DiskTimeout, in_thread
from crook.bus.facts.git import Forge

NO_REF = Ref("", "", "")


@attrs.frozen(kw_only=True)
class Branch:
    """The checked-out branch, and how it compares with its base."""

    name: str
    head: str  # The commit. Empty while the branch is unborn.
    upstream: str
    is_trunk: bool
    push: Push
    forge: Forge
    default: Base
    base: str  # The commit of `default`.
    base_repo: (
        str  # HOST/OWNER/NAME, if the setting names another repo than the forge's tool would.
    )
    ahead: int
    behind: int
    already_merged: bool
    refs: Mapping[str, str] = attrs.field(eq=False)  # All that this came from, with their values.


async def read_branch(repo: OpenRepo, base_setting: str, before: Branch | None) -> Branch:
    """Read the branch and compare it with its base.

    The counts are taken from `before` if neither commit has moved.
    """
    git, config = repo.git, repo.config
    head_ref = await git.line("symbolic-ref", "--quiet", "HEAD")
    name = head_ref.removeprefix(HEADS)
    forge, remotes = await _read_remotes(repo, name)
    finder = BaseFinder(
        remotes=[remote.name for remote in remotes],
        recorded=config.get(f"branch.{name}.gh-merge-base"),
        setting=base_setting,
        tracked=config.get(f"branch.{name}.merge").removeprefix(HEADS),
    )
    refs = await _read_wanted_refs(git, finder, head_ref, *refs_for_push(config, name))
    own = (head_ref and refs.get(head_ref)) or NO_REF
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
    others = (one for one in remotes[1:] if one.name == default.remote and one.forge == forge)
    elsewhere = next(others, None) if default.source == "setting" else None
    return Branch(
        name=name,
        head=head,
        upstream=own.upstream,
        is_trunk=name in trunks,
        push=plan_push(config, name, refs, trunks),
        forge=forge,
        default=default,
        base=base,
        base_repo="/".join(elsewhere.address) if elsewhere and forge else "",
        ahead=ahead,
        behind=behind,
        already_merged=merged,
        refs=refs.noted,
    )


async def _read_remotes(repo: OpenRepo, branch: str) -> tuple[Forge, list[Remote]]:
    """The forge that the branch is pushed to, and the remotes in `base_order`."""
    try:
        logins = await in_thread(read_logins, key=repo.location.root)
    except DiskTimeout as error:
        raise GitError(str(error)) from None
    config = repo.config
    forge = describe_remote(config, push_remote(config, branch), logins).forge
    remotes = [describe_remote(config, name, logins) for name in remote_names(config)]
    return forge, base_order(config, remotes, forge)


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


async def _count(git: Git, base: str, head: str) -> tuple[int, int]:
    """How many commits `head` is behind `base`, and how many ahead."""
    counts = await git.read("rev-list", "--left-right", "--count", f"{base}...{head}")
    try:
        behind, ahead = map(int, counts.split())
    except ValueError:
        raise GitError("git gave an answer that crook cannot read.") from None
    return behind, ahead
