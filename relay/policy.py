"""Fitting a page's Content Security Policy to the relay. No I/O."""

import re

from crook.relay import hosts
from crook.relay.endpoints import Endpoints
from crook.relay.overlay import PREFIX

# The first ignores hosts, and a hash no longer fits an inline module that was rewritten.
_NEED_NONCE = ("'strict-dynamic'", "'sha")
_HOST_SOURCE = re.compile(
    r"(?:(http|ws)s?://)?(\[[0-9a-f:]+\]|[a-z0-9.-]+):([0-9]{1,5}|\*)(/.*)?", re.IGNORECASE
)


def fit_policies(policies: str, endpoints: Endpoints, nonce: str, *, overlay: bool) -> str:
    """Fit each policy in the value of a header or a <meta>."""
    return ", ".join(_fit(one, endpoints, nonce, overlay=overlay) for one in policies.split(","))


def _fit(policy: str, endpoints: Endpoints, nonce: str, *, overlay: bool) -> str:
    """Allow the relays of the servers that the policy allows, and crook's own scripts."""
    directives: dict[str, list[str]] = {}
    for name, *sources in filter(None, map(str.split, policy.split(";"))):
        names_hosts = name.lower() not in ("report-uri", "report-to", "sandbox")
        relayed = [_relayed(source, endpoints) for source in sources] if names_hosts else []
        directives.setdefault(name.lower(), [*sources, *dict.fromkeys(filter(None, relayed))])
    if not endpoints.secure:  # Browsers spare localhost, but would ask the relay for HTTPS.
        directives.pop("upgrade-insecure-requests", None)

    crook = f"{endpoints.scheme.decode()}://{_source_host(endpoints)}:{endpoints.own.port}{PREFIX.decode()}"
    script = "script-src-elem" if "script-src-elem" in directives else "script-src"
    # The overlay reads the page's source maps too.
    for name, wanted in ((script, crook), ("connect-src", "'self'" if overlay else crook)):
        if (given := directives.get(name, directives.get("default-src"))) is not None:
            # Use a nonce only if needed: any nonce turns the page's own 'unsafe-inline' off.
            by_nonce = name == script and any(one.startswith(_NEED_NONCE) for one in given)
            kept = [source for source in given if source != "'none'"]
            directives[name] = [*kept, wanted, *[f"'nonce-{nonce}'"] * by_nonce]
    return "; ".join(" ".join([name, *sources]) for name, sources in directives.items())


def _source_host(endpoints: Endpoints) -> str:
    """The relay's host as a policy can name it. It has no way to write an IPv6 address."""
    return "*" if b":" in endpoints.host else endpoints.host.decode("latin-1")


def _relayed(source: str, endpoints: Endpoints) -> str | None:
    """The source that stands for a local one in the browser. None for any other."""
    if endpoints.siblings is None or not (match := _HOST_SOURCE.fullmatch(source)):
        return None
    scheme, name, port, path = match.groups("")
    own_host = endpoints.host.decode("latin-1")
    host = hosts.host_of(name)
    if name.lower() != own_host and not (host and hosts.is_loopback(host)):
        return None
    # A server that starts after the page has loaded gets a relay whose port is not known yet.
    relay = endpoints.relay_to(int(port)) if port != "*" else None
    prefix = f"{scheme}{'s' if endpoints.secure else ''}://" if scheme else ""
    return f"{prefix}{_source_host(endpoints)}:{relay.port if relay else '*'}{path}"
