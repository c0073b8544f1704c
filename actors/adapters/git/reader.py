"""One reading of a repo. GitObserver and the diff routes share it, so their counts agree."""

import os
from collections.abc import Mapping

import attrs

from crook.actors.adapters.git.branch import Branch, read_branch
from crook.actors.adapters.git.config import Config, read_config
from crook.actors.adapters.git.location import Location, locate
from crook.actors.adapters.git.paused import PausedOperation, read_paused_operation
from crook.actors.adapters.git.runner import Git, GitRunner
from crook.actors.adapters.git.status import TreeStatus
from crook.bus.facts.git import Repo


def printable(text: str) -> str:
    """Replace the bytes of a name that are not UTF-8, so that it can go into JSON."""
    return os.fsencode(text).decode(errors="replace")


@attrs.frozen(kw_only=True)
class OpenRepo:
    """A repo whose configuration has been read, so that git can be run in it safely."""

    git: Git  # At the root, with the repo's own programs turned off.
    location: Location
    config: Config


@attrs.frozen(kw_only=True)
class Reading:
    """A repo's state: everything but its work tree's files."""

    repo: OpenRepo
    branch: Branch
    paused: PausedOperation

    def fact(self, status: TreeStatus | None) -> Repo:
        """The fact to publish. With no status, the number of changes is unknown."""
        return Repo(
            root=printable(self.repo.location.root),
            branch=printable(self.branch.name),
            remote=printable(self.repo.config.remote),
            upstream=printable(self.branch.upstream),
            default_branch=printable(self.branch.default_branch),
            default_ref=printable(self.branch.default_ref),
            ahead=self.branch.ahead,
            behind=self.branch.behind,
            already_merged=self.branch.already_merged,
            changed=None if status is None else len(status.changes),
            operation=self.paused.operation,
            unmerged=self.paused.unmerged,
        )


@attrs.frozen
class GitReader:
    """Reads a repo in steps: locate it, open it, read it. Every method raises GitError."""

    runner: GitRunner
    base_branches: Mapping[str, str] = attrs.Factory(dict)  # From the settings, by repo root.

    async def locate(self, directory: str) -> Location | None:
        return await locate(Git(self.runner, directory))

    async def open(self, location: Location) -> OpenRepo:
        """Read the repo's configuration, and turn off the programs that it names."""
        config = await read_config(Git(self.runner, location.root))
        git = Git(self.runner, location.root, config.overrides)
        return OpenRepo(git=git, location=location, config=config)

    async def read(self, repo: OpenRepo, before: Reading | None = None) -> Reading:
        """Read the branch and any paused operation. `before` may spare some of the work."""
        location = repo.location
        main_root = os.path.dirname(location.common_dir)
        base = self.base_branches.get(location.root) or self.base_branches.get(main_root, "")
        paused = await self.read_paused_operation(repo)
        earlier = before.branch if before else None
        branch = await read_branch(repo.git, repo.config.remote, base, earlier)
        return Reading(repo=repo, branch=branch, paused=paused)

    async def read_paused_operation(self, repo: OpenRepo) -> PausedOperation:
        return await read_paused_operation(repo.git, repo.location, reftable=repo.config.reftable)
