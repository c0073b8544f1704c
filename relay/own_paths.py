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
_WITH_PORT = re.compile(rb"(%s[a-z]+/)([0-9]{1,5})((?:[/?].*)?)" % PREFIX, re.DOTALL)


def describe(relay: RelayState, endpoints: Endpoints) -> dict[str, object]:
    """What the page's script needs in order to reach a server. `Relay` in ports.ts reads it."""
    return {
        "server": relay.target.port,
        "tls": relay.target.tls,
        "port": relay.port,
        "pass": endpoints.pass_for(relay).decode(),
    }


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
        if running := await _running(relay, endpoints) if port else endpoints.own:
            return responses.text(200, endpoints.origin_of(running).decode("latin-1"))
    # A browser drops Authorization when it follows a redirect to another origin.
    elif relay and not request.values(b"authorization"):
        location = endpoints.origin_of(relay) + match[3]
        if not headers.is_navigation(request):
            location = grants.add_to_query(location, endpoints.pass_for(relay))
        return responses.redirect(307, location, request)
    return responses.explain(responses.out_of_reach(port), request)


async def _running(relay: RelayState | None, endpoints: Endpoints) -> RelayState | None:
    """The relay if its server runs, or else that of one which another pane runs in its place."""
    if relay is None or await relay.target.is_running():
        return relay
    other = endpoints.siblings.relay_to(relay.target.port) if endpoints.siblings else None
    return other if other is not relay else None


async def _find(port: int, endpoints: Endpoints) -> RelayState | None:
    """The relay of the tree's server on this port, or the tree's relay that has this port."""
    relay = endpoints.relay_to(port) or next(
        (relay for relay in endpoints.open_relays() if relay.port == port), None
    )
    if relay is None and port and endpoints.siblings:
        await endpoints.siblings.look_again()
        relay = endpoints.relay_to(port)
    return relay
