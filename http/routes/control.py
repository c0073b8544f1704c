"""/pane/new, /pane/close, /herdr and /image."""

import contextlib
import os

import trio
from quart import Blueprint, Response, request

from crook.actors.adapters.herdr import ids
from crook.actors.adapters.herdr.client import REPLY_DEADLINE, HerdrError
from crook.actors.services.control import images, layout, passthrough
from crook.actors.services.control.input import send_text
from crook.actors.support.errors import Invalid
from crook.http.server.bodies import new_pane
from crook.http.server.services import Services
from crook.http.server.wire import Body, Failure, argument, raw_body, reply

MAX_IMAGE = 10 * 1024 * 1024


def blueprint(services: Services) -> Blueprint:
    routes = Blueprint("control", __name__)
    bus, panes = services.bus, services.panes

    @routes.post("/pane/new")
    async def open_pane() -> Response:
        body = await Body.read()
        command = body.text("command")
        handle = await layout.open_pane(bus, panes, new_pane(body))
        where = await layout.where_is(handle)
        with contextlib.suppress(HerdrError, Invalid):  # The pane is there either way.
            if command and await layout.reaches_prompt(handle):
                await send_text(panes, handle, f"{command}\r")
        return reply(where)

    @routes.post("/pane/close")
    async def close_pane() -> Response:
        pane_id = (await Body.read()).required("pane_id")
        await layout.close_pane(bus, await panes.find(pane_id))
        return reply({"closed": True, "pane_id": pane_id})

    @routes.post("/herdr")
    async def herdr() -> Response:
        body = await Body.read()
        if (method := body.required("method")) not in passthrough.ALLOWED:
            raise Failure(403, f"{method} is not among the methods that may be called.")
        session, params = passthrough.localise(body.mapping("params"), body.text("session"))
        within = passthrough.SLOW_DEADLINE if method.startswith("worktree.") else REPLY_DEADLINE
        result = await (await services.herdr.client(session)).call(method, params, within=within)
        return reply({"result": ids.qualify_all(session, result)})

    @routes.post("/image")
    async def image() -> Response:
        pane_id, content = argument(request, "pane"), await raw_body(MAX_IMAGE)
        if not content:
            raise Failure(400, "The body is empty.")
        if (kind := images.kind_of(content)) is None:
            raise Failure(415, "That is not a PNG, JPEG, GIF or WebP image.")
        pane = await services.herdr.find_pane(pane_id)
        if (directory := await services.freshness.directory_of(pane)) is None:
            raise Failure(404, "This pane has no directory.")
        try:
            path = await trio.to_thread.run_sync(images.save_image, directory, content, kind[0])
        except OSError as error:
            raise Failure(500, f"Cannot write in {images.FOLDER}: {error.strerror}.") from None
        where = {"path": os.path.join(directory, path), "relative_path": path}
        return reply({**where, "content_type": kind[1], "bytes": len(content)})

    return routes
