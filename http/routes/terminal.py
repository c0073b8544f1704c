"""/attach: a pane's terminal over a WebSocket."""

import contextlib
import json

from quart import Blueprint, websocket

from crook.actors.adapters.herdr.client import HerdrError, Refused
from crook.actors.services.terminals.attachment import Attachment
from crook.actors.services.terminals.keystrokes import BadPaste, PasteTooLarge
from crook.actors.services.terminals.stream import Size
from crook.actors.support.errors import Busy
from crook.bus.errors import first_cause
from crook.http.server.pushing import close_socket, open_socket, plain_heartbeat
from crook.http.server.services import Services
from crook.http.server.wire import Failure, argument

MAX_ATTACHED = 32
MAX_SIDE = 1000
NORMAL, TOO_LARGE, FAILED = 1000, 1009, 1011


def _apply_control_frame(attachment: Attachment, text: str) -> None:
    """Act on a `resize` or `release` frame, and ignore any other text."""
    with contextlib.suppress(ValueError, RecursionError):
        match json.loads(text):
            case {"type": "resize", "cols": int(cols), "rows": int(rows)}:
                if 0 < cols <= MAX_SIDE and 0 < rows <= MAX_SIDE:
                    attachment.resize(Size(cols, rows))
            case {"type": "release"}:
                attachment.resize(None)


def blueprint(services: Services) -> Blueprint:
    """The terminal route."""
    routes = Blueprint("terminal", __name__)
    attached: set[Attachment] = set()

    @routes.websocket("/attach")
    async def attach() -> None:
        """Binary messages are output one way and keys the other. Text messages are JSON."""
        handle = await services.panes.find(argument(websocket, "pane"))
        if len(attached) >= MAX_ATTACHED:
            raise Failure(429, f"{MAX_ATTACHED} terminals are already open.")
        mirror = websocket.args.get("mirror") == "1"
        attachment = Attachment(services.bus, services.panes, handle, mirror=mirror)

        async def on_message(message: str | bytes) -> None:
            if isinstance(message, str):
                _apply_control_frame(attachment, message)
            else:
                await attachment.type(message)

        heartbeat = plain_heartbeat if mirror else None
        code, reason = NORMAL, ""
        attached.add(attachment)
        try:
            async with open_socket(services, heartbeat=heartbeat, on_message=on_message) as send:
                await attachment.run(send)
        except* Refused:  # The pane has closed, and its event is still on its way.
            pass
        except* (HerdrError, Busy):
            code = FAILED
        except* BadPaste as errors:
            error = first_cause(errors)
            code, reason = TOO_LARGE if isinstance(error, PasteTooLarge) else FAILED, str(error)
        finally:
            attached.remove(attachment)
        await close_socket(code, reason)

    return routes
