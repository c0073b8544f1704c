"""The HTTP/1 parser that hypercorn is given in place of plain h11. No I/O."""

from typing import Any

import h11

SENTENCES = {
    400: "The request is malformed.",
    403: "The WebSocket was refused.",
    501: "The only Transfer-Encoding that crook takes is chunked.",
}
FAILED = "crook failed to answer. Its log says why."
# How the headers of every error that hypercorn makes by itself begin.
BODILESS = [(b"content-length", b"0"), (b"connection", b"close")]


class RequestParser(h11.Connection):
    """h11 with an exact limit on a request's head, and a sentence in each of hypercorn's errors.

    h11 checks its limit only while a head is incomplete, so it lets through any head that one more
    read completes. The limit counts from the request line to the blank line, both included.
    """

    def __init__(self, head_size: int) -> None:
        super().__init__(h11.SERVER, max_incomplete_event_size=head_size)
        self._head_size = head_size

    def _extract_next_receive_event(self) -> Any:
        """Parse as h11 does, but refuse a head or a trailer that took up more than the limit."""
        buffered = len(self._receive_buffer)
        event = None
        try:
            event = super()._extract_next_receive_event()
        finally:  # Even if it is malformed, so that the status does not depend on how it was split.
            consumed = buffered - len(self._receive_buffer)
            if consumed > self._head_size and not isinstance(event, h11.Data):
                raise h11.RemoteProtocolError("head too large", error_status_hint=431)
        return event

    def send(self, event: Any) -> Any:
        """Serialise as h11 does, but give a body to an error that hypercorn made without one."""
        is_error = isinstance(event, h11.Response) and event.status_code >= 400
        if not is_error or list(event.headers)[:2] != BODILESS:
            return super().send(event)
        body = f"{self._sentence(event.status_code)}\n".encode()
        headers = [
            (b"content-type", b"text/plain; charset=utf-8"),
            (b"content-length", b"%d" % len(body)),
            *list(event.headers)[1:],
        ]
        head = super().send(h11.Response(status_code=event.status_code, headers=headers))
        return head if self._request_method == b"HEAD" else head + super().send(h11.Data(data=body))

    def _sentence(self, status: int) -> str:
        if status == 431:
            return f"The headers are over {self._head_size // 1024} KB."
        return SENTENCES.get(status, FAILED)
