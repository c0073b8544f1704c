"""/diff, /diff/commits and /diff/stream."""

import contextlib
from collections.abc import Awaitable, Callable, Iterator
from typing import Literal, Never

import trio

from crook.actors.adapters.herdr import ids
from crook.actors.services.diffs import commits, reading
from crook.actors.services.diffs.changed_file import ChangedFile
from crook.actors.support.shapes import OMITTED, Omittable, omit_empty, shape
from crook.bus import wait_until
from crook.bus.facts.demand import Interest
from crook.bus.facts.git import Repo
from crook.http.server.polling import Tagged, long_poll
from crook.http.server.queries import HeldQuery, PaneQuery
from crook.http.server.routing import Resource, get, websocket_route
from crook.http.server.services import Services
from crook.http.server.sockets import Socket
from crook.http.server.work_trees import TreeQuery, find_repo, require_repo

MAX_READING = 4
SIGNAL_GAP = 0.25
NO_REPO = Repo(root="", branch="")


@shape
class DiffQuery(HeldQuery):
    """`context` leaves the files out. `base` compares with where the branch began.

    `commit` is a commit's id, and compares it with its first parent.
    """

    pane: str
    context: bool = False
    base: bool = False
    commit: str = ""


@shape
class GitSummary:
    """The state of a pane's work tree. Outside one, `repo` is false and the rest is empty.

    `head` is empty before the first commit. `paused_branch` is being rebased or bisected.
    """

    repo: bool
    root: str
    name: str
    branch: str
    head: str
    default_branch: str
    default_ref: str
    remote: str
    upstream: str
    ahead: int
    behind: int
    dirty: bool
    changed: int
    operation: Omittable[str] = OMITTED
    paused_branch: Omittable[str] = OMITTED
    default_is_guess: Omittable[bool] = OMITTED


@shape
class Diff:
    """A pane's changes. `omitted` counts the files that there was no room to list.

    `additions` and `deletions` cover those too, but not the `uncounted` untracked files.
    `old_revision` is the commit on the old side.
    """

    branch: str
    git: GitSummary
    files: list[ChangedFile]
    additions: int = 0
    deletions: int = 0
    omitted: Omittable[int] = OMITTED
    uncounted: Omittable[int] = OMITTED
    old_revision: Omittable[str] = OMITTED
    commit: Omittable[commits.Commit] = OMITTED


@shape
class DiffChanged:
    """Sent at once, and then whenever the diff may have changed, at most four times a second."""

    type: Literal["changed"] = "changed"


class DiffRoutes(Resource):
    """What has changed in a pane's work tree."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._reading = trio.CapacityLimiter(MAX_READING)

    @get("/diff", any_method=True)
    async def diff(self, query: DiffQuery) -> Tagged[Diff]:
        """A pane's changes.

        With `base`, they are all since the branch left the default branch. With `commit`, they
        are that commit's. With `context`, the files are left out.
        """
        pane_id = ids.canonical(query.pane)

        async def read() -> Diff:
            async with self._reading:
                return await _read_diff(self.services, pane_id, query)

        return await long_poll(read, lambda: _following(self.services, pane_id), query.wait)

    @get("/diff/commits")
    async def list_commits(self, query: TreeQuery) -> commits.CommitList:
        """The commits of a pane's branch that its base lacks, or else the latest few."""
        state = await self.services.git.read(await require_repo(self.services, query))
        return await commits.list_commits(state)

    @websocket_route("/diff/stream")
    async def stream(self, query: PaneQuery, socket: Socket[DiffChanged, Never]) -> None:
        """A signal whenever a pane's diff may have changed."""
        pane = await self.services.herdr.find_pane(query.pane)
        async with socket.open():
            with _following(self.services, pane.id) as changed:
                while True:
                    await socket.send(DiffChanged())
                    await changed()


def _summary(repo: Repo, head: str) -> GitSummary:
    return GitSummary(
        repo=repo is not NO_REPO,
        root=repo.root,
        name=repo.name,
        branch=repo.branch,
        head=head,
        default_branch=repo.default_branch,
        default_ref=repo.default_ref,
        remote=repo.remote,
        upstream=repo.upstream,
        ahead=repo.ahead,
        behind=repo.behind,
        dirty=bool(repo.changed),
        changed=repo.changed or 0,
        operation=omit_empty(repo.operation),
        paused_branch=omit_empty(repo.paused_branch),
        default_is_guess=omit_empty(repo.default_is_guess),
    )


async def _read_diff(services: Services, pane_id: str, query: DiffQuery) -> Diff:
    repo = await find_repo(services, pane_id)
    if repo is None:
        return Diff(branch="", git=_summary(NO_REPO, ""), files=[])
    logged = await commits.read_commit(repo.git, query.commit) if query.commit else None
    state, status = await services.git.read(repo), await services.git.read_status(repo)
    if query.context:
        changes = reading.Changes()
    elif logged:
        changes = await reading.one_commit(repo, logged.commit.id, logged.parent)
    elif query.base:
        changes = await reading.whole_branch(state, status)
    else:
        changes = await reading.uncommitted(state, status)
    fact = state.fact(status)
    return Diff(
        branch=fact.branch,
        git=_summary(fact, state.branch.head),
        files=changes.files,
        additions=changes.additions,
        deletions=changes.deletions,
        omitted=omit_empty(changes.omitted),
        uncounted=omit_empty(changes.uncounted),
        old_revision=omit_empty(changes.old_revision),
        commit=logged.commit if logged else OMITTED,
    )


@contextlib.contextmanager
def _following(services: Services, pane_id: str) -> Iterator[Callable[[], Awaitable[None]]]:
    """Keep a pane's diff watched. Gives a function that returns once it may have changed."""
    bus = services.bus

    def version() -> object:
        pane = bus.panes.get(pane_id)
        directory = bus.directory_of(pane) if pane else None
        return directory and (directory, bus.edits.get(directory))

    seen, quiet_until = version(), trio.current_time()

    async def changed() -> None:
        nonlocal seen, quiet_until
        await wait_until(lambda: version() != seen, bus.panes, bus.shells, bus.agents, bus.edits)
        await trio.sleep_until(quiet_until)  # Each signal costs a whole diff.
        seen, quiet_until = version(), trio.current_time() + SIGNAL_GAP

    with services.demand.watching([Interest(pane_id, None, diff=True)]):
        yield changed
