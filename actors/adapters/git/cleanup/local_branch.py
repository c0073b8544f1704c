"""What deleting a local branch would lose, and what forbids it.

Unlike a verdict, this counts a branch as merged only if the default branch has its very commits.
A client may delete a merged branch with no second question, and a squash keeps no commit.
"""

import attrs

from crook.actors.adapters.git.ancestry import is_ancestor
from crook.actors.adapters.git.branch import read_default
from crook.actors.adapters.git.cleanup.removal import trees_using
from crook.actors.adapters.git.refs import HEADS, REMOTES, read_refs
from crook.actors.adapters.git.repo import OpenRepo
from crook.actors.support.errors import Invalid

MAX_NAME = 1024


class NoBranch(LookupError):
    """The repo has no local branch of that name."""


@attrs.frozen(kw_only=True)
class LocalBranch:
    """A branch, as it stands against its repo's default branch."""

    name: str
    commit: str
    upstream: str
    default_branch: str  # Empty if none is known.
    is_trunk: bool  # It is, or may be, a default branch.
    is_alias: bool  # A symbolic ref. git does not say which work trees are on one.
    used_in: list[str]  # Work trees.
    merged_into: str  # The default branch, or a remote's copy of it. Empty if it is not merged.
    unmerged_commits: int

    @property
    def obstacle(self) -> str:
        """Why it may not be deleted even by force. Empty if it may."""
        if not self.default_branch:
            return "This repo's default branch is not known, so none of its branches is deleted."
        if self.name == self.default_branch:
            return f"{self.name} is the default branch."
        if self.is_trunk:
            return f"{self.name} may be a default branch."
        if self.is_alias:
            return f"{self.name} is another name for a branch."
        if self.used_in:
            return f"{self.name} is checked out in {', '.join(self.used_in)}."
        return ""


async def read_local_branch(repo: OpenRepo, name: str, base_setting: str) -> LocalBranch:
    """Raises Invalid, NoBranch, GitError or DiskTimeout."""
    git, ref = repo.git, HEADS + name
    is_word = len(name) <= MAX_NAME and "\0" not in name and not name.startswith("-")
    if not is_word or (await git.attempt("check-ref-format", ref)).status:
        raise Invalid("That is not a branch's name.")
    base, trunks, known = await read_default(repo, base_setting)
    refs = {**known.found, **await read_refs(git, [ref, *(HEADS + trunk for trunk in trunks)])}
    if (own := refs.get(ref)) is None:
        raise NoBranch(f"There is no local branch {name}.")
    # The remote's copy counts too: a pull request is merged there long before anyone pulls.
    bases = {one: refs[one].commit for one in (HEADS + base.name, base.ref) if one in refs}
    holders = [one for one, tip in bases.items() if await is_ancestor(git, own.commit, tip)]
    unmerged = "0"
    if bases and not holders:
        unmerged = await git.read("rev-list", "--count", own.commit, "--not", *bases.values(), "--")
    aliased = {one.target for one in refs.values()}  # It would count as merged into its own alias.
    return LocalBranch(
        name=name,
        commit=own.commit,
        upstream=own.upstream,
        default_branch=base.name,
        is_trunk=name in trunks or ref in aliased,
        is_alias=bool(own.target),
        used_in=await trees_using(repo, name),
        merged_into=holders[0].removeprefix(HEADS).removeprefix(REMOTES) if holders else "",
        unmerged_commits=int(unmerged),
    )
