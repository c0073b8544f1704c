"""The responses that the relay makes itself. Each closes the connection. No I/O."""

import html
from collections.abc import Iterable
from http import HTTPStatus
from string import Template

import attrs

from crook.relay.headers import is_navigation
from crook.relay.messages import Field, Request, field, serialise
from crook.relay.overlay import PREFIX

# Followed by a port. Once that can be reached, it answers 200 with the origin of its relay.
READY = PREFIX + b"preview/ready/"
_PAGE = Template("""\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>$title</title>
<style>
body { font: 17px/1.5 system-ui, sans-serif; max-width: 30em; margin: 20vh auto; padding: 0 24px }
h1 { font-size: 24px; line-height: 1.2 }
small { font-size: 15px; opacity: .7 }
</style>
<h1>$title</h1>
<p>$advice</p>
<p><small>crook · $next</small></p>
$script
""")
# It asks before it reloads, so that the browser's own error page never takes this one's place.
_RETRY = Template("""\
<script>
(async () => {
  const ask = () => fetch("$ready").then((reply) => reply.ok && reply.text()).catch(() => false);
  let found;
  do await new Promise((done) => setTimeout(done, 1500));
  while (document.hidden || !(found = await ask()));
  const { origin, pathname, search, hash } = location;
  if (found.trim() === origin || pathname.startsWith("/__crook/")) location.reload();
  else location.replace(found.trim() + pathname + search + hash);
})();
</script>""")


@attrs.frozen
class Problem:
    """Why a request got no answer from a server."""

    status: int
    port: int  # The server's, if the caller may know it. Otherwise 0.
    title: str
    advice: str
    text: str = ""  # For a caller that is no browser, in place of the title and the advice.
    passes: bool = True  # It may go away by itself.


UNAUTHORIZED = Problem(
    401,
    0,
    "Open this page from crook",
    "This browser has no link to this preview. Tap the server's chip in crook to get one.",
    "unauthorized",
)
FOREIGN = Problem(
    403,
    0,
    "This request comes from another site's page",
    "Only the pages of the same work tree may send to this server.",
    passes=False,
)


def stopped(port: int) -> Problem:
    return Problem(502, port, f"Port {port} went quiet", "Its server has stopped. Start it again.")


def hung_up(port: int) -> Problem:
    advice = "Its server closed the connection before it answered. Its pane may say why."
    return Problem(502, port, f"Port {port} went quiet", advice)


def not_http(port: int) -> Problem:
    return Problem(502, port, f"Port {port} did not answer in HTTP", "Its pane may say why.")


def out_of_reach(port: int) -> Problem:
    advice = (
        "No server of this page's work tree is listening there. If it belongs to this app, start "
        "it in a pane of that tree. A preview reaches no other port on the machine."
    )
    return Problem(502, port, f"Port {port} is out of reach", advice)


def respond(
    status: int, content_type: bytes, body: bytes, extra: Iterable[Field] = (), method: bytes = b""
) -> bytes:
    """Build a whole response. It is not to be stored, unless `extra` says otherwise."""
    fields = list(extra)
    if all(f.key != b"cache-control" for f in fields):
        fields.append(field(b"Cache-Control", b"no-store"))
    fields += [
        field(b"Content-Type", content_type),
        field(b"Content-Length", b"%d" % len(body)),
        field(b"Connection", b"close"),
    ]
    head = serialise(f"HTTP/1.1 {status:d} {HTTPStatus(status).phrase}".encode(), fields)
    return head if method == b"HEAD" else head + body


def text(status: int, line: str, extra: Iterable[Field] = (), method: bytes = b"") -> bytes:
    return respond(status, b"text/plain; charset=utf-8", f"{line}\n".encode(), extra, method)


def redirect(status: int, location: bytes, request: Request, extra: Iterable[Field] = ()) -> bytes:
    fields = [field(b"Location", location), *extra]
    return text(status, HTTPStatus(status).phrase, fields, request.method)


def explain(problem: Problem, request: Request) -> bytes:
    """Tell a person of the problem in a page that retries, and a program in a line."""
    if problem.status == 502 and request.value(b"accept") == b"text/event-stream":
        return b""  # An EventSource gives up at an error status, but retries a lost connection.
    if not is_navigation(request):
        line = problem.text or f"{problem.title}. {problem.advice}"
        return text(problem.status, line, method=request.method)
    # Reloading after a form would send it again unseen.
    retries = problem.passes and request.method == b"GET"
    page = _PAGE.substitute(
        title=html.escape(problem.title),
        advice=html.escape(problem.advice),
        next="This page reloads by itself once it can." if retries else "Go back to try again.",
        script=_RETRY.substitute(ready=f"{READY.decode()}{problem.port}") if retries else "",
    )
    return respond(problem.status, b"text/html; charset=utf-8", page.encode(), (), request.method)
