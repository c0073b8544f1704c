"""The repos that a task can start in, and what starting one would do. It changes nothing."""

import contextlib
import os
from collections.abc import Collection, Mapping

import attrs
import trio

from crook.actors.adapters.git.base import USUAL_DEFAULTS
from crook.actors.adapters.git.branching import (
    Branching,
    Start,
    is_branch_name,
    locate_repo,
    read_branching,
)
from crook.actors.adapters.git.location import Location
from crook.actors.adapters.git.reader import GitReader, printable
from crook.actors.adapters.git.runner import GitError, GitRunner
from crook.actors.adapters.herdr import ids
from crook.actors.adapters.herdr.client import HerdrDown
from crook.actors.adapters.herdr.worktrees import list_trees, trees_directory
from crook.actors.projectors.suggestions.inputs import REPO
from crook.actors.services.freshness import Freshness
from crook.actors.services.herdr import HerdrSessions
from crook.actors.services.tasks import includes, naming
from crook.actors.services.tasks.task import Task
from crook.actors.support.errors import Conflict, Invalid
from crook.actors.support.shapes import shape
from crook.actors.support.threads import in_thread
from crook.bus import Bus
from crook.bus.facts.git import Repo

MAX_BRANCH = 200  # Bytes. A ref is a file, and git adds ".lock" to its name.
LOCATE_WAIT = 3.0


@shape
class TaskRepo:
    """A repo, by its main work tree or else its bare folder."""

    path: str
    name: str


@shape
class TaskRepos:
    """The repos that panes are in, and then those that the settings name.

    `unused_setups` has each key of [setup] that is no repo's main folder, and so has no effect.
    """

    repos: list[TaskRepo]
    unused_setups: list[str]


@shape
class TaskPlan:
    """What a task would do.

    `base` is the branch that it starts from, with `unpushed` commits that the remote lacks.
    `copies_from` is the folder whose ignored files it copies, if a .worktreeinclude is there.
    `problem` says why the branch that was asked for cannot be used.
    """

    branch: str
    problem: str
    base: str
    unpushed: int
    folder: str
    copies_from: str
    setup: str
    session: str


@attrs.frozen(kw_only=True)
class Survey:
    """All that a plan needs from git, Herdr and the disk."""

    repo: TaskRepo
    branching: Branching
    start: Start
    asked_branch: str
    is_valid_branch: bool
    directory: str  # Where the repo's work trees go.
    used_folders: frozenset[str]
    copies_from: str
    setup: str
    session: str

    def plan(self, prompt: str, tasks: Collection[Task]) -> TaskPlan:
        """Choose the names. Those of unfinished tasks are taken, though git may not have them."""
        others = [task for task in tasks if task.state != "done"]
        taken = self.branching.names | {one.branch for one in others if one.repo == self.repo.path}
        unwise = {*taken, *self.branching.remotes, *USUAL_DEFAULTS, "HEAD"}
        branch = self.asked_branch or naming.first_free(
            naming.branch_for(prompt), lambda name: naming.clash(name, unwise)
        )
        used = set(map(naming.folded, self.used_folders | {one.folder for one in others}))
        folder = naming.first_free(
            os.path.join(self.directory, naming.folder_for(branch)),
            lambda path: naming.folded(path) in used,
        )
        return TaskPlan(
            branch=branch,
            problem=self._objection(taken) if self.asked_branch else "",
            base=printable(self.start.copy),
            unpushed=self.start.unpushed,
            folder=folder,
            copies_from=self.copies_from,
            setup=self.setup,
            session=self.session,
        )

    def _objection(self, taken: Collection[str]) -> str:
        if not self.is_valid_branch:
            return "git does not take that as a branch's name. Use letters, digits, - and /."
        if other := naming.clash(self.asked_branch, taken):
            return f"The name {printable(other)} is in use, here or on a remote. Choose another."
        if remote := naming.clash(self.asked_branch, self.branching.remotes):
            return f"{printable(remote)} is the name of a remote. Choose another."
        return ""


