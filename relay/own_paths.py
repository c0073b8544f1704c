"""The paths under /__crook/preview/: the scripts that pages get, and what those ask the relay."""

import json
import re
import secrets

from crook.relay import grants, headers, responses
from crook.relay.config import RelayOptions, RelayState
from crook.relay.endpoints import BY_PORT, Endpoints
from crook.relay.messages import Request, field
from crook.relay.overlay import PREFIX as OVERLAY_PREFIX

PREFIX = OVERLAY_PREFIX + b"preview/"
LOOK_UP = PREFIX + b"lookup/"
SCRIPTS = {PREFIX + b"page.js": "page.js", PREFIX + b"worker.js": "worker.js"}
# Their URLs are new at each start of crook, so that a browser may keep them.
PAGE_SCRIPT_URL, WORKER_SCRIPT_URL = (
    b"%s?%s" % (p, secrets.token_hex(4).encode()) for p in SCRIPTS
)
_WORKER = re.compile(rb"(.*)[?&]crook_worker=(classic|module)", re.DOTALL)
_WITH_PORT = re.compile(rb"(%s[a-z]+/)([0-9]{1,5})((?:[/?].*)?)" % PREFIX, re.DOTALL)


def describe(relay: RelayState, endpoints: Endpoints) -> dict[str, object]:
    """What the page's script needs in order to reach a server. `Relay` in ports.ts reads it."""
    return {
        "server": relay.target.port,
        "tls": relay.target.tls,
        "port": relay.port,
        "pass": endpoints.pass_for(relay).decode(),
    }


def worker_loader(target: bytes, endpoints: Endpoints) -> bytes | None:
    """The response that starts a worker with crook's script first, if workers.ts asked for that."""
    if b"crook_worker=" not in target or not (match := _WORKER.fullmatch(target)):
        return None
    line = "import %s;" if match[2] == b"module" else "importScripts(%s);"
    urls = ((endpoints.origin + path).decode("latin-1") for path in (WORKER_SCRIPT_URL, match[1]))
    source = "\n".join(line % json.dumps(url) for url in urls)
    return responses.respond(200, b"text/javascript", source.encode())


async def answer(
    request: Request, target: bytes, endpoints: Endpoints, options: RelayOptions
) -> bytes:
    """Return the whole response to a request under PREFIX."""
    if options.read_script and (name := SCRIPTS.get(target.partition(b"?")[0])):
        keep = field(b"Cache-Control", b"private, max-age=604800, immutable")
        script = await options.read_script(name)
        return responses.respond(200, b"text/javascript", script, [keep], request.method)
    match = _WITH_PORT.fullmatch(target)
    if match is None or match[1] not in (LOOK_UP, BY_PORT, responses.READY):
        return responses.text(404, "crook has nothing at this path.", method=request.method)
    port = int(match[2])
    relay = await _find(port, endpoints)
    if match[1] == LOOK_UP:
        found = json.dumps(describe(relay, endpoints) if relay else None).encode()
        return responses.respond(200, b"application/json", found, (), request.method)
    if match[1] == responses.READY:
        if port == 0 or (relay and await relay.target.is_running()):
            return responses.text(200, "Ready.", method=request.method)
    # A browser drops Authorization when it follows a redirect to another origin.
    elif relay and not request.values(b"authorization"):
        location = endpoints.origin_of(relay) + match[3]
        if not headers.is_navigation(request):
            location = grants.add_to_query(location, endpoints.pass_for(relay))
        return responses.redirect(307, location, request)
    return responses.explain(responses.out_of_reach(port), request)


async def _find(port: int, endpoints: Endpoints) -> RelayState | None:
    """The relay of the tree's server on this port, or the tree's relay that has this port."""
    relay = endpoints.relay_to(port) or next(
        (relay for relay in endpoints.open_relays() if relay.port == port), None
    )
    if relay is None and port and endpoints.siblings:
        await endpoints.siblings.look_again()
        relay = endpoints.relay_to(port)
    return relay
