"""/browse, by which gothalo's app picks a directory to open."""

import os

from crook.actors.services.browsing.listing import BrowseListing, list_directory
from crook.actors.services.browsing.roots import find_boundary, open_workspaces
from crook.actors.support.shapes import shape
from crook.http.server.routing import Resource, get


@shape
class BrowseQuery:
    """An absolute path, or none for the first root. `hidden` adds names that begin with a dot."""

    path: str = ""
    hidden: bool = False


class BrowseRoutes(Resource):
    """The directories under home, and beside the open workspaces."""

    @get("/browse")
    async def browse(self, query: BrowseQuery) -> BrowseListing:
        """The directories inside one."""
        await self.services.freshness.ensure([], needs=[], new_snapshot=True)
        workspaces = open_workspaces(self.services.bus.snapshots.values())
        boundary = await find_boundary(os.path.expanduser("~"), workspaces)
        return await list_directory(boundary, query.path, hidden=query.hidden)