@attrs.frozen
class Planner:
    """Its methods raise Invalid, Conflict, UnknownPane, GitError, HerdrError or DiskTimeout."""

    _bus: Bus
    _freshness: Freshness
    _herdr: HerdrSessions
    _git: GitReader
    setups: Mapping[str, str]  # The [setup] table, by the repo's folder.

    async def repos(self) -> TaskRepos:
        await self._freshness.ensure(needs=[REPO])
        named = {path: path for path in (*self.setups, *self._git.base_branches)}

        async def resolve(path: str) -> None:
            with contextlib.suppress(GitError):  # It stays on offer, and its plan says why not.
                named[path] = await main_folder(self._git.runner, path)

        with trio.move_on_after(LOCATE_WAIT):
            async with trio.open_nursery() as nursery:
                for path in named:
                    nursery.start_soon(resolve, path)
        homes = [repo.home for _, repo in self._repos_of_panes()] + list(named.values())
        return TaskRepos(
            repos=[_repo_at(home) for home in dict.fromkeys(homes) if home],
            unused_setups=[printable(path) for path in self.setups if named[path] != path],
        )

    async def locate(self, folder: str) -> Location:
        """The main work tree, or the bare repo, of the repo that has this folder."""
        if not os.path.isabs(folder) or "\0" in folder:
            raise Invalid("repo must be an absolute path.")
        real = await in_thread(lambda: os.path.realpath(folder), key=folder)
        location = await locate_repo(self._git.runner, real)
        if location and location.git_dir != location.common_dir:
            location = await locate_repo(self._git.runner, location.home)
        if location is None:
            raise Conflict(f"{folder} is not the top folder of a git repo.")
        return location

    async def survey(self, folder: str, branch: str, session: str) -> Survey:
        """Look at a repo. An empty branch or session is left to crook."""
        location = await self.locate(folder)
        home = _home_of(location)
        repo, opened = _repo_at(home), await self._git.open(location)
        branching = await read_branching(opened, self._git.base_branches.get(home, ""))
        if (start := branching.start) is None:
            raise Conflict(f"{repo.name} has no commit to start a branch from. Make one first.")
        session = session or await self._session_for(repo.path)
        listing = await list_trees(await self._herdr.client(session), location.root)
        if listing.git_dir != location.common_dir:
            raise Conflict(f"Herdr takes {repo.path} for part of another repo.")
        sources = listing.folders_to_copy_from(start.branch)

        def read_disk() -> tuple[str, list[str], str]:
            directory = os.path.realpath(os.path.join(trees_directory(), listing.repo_name))
            names = os.listdir(directory) if os.path.isdir(directory) else []
            return directory, names, includes.first_with_list(sources)

        try:
            directory, names, copies_from = await in_thread(read_disk, key=location.root)
        except OSError as error:
            raise Conflict(
                f"Herdr's folder of work trees cannot be read: {error.strerror}."
            ) from None
        fits = len(branch.encode(errors="replace")) <= MAX_BRANCH
        return Survey(
            repo=repo,
            branching=branching,
            start=start,
            asked_branch=branch,
            is_valid_branch=bool(branch) and fits and await is_branch_name(opened.git, branch),
            directory=directory,
            used_folders=frozenset(
                [tree.path for tree in listing.trees] + [f"{directory}/{name}" for name in names]
            ),
            copies_from=copies_from,
            setup=self.setups.get(repo.path, ""),
            session=session,
        )

    def _repos_of_panes(self) -> list[tuple[str, Repo]]:
        """Each pane's session and repo."""
        bus = self._bus
        found = ((p.session, bus.repos.get(bus.directory_of(p) or "")) for p in bus.panes.values())
        return [(session, repo) for session, repo in found if isinstance(repo, Repo)]

    async def _session_for(self, home: str) -> str:
        """The session with a pane in the repo, best in its main tree. Else the default, or any."""
        await self._freshness.ensure(needs=[REPO])
        has_linked_only: dict[str, bool] = {}
        for session, repo in self._repos_of_panes():
            if repo.home == home:
                has_linked_only[session] = has_linked_only.get(session, True) and repo.is_linked
        live = has_linked_only or {session.name: False for session in self._bus.sessions.values()}
        if not live:
            raise HerdrDown("Herdr is not running.")
        return min(live, key=lambda name: (live[name], name != ids.DEFAULT_SESSION, name))


async def main_folder(runner: GitRunner, folder: str) -> str:
    """The key in [setup] of this folder's repo. Empty if it is the top of none. Raises GitError."""
    location = await locate_repo(runner, folder)
    return _home_of(location) if location else ""


def _home_of(location: Location) -> str:
    """A `.bare` is known by the folder that holds it, as it is from its work trees."""
    return location.home.removesuffix("/.bare")


def _repo_at(home: str) -> TaskRepo:
    home = printable(home)
    return TaskRepo(path=home, name=os.path.basename(home).removesuffix(".git") or home)
