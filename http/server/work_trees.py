"""Finding the work tree that a request is about."""

from crook.actors.adapters.git.reader import printable
from crook.actors.adapters.git.repo import OpenRepo
from crook.actors.support.errors import Conflict
from crook.actors.support.shapes import shape
from crook.http.server.services import Services
from crook.http.server.wire import Failure


@shape
class TreeQuery:
    """A pane's work tree. With `root`, it is a 409 if the pane is by now somewhere else."""

    pane: str
    root: str = ""


async def find_repo(services: Services, pane_id: str) -> OpenRepo | None:
    """The work tree that the pane is in now, if any."""
    directory = await services.freshness.directory_of(await services.herdr.find_pane(pane_id))
    location = await services.git.locate(directory) if directory else None
    return await services.git.open(location) if location else None


async def require_repo(services: Services, query: TreeQuery) -> OpenRepo:
    """The work tree that the pane is in now. Raises if there is none, or it is not `root`."""
    repo = await find_repo(services, query.pane)
    if query.root and (repo is None or printable(repo.location.root) != query.root):
        raise Conflict("This pane has moved to another work tree.")
    if repo is None:
        raise Failure(404, "This pane is not in a git repo.")
    return repo
