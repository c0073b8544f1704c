"""Starting a page's worker with crook's script first. No I/O.

A browser does not say that a request is for a worker, so workers.ts marks its URL. The body is then
replaced by two lines, which load crook's script and the worker's own. The path stays, so that the
worker's relative URLs mean the same.
"""

import json
import re
from collections.abc import Iterator

import attrs

from crook.relay.endpoints import Endpoints
from crook.relay.injection import Rewriter, rewritten_fields
from crook.relay.messages import Field, Response
from crook.relay.own_paths import WORKER_SCRIPT_URL

_MARKED = re.compile(rb"(.*)[?&]crook_worker=(classic|module)", re.DOTALL)


def take_mark(target: bytes) -> tuple[bytes, bytes | None]:
    """Return the URL without its mark, and the kind of worker that the mark names."""
    match = _MARKED.fullmatch(target) if b"crook_worker=" in target else None
    return (match[1], match[2]) if match else (target, None)


@attrs.frozen
class _Loader:
    response: Response
    source: bytes

    def fields(self) -> list[Field]:
        return rewritten_fields(self.response.fields, b"no-store")

    def feed(self, data: bytes) -> Iterator[bytes]:
        return iter(())

    def finish(self) -> bytes:
        return self.source


def loader(response: Response, target: bytes, kind: bytes, endpoints: Endpoints) -> Rewriter | None:
    """The loader for this worker. None if it might not be able to import its own script."""
    is_script = response.status == 200 and b"javascript" in response.value(b"content-type").lower()
    if not is_script or response.body == 0 or response.values(b"content-security-policy"):
        return None
    line = "import %s;" if kind == b"module" else "importScripts(%s);"
    urls = ((endpoints.origin + path).decode("latin-1") for path in (WORKER_SCRIPT_URL, target))
    return _Loader(response, "\n".join(line % json.dumps(url) for url in urls).encode())
