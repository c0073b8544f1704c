"""/diff/files, /diff/expand and /diff/image."""

import trio

from crook.actors.services.diffs import contents, folders, images
from crook.actors.support.shapes import shape
from crook.http.server.routing import Resource, get
from crook.http.server.services import Services
from crook.http.server.wire import Picture
from crook.http.server.work_trees import TreeQuery, require_repo

MAX_EXPAND = 400
MAX_READING = 4
# An SVG can hold scripts, which would have the page's token if it were opened as a document.
# nosniff is added to every reply.
NEVER_A_PAGE = {
    "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'",
    "Content-Disposition": "attachment",
}


@shape
class FolderQuery(TreeQuery):
    """A folder, from the repo's root. Without one, the root itself."""

    folder: str = ""


@shape
class FileQuery(TreeQuery):
    """A file in the work tree, or in the commit whose id is `revision`."""

    path: str
    revision: str = ""


@shape
class ExpandQuery(FileQuery):
    """`count` lines of a file, from line `start`."""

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


class DiffFileRoutes(Resource):
    """The files of a pane's work tree, changed or not."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._reading = trio.CapacityLimiter(MAX_READING)

    @get("/diff/files")
    async def files(self, query: FolderQuery) -> folders.Folder:
        """One folder of the work tree: what is tracked, and what is neither that nor ignored."""
        repo = await require_repo(self.services, query)
        async with self._reading:
            return await folders.list_folder(self.services.git, repo, query.folder)

    @get("/diff/expand")
    async def expand(self, query: ExpandQuery) -> FileLines:
        """Lines of a file, in the work tree or at a revision."""
        repo = await require_repo(self.services, query)
        async with self._reading:
            lines = await contents.file_lines(self.services.git, repo, query.path, query.revision)
        start = min(max(1, query.start), len(lines) + 1)
        count = min(max(1, query.count), MAX_EXPAND)
        chosen = lines[start - 1 : start - 1 + count]
        eof = start + len(chosen) > len(lines)
        return FileLines(path=query.path, start=start, lines=chosen, eof=eof, total=len(lines))

    @get("/diff/image")
    async def image(self, query: FileQuery) -> Picture:
        """The bytes of an image, in the work tree or at a revision."""
        repo = await require_repo(self.services, query)
        async with self._reading:
            image = await images.read_image(self.services.git, repo, query.path, query.revision)
        return Picture(image.content, 200, NEVER_A_PAGE, content_type=image.media_type)
