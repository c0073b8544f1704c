"""The phone page: the files that the build left in web/dist."""

import gzip
import mimetypes
import os
import re
from typing import NamedTuple

from quart import Blueprint, Response, request

from crook.actors.support.threads import in_thread
from crook.http.server.access import open_to_all
from crook.http.server.polling import known_tags, tag_of
from crook.http.server.wire import Failure

DIST = os.path.join(os.path.dirname(os.path.dirname(__file__)), "web", "dist")
PAGE = os.path.join(DIST, "page")
TYPES = {".js": "text/javascript", ".webmanifest": "application/manifest+json"}
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; "
    "connect-src 'self'; manifest-src 'self'; worker-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
    "Vary": "Accept-Encoding",
}
# Such a name holds a hash of the file's content, so a browser need never ask about it again.
HASHED_NAME = re.compile(r"-[A-Z\d]{8}\.(js|css)$")
FOR_GOOD = {"Cache-Control": "max-age=31536000, immutable"}
BUILD = re.compile(rb'<meta name="crook-build" content="(\w+)">')


class Asset(NamedTuple):
    """One of the page's files, ready to send."""

    zipped: bytes
    tag: str
    content_type: str


def load_asset(path: str) -> Asset:
    """Read and compress a file. It blocks."""
    with open(path, "rb") as file:
        content = file.read()
    kind = TYPES.get(os.path.splitext(path)[1]) or mimetypes.guess_type(path)[0] or "text/plain"
    kind += "; charset=utf-8" if kind.startswith("text/") else ""
    return Asset(gzip.compress(content), tag_of(content), kind)


def page_build() -> str:
    """The name that the build gave the page, or "" if there is no page. It blocks."""
    try:
        with open(os.path.join(PAGE, "index.html"), "rb") as file:
            found = BUILD.search(file.read())
    except OSError:
        return ""
    return found[1].decode() if found else ""


def blueprint() -> Blueprint:
    """A route for each of the page's files. They are not part of the API, or of its document."""
    routes = Blueprint("page", __name__)
    names = os.listdir(PAGE) if os.path.isdir(PAGE) else []
    loaded: dict[str, Asset] = {}

    @open_to_all
    async def serve(name: str) -> Response:
        if name not in names:
            raise Failure(503, "This copy of crook was installed without its page. Run `make web`.")
        if name not in loaded:
            loaded[name] = await in_thread(lambda: load_asset(os.path.join(PAGE, name)), key=PAGE)
        zipped, tag, content_type = loaded[name]
        headers = {**HEADERS, **(FOR_GOOD if HASHED_NAME.search(name) else {}), "ETag": f"W/{tag}"}
        if tag in known_tags():
            return Response(b"", 304, headers)
        if not request.accept_encodings.quality("gzip"):
            return Response(gzip.decompress(zipped), 200, headers, content_type=content_type)
        return Response(
            zipped, 200, headers | {"Content-Encoding": "gzip"}, content_type=content_type
        )

    # A route for each file, so that any other path is a plain 404.
    routes.add_url_rule("/", "index", serve, defaults={"name": "index.html"})
    for number, name in enumerate(names):
        routes.add_url_rule(f"/{name}", f"asset{number}", serve, defaults={"name": name})
    return routes
