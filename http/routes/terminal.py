"""/attach: a pane's terminal over a WebSocket."""

from crook.actors.adapters.herdr.client import HerdrError, LineRefused, Refused
from crook.actors.services.terminals.attachment import Attachment
from crook.actors.services.terminals.fitting import PaneSizes
from crook.actors.services.terminals.frames import (
    FitFrame,
    ReadFrame,
    ReleaseFrame,
    ResizeFrame,
    TerminalControl,
    TerminalOutput,
)
from crook.actors.services.terminals.keystrokes import BadPaste, PasteTooLarge
from crook.actors.services.terminals.stream import Size
from crook.actors.support.errors import Busy
from crook.actors.support.shapes import shape
from crook.bus.errors import first_cause
from crook.bus.facts.demand import Interest
from crook.http.server.routing import Resource, websocket_route
from crook.http.server.services import Services
from crook.http.server.sockets import FAILED, NORMAL, TOO_LARGE, Heartbeat, Socket
from crook.http.server.wire import Failure

MAX_ATTACHED = 32
MAX_SIDE = 1000
NOT_TAKEN = "Herdr refused a request for this pane. What you typed last may not have arrived."


@shape
class AttachQuery:
    """Names a pane. With `mirror=1`, the client shows it at the pane's own size."""

    pane: str
    mirror: str = ""  # Not a bool, which would take "true" as well.


class TerminalRoutes(Resource):
    """Showing a pane's terminal, and typing into it."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._attached: set[Attachment] = set()
        self._sizes = PaneSizes()

    @websocket_route("/attach")
    async def attach(
        self, query: AttachQuery, socket: Socket[TerminalOutput, TerminalControl]
    ) -> None:
        """A pane's terminal. Binary messages are output one way and keys the other.

        With `mirror=1`, the client is told the pane's size and gets heartbeats.
        """
        services, mirror = self.services, query.mirror == "1"
        handle = await services.panes.find(query.pane)
        if len(self._attached) >= MAX_ATTACHED:
            raise Failure(429, f"{MAX_ATTACHED} terminals are already open.")
        services.demand.note_read(Interest(handle.pane.id, None))  # Its pull request is looked at.
        attachment = Attachment(services.bus, services.panes, self._sizes, handle, mirror=mirror)

        async def on_message(message: str | bytes) -> None:
            if isinstance(message, str):
                _apply_control_frame(attachment, socket.decode(message))
            else:
                await attachment.type(message)

        code, reason = NORMAL, ""
        self._attached.add(attachment)
        try:
            with attachment:
                heartbeat = Heartbeat if mirror else None
                async with socket.open(heartbeat=heartbeat, on_message=on_message):
                    await attachment.run(socket.send)
        except* LineRefused as errors:  # Closing drops the keys behind it, such as its Enter.
            code, reason = FAILED, str(first_cause(errors))
        except* Refused as errors:
            error = first_cause(errors)
            is_gone = isinstance(error, Refused) and error.not_found  # Its event is on its way.
            code, reason = (NORMAL, "") if is_gone else (FAILED, NOT_TAKEN)
        except* (HerdrError, Busy):
            code = FAILED
        except* BadPaste as errors:
            error = first_cause(errors)
            code, reason = TOO_LARGE if isinstance(error, PasteTooLarge) else FAILED, str(error)
        finally:
            self._attached.remove(attachment)
        await socket.close(code, reason)


def _apply_control_frame(attachment: Attachment, frame: TerminalControl | None) -> None:
    """Act on a client's text frame. Ignore any other text, and a size that no pane can have."""
    match frame:
        case ResizeFrame(cols=cols, rows=rows) if _is_size(cols, rows):
            attachment.resize(Size(cols, rows))
        case FitFrame(cols=cols, rows=rows) if _is_size(cols, rows):
            attachment.fit(Size(cols, rows), frame.client, take=frame.take)
        case ReleaseFrame():
            attachment.resize(None)
        case ReadFrame():
            attachment.text.request(wrapped=frame.wrapped)


def _is_size(cols: int, rows: int) -> bool:
    return 0 < cols <= MAX_SIDE and 0 < rows <= MAX_SIDE
