"""One reading of a repo. GitObserver and the diff routes share it, so their counts agree."""

import os
from collections.abc import Mapping

import attrs

from crook.actors.adapters.git import changes
from crook.actors.adapters.git.branch import Branch, read_branch
from crook.actors.adapters.git.location import Location, locate
from crook.actors.adapters.git.paused import PausedOperation, count_unmerged, read_marks
from crook.actors.adapters.git.refs import HEADS
from crook.actors.adapters.git.repo import OpenRepo, open_repo
from crook.actors.adapters.git.runner import Git, GitRunner
from crook.actors.adapters.git.status import TreeStatus
from crook.bus.facts.git import Place, RemoteCopy, Repo


def printable(text: str) -> str:
    """Replace the bytes of a name that are not UTF-8, so that it can go into JSON."""
    return os.fsencode(text).decode(errors="replace")


def _printable_copy(copy: RemoteCopy) -> RemoteCopy:
    host, repo, branch, base_repo, number = copy.place
    place = Place(printable(host), printable(repo), printable(branch), printable(base_repo), number)
    return attrs.evolve(copy, place=place, ref=printable(copy.ref))


@attrs.frozen(kw_only=True)
class Reading:
    """A repo's state: everything but its work tree's files."""

    repo: OpenRepo
    branch: Branch
    paused: PausedOperation

    def fact(self, status: TreeStatus | None) -> Repo:
        """The fact to publish. With no status, the number of changes is unknown."""
        branch, location = self.branch, self.repo.location
        return Repo(
            root=printable(location.root),
            name=printable(os.path.basename(location.home).removesuffix(".git")),
            home=printable(location.home),
            is_linked=location.git_dir != location.common_dir,
            branch=printable(branch.name),
            head=branch.head,
            is_trunk=branch.is_trunk,
            upstream=printable(branch.upstream),
            remote=printable(branch.push.remote),
            refspec=printable(branch.push.refspec),
            remote_branch=printable(branch.push.branch),
            spare_remote=printable(branch.push.spare_remote),
            is_pushed=branch.push.is_done,
            push_obstacle=printable(branch.push.obstacle),
            forge=branch.forge,
            remote_copy=branch.remote_copy and _printable_copy(branch.remote_copy),
            default_branch=printable(branch.default.name),
            default_ref=printable(branch.default.ref),
            default_commit=branch.base,
            default_is_guess=branch.default.is_guess,
            base_repo=printable(branch.base_repo),
            ahead=branch.ahead,
            behind=branch.behind,
            already_merged=branch.already_merged,
            is_new=branch.is_new,
            changed=None if status is None else len(status.changes),
            operation=self.paused.operation,
            paused_branch=printable(self.paused.branch),
            unmerged=self.paused.unmerged,
        )


@attrs.frozen
class GitReader:
    """Reads a repo in steps: locate it, open it, read it. Every method raises GitError."""

    runner: GitRunner
    base_branches: Mapping[str, str] = attrs.Factory(dict)  # From the settings, by repo root.

    async def locate(self, directory: str) -> Location | None:
        return await locate(Git(self.runner, directory))

    async def branch_name(self, directory: str) -> str:
        """The branch that is checked out, with no other reading. Empty if HEAD is detached."""
        head = await Git(self.runner, directory).line("symbolic-ref", "--quiet", "HEAD")
        return printable(head.removeprefix(HEADS))

    async def open(self, location: Location, *, afresh: bool = False) -> OpenRepo:
        """Read the repo's configuration, and turn off the programs that it names."""
        return await open_repo(self.runner, location, afresh=afresh)

    def base_setting(self, location: Location) -> str:
        """The entry in [base_branches] for a work tree, or else for its repo. Empty if none."""
        return self.base_branches.get(location.root) or self.base_branches.get(location.home, "")

    async def read(self, repo: OpenRepo) -> Reading:
        """Read the branch and any paused operation."""
        paused = (await read_marks(repo)).paused(await count_unmerged(repo.git))
        return Reading(repo=repo, branch=await self.read_branch(repo), paused=paused)

    async def read_branch(self, repo: OpenRepo, before: Branch | None = None) -> Branch:
        """`before` may spare some of the work."""
        return await read_branch(repo, self.base_setting(repo.location), before)

    async def read_status(self, repo: OpenRepo) -> TreeStatus:
        """Read the work tree's changes. Raises DiskTimeout too."""
        return await changes.read_status(repo)
