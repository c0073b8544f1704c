"""/diff, /diff/expand and /diff/stream."""

import contextlib
from collections.abc import Awaitable, Callable, Iterator

import trio
from quart import Blueprint, Response, request, websocket

from crook.actors.adapters.git.location import Location
from crook.actors.adapters.git.status import read_status
from crook.actors.adapters.herdr import ids
from crook.actors.services.diffs import files, reading
from crook.actors.support.json_objects import Json
from crook.bus import wait_until
from crook.bus.facts.demand import Interest
from crook.bus.facts.git import Repo
from crook.http.server.pushing import long_poll, open_socket
from crook.http.server.services import Services
from crook.http.server.wire import ANY_METHOD, Failure, argument, dumps, flag, number, reply

MAX_EXPAND = 400
MAX_READING = 4
SIGNAL_GAP = 0.25
NO_REPO = Repo(root="", branch="")
GIT_KEYS = (
    "root",
    "branch",
    "default_branch",
    "default_ref",
    "remote",
    "upstream",
    "ahead",
    "behind",
)


def git_object(repo: Repo) -> Json:
    return {
        "repo": repo is not NO_REPO,
        **{key: getattr(repo, key) for key in GIT_KEYS},
        "dirty": bool(repo.changed),
        "changed": repo.changed or 0,
        **({"operation": repo.operation} if repo.operation else {}),
    }


async def locate_pane(services: Services, pane_id: str) -> Location | None:
    directory = await services.freshness.directory_of(await services.herdr.find_pane(pane_id))
    return await services.git.locate(directory) if directory else None


async def _read_diff(services: Services, pane_id: str) -> Json:
    location = await locate_pane(services, pane_id)
    if location is None:
        return {"branch": "", "git": git_object(NO_REPO), "files": []}
    repo = await services.git.open(location)
    state, status = await services.git.read(repo), await read_status(repo.git)
    fact = state.fact(status)
    changed: list[Json] = []
    omitted = 0
    if not flag("context"):
        compare = reading.whole_branch if flag("base") else reading.uncommitted
        changed, omitted = await compare(state, status)
    more = {"omitted": omitted} if omitted else {}
    return {"branch": fact.branch, "git": git_object(fact), "files": changed, **more}


@contextlib.contextmanager
def _following(services: Services, pane_id: str) -> Iterator[Callable[[], Awaitable[None]]]:
    """Gives a function that returns once the pane's diff may differ from when it last did."""
    bus = services.bus

    def version() -> object:
        pane = bus.panes.get(pane_id)
        directory = bus.directory_of(pane) if pane else None
        return directory and (directory, bus.edits.get(directory))

    seen, quiet_until = version(), trio.current_time()

    async def changed() -> None:
        nonlocal seen, quiet_until
        await wait_until(lambda: version() != seen, bus.panes, bus.shells, bus.edits)
        await trio.sleep_until(quiet_until)  # Each signal costs a whole diff.
        seen, quiet_until = version(), trio.current_time() + SIGNAL_GAP

    with services.demand.watching([Interest(pane_id, None, diff=True)]):
        yield changed


def blueprint(services: Services) -> Blueprint:
    routes = Blueprint("diff", __name__)
    turns = trio.CapacityLimiter(MAX_READING)

    @routes.route("/diff", methods=ANY_METHOD)
    async def diff() -> Response:
        pane_id = ids.canonical(argument(request, "pane"))

        async def read() -> bytes:
            async with turns:
                value = await _read_diff(services, pane_id)
            return dumps(value).encode()

        return await long_poll(read, lambda: _following(services, pane_id))

    @routes.get("/diff/expand")
    async def expand() -> Response:
        pane_id, path = argument(request, "pane"), argument(request, "path")
        start = max(1, int(number("start", 1)))
        count = min(max(1, int(number("count", MAX_EXPAND))), MAX_EXPAND)
        if (location := await locate_pane(services, pane_id)) is None:
            raise Failure(404, "This pane is not in a git repo.")
        try:
            lines = await trio.to_thread.run_sync(files.read_lines, location, path)
        except files.OutsideTree:
            raise Failure(400, "The path must lead to a file of the work tree.") from None
        except files.NotText:
            raise Failure(415, "The file is not UTF-8 text, or is over 4 MiB.") from None
        except OSError:
            raise Failure(404, "There is no such file.") from None
        start = min(start, len(lines) + 1)
        chosen = lines[start - 1 : start - 1 + count]
        eof = start + len(chosen) > len(lines)
        return reply(
            {"path": path, "start": start, "lines": chosen, "eof": eof, "total": len(lines)}
        )

    @routes.websocket("/diff/stream")
    async def stream() -> None:
        pane = await services.herdr.find_pane(argument(websocket, "pane"))
        async with open_socket(services) as send:
            with _following(services, pane.id) as changed:
                while True:
                    await send('{"type":"changed"}')
                    await changed()

    return routes
