"""/diff, /diff/expand and /diff/stream."""

import contextlib
from collections.abc import Awaitable, Callable, Iterator
from typing import Literal, Never

import trio

from crook.actors.adapters.git.location import Location
from crook.actors.adapters.git.status import read_status
from crook.actors.adapters.herdr import ids
from crook.actors.services.diffs import files, reading
from crook.actors.support.shapes import OMITTED, Omittable, omit_empty, shape
from crook.actors.support.threads import DiskTimeout, in_thread
from crook.bus import wait_until
from crook.bus.facts.demand import Interest
from crook.bus.facts.git import Repo
from crook.http.server.polling import Tagged, long_poll
from crook.http.server.queries import HeldQuery, PaneQuery
from crook.http.server.routing import Resource, get, websocket_route
from crook.http.server.services import Services
from crook.http.server.sockets import Socket
from crook.http.server.wire import Failure

MAX_EXPAND = 400
MAX_READING = 4
SIGNAL_GAP = 0.25
NO_REPO = Repo(root="", branch="")


@shape
class DiffQuery(HeldQuery):
    """`context` leaves the files out. `base` compares with where the branch began."""

    pane: str
    context: bool = False
    base: bool = False


@shape
class GitSummary:
    """The state of a pane's work tree. Outside one, `repo` is false and the rest is empty."""

    repo: bool
    root: str
    branch: str
    default_branch: str
    default_ref: str
    remote: str
    upstream: str
    ahead: int
    behind: int
    dirty: bool
    changed: int
    operation: Omittable[str] = OMITTED


@shape
class Diff:
    """A pane's changes. `omitted` counts the files that there was no room to list."""

    branch: str
    git: GitSummary
    files: list[reading.ChangedFile]
    omitted: Omittable[int] = OMITTED


@shape
class ExpandQuery:
    """`count` lines of a file, from line `start`."""

    pane: str
    path: str
    start: int = 1
    count: int = MAX_EXPAND


@shape
class FileLines:
    """Some lines of a file, which has `total` of them."""

    path: str
    start: int
    lines: list[str]
    eof: bool
    total: int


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

        With `base`, they are all since the branch left the default branch. With `context`, the
        files are left out.
        """
        pane_id = ids.canonical(query.pane)

        async def read() -> Diff:
            async with self._reading:
                return await _read_diff(self.services, pane_id, query)

        return await long_poll(read, lambda: _following(self.services, pane_id), query.wait)

    @get("/diff/expand")
    async def expand(self, query: ExpandQuery) -> FileLines:
        """Lines of a file in the work tree."""
        if (location := await _locate(self.services, query.pane)) is None:
            raise Failure(404, "This pane is not in a git repo.")
        try:
            lines = await in_thread(
                lambda: files.read_lines(location, query.path), key=location.root
            )
        except files.OutsideTree:
            raise Failure(400, "The path must lead to a file of the work tree.") from None
        except files.NotText:
            raise Failure(415, "The file is not UTF-8 text, or is over 4 MiB.") from None
        except DiskTimeout:
            raise
        except OSError:
            raise Failure(404, "There is no such file.") from None
        start = min(max(1, query.start), len(lines) + 1)
        count = min(max(1, query.count), MAX_EXPAND)
        chosen = lines[start - 1 : start - 1 + count]
        eof = start + len(chosen) > len(lines)
        return FileLines(path=query.path, start=start, lines=chosen, eof=eof, total=len(lines))

    @websocket_route("/diff/stream")
    async def stream(self, query: PaneQuery, socket: Socket[DiffChanged, Never]) -> None:
        """A signal whenever a pane's diff may have changed."""
        pane = await self.services.herdr.find_pane(query.pane)
        async with socket.open():
            with _following(self.services, pane.id) as changed:
                while True:
                    await socket.send(DiffChanged())
                    await changed()


def _summary(repo: Repo) -> GitSummary:
    return GitSummary(
        repo=repo is not NO_REPO,
        root=repo.root,
        branch=repo.branch,
        default_branch=repo.default_branch,
        default_ref=repo.default_ref,
        remote=repo.remote,
        upstream=repo.upstream,
        ahead=repo.ahead,
        behind=repo.behind,
        dirty=bool(repo.changed),
        changed=repo.changed or 0,
        operation=omit_empty(repo.operation),
    )


async def _locate(services: Services, pane_id: str) -> Location | None:
    """The work tree that the pane is in now, if any."""
    directory = await services.freshness.directory_of(await services.herdr.find_pane(pane_id))
    return await services.git.locate(directory) if directory else None


async def _read_diff(services: Services, pane_id: str, query: DiffQuery) -> Diff:
    location = await _locate(services, pane_id)
    if location is None:
        return Diff(branch="", git=_summary(NO_REPO), files=[])
    repo = await services.git.open(location)
    state, status = await services.git.read(repo), await read_status(repo.git)
    fact = state.fact(status)
    if query.context:
        return Diff(branch=fact.branch, git=_summary(fact), files=[])
    compare = reading.whole_branch if query.base else reading.uncommitted
    changed, omitted = await compare(state, status)
    return Diff(branch=fact.branch, git=_summary(fact), files=changed, omitted=omit_empty(omitted))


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
