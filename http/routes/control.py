"""/pane/new, /pane/close, /herdr, /image and /file."""

import contextlib
import os

import trio

from crook.actors.adapters.herdr import ids
from crook.actors.adapters.herdr.client import HerdrError
from crook.actors.services.control import layout, passthrough, uploads
from crook.actors.services.control.input import send_text
from crook.actors.support.errors import Invalid
from crook.actors.support.json_objects import Json
from crook.actors.support.shapes import shape
from crook.actors.support.threads import DiskTimeout, in_thread
from crook.http.server.codec import Deferred
from crook.http.server.queries import PaneQuery
from crook.http.server.routing import Resource, post
from crook.http.server.wire import Failure

MAX_IMAGE, MAX_DOCUMENT = 10 * 1024 * 1024, 25 * 1024 * 1024


@shape
class NewPaneRequest:
    """A pane to open beside `split_from`, or else in a new tab of `workspace_id`."""

    split_from: str = ""
    direction: str = ""
    workspace_id: str = ""
    label: str = ""
    cwd: str = ""
    command: str = ""


@shape
class ClosePaneRequest:
    """The pane to close."""

    pane_id: str


@shape
class ClosePaneReply:
    """The pane has closed."""

    closed: bool = True
    pane_id: str


@shape
class HerdrCall:
    """A method of Herdr's. The ids in `params` may name the session, in place of `session`."""

    method: str
    params: Deferred[Json]
    session: Deferred[str]


@shape
class HerdrResult:
    """Herdr's own result, with ids that name their session."""

    result: Json


@shape
class SavedFile:
    """Where the file is: absolutely, and from the pane's directory."""

    path: str
    relative_path: str
    content_type: str
    bytes: int


class ControlRoutes(Resource):
    """Changing Herdr's layout, and putting files where an agent can read them."""

    @post("/pane/new")
    async def open_pane(self, body: NewPaneRequest) -> layout.PanePlace:
        """Open a pane."""
        panes = self.services.panes
        new = layout.NewPane(
            split_from=body.split_from,
            direction=body.direction,
            workspace_id=body.workspace_id,
            label=body.label,
            cwd=body.cwd,
        )
        handle = await layout.open_pane(self.services.bus, panes, new)
        place = await layout.where_is(handle)
        with contextlib.suppress(HerdrError, Invalid):  # The pane is there either way.
            if body.command and await layout.reaches_prompt(handle):
                await send_text(panes, handle, f"{body.command}\r")
        return place

    @post("/pane/close")
    async def close_pane(self, body: ClosePaneRequest) -> ClosePaneReply:
        """Close a pane."""
        await layout.close_pane(self.services.bus, await self.services.panes.find(body.pane_id))
        return ClosePaneReply(pane_id=body.pane_id)

    @post("/herdr")
    async def herdr(self, body: HerdrCall) -> HerdrResult:
        """Call a listed method of Herdr's."""
        if (method := body.method) not in passthrough.ALLOWED:
            raise Failure(403, f"{method} is not among the methods that may be called.")
        session, params = passthrough.localise(body.params.get({}), body.session.get(""))
        result = await passthrough.call(await self.services.herdr.client(session), method, params)
        return HerdrResult(result=ids.qualify_all(session, result))

    @post("/image", max_body=MAX_IMAGE)
    async def image(self, query: PaneQuery, body: bytes) -> SavedFile:
        """Save an image in a pane's directory."""
        wanted = "a PNG, JPEG, GIF or WebP image"
        return await self._save(query.pane, body, uploads.image_kind(body), wanted)

    @post("/file", max_body=MAX_DOCUMENT)
    async def document(self, query: PaneQuery, body: bytes) -> SavedFile:
        """Save a PDF, DOCX or PPTX in a pane's directory."""
        kind = await trio.to_thread.run_sync(uploads.document_kind, body)
        return await self._save(query.pane, body, kind, "a PDF, DOCX or PPTX document")

    async def _save(
        self, pane_id: str, body: bytes, kind: uploads.Kind | None, wanted: str
    ) -> SavedFile:
        if not body:
            raise Failure(400, "The body is empty.")
        if kind is None:
            raise Failure(415, f"That is not {wanted}.")
        pane = await self.services.herdr.find_pane(pane_id)
        if (directory := await self.services.freshness.directory_of(pane)) is None:
            raise Failure(404, "This pane has no directory.")
        try:
            # The file appears whole or not at all, so the thread may be left to finish by itself.
            path = await in_thread(lambda: uploads.save(directory, body, kind), key=directory)
        except DiskTimeout:
            raise
        except OSError as error:
            raise Failure(500, f"Cannot write in {kind.folder}: {error.strerror}.") from None
        return SavedFile(
            path=os.path.join(directory, path),
            relative_path=path,
            content_type=kind.content_type,
            bytes=len(body),
        )
