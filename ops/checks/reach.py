"""Checks of whether a phone can reach crook, and get alerts from it."""

import contextlib
import http.client
import socket
import urllib.parse
from collections.abc import Iterator
from typing import Any, NamedTuple

import trio

from crook.actors.adapters.addresses import CannotRelay, local_address
from crook.actors.adapters.tailscale import commands, replies
from crook.actors.adapters.tailscale.replies import Node, TailscaleError
from crook.actors.support.trust import client_context
from crook.bus.facts.tailnet import Site
from crook.ops.checks.finding import BROKEN, NOTE, OK, Finding
from crook.ops.daemon.settings import Settings
from crook.relay import hosts

DEADLINE = 5.0
SET_UP = "Run `crook setup`."
NO_PHONE = Finding(
    NOTE, "No phone is on this tailnet yet.", "Install Tailscale on yours, and log in."
)


class Survey(NamedTuple):
    """A Tailscale that can give crook HTTPS."""

    node: Node
    served_ports: set[int]
    has_phone: bool

    def findings(self) -> Iterator[Finding]:
        yield Finding(OK, f"Tailscale is up, and this machine is {self.node.name}.")
        if not self.has_phone:
            yield NO_PHONE


async def survey_tailscale() -> Survey:
    """Check all that HTTPS needs of Tailscale, and change nothing. Raises TailscaleError."""
    status = await commands.read_status(peers=True)
    node = replies.node_of(status)
    await commands.check_permission()
    await commands.check_incoming()
    return Survey(node, await commands.read_served_ports(), status.has_phone())


def site_in(status: dict[str, Any] | None) -> Site | None:
    """Where the daemon serves HTTPS on the tailnet, going by /admin/status."""
    site = (status or {}).get("tailnet", {}).get("site")
    return Site(**site) if site else None


def why_no_answer(url: str, address: str | None = None) -> str:
    """Why crook does not answer at this URL, or "" if it does. The certificate is checked.

    `address` is dialled in place of the URL's host, which this machine may be unable to resolve.
    """
    parts = urllib.parse.urlsplit(url)
    host, port = parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
    try:
        with contextlib.closing(http.client.HTTPConnection(host, port)) as connection:
            connection.sock = socket.create_connection((address or host, port), DEADLINE)
            if parts.scheme == "https":
                connection.sock = client_context().wrap_socket(
                    connection.sock, server_hostname=host
                )
            connection.request("GET", f"{parts.path}/health", headers={"Host": parts.netloc})
            is_crook = connection.getresponse().read(100) == b'{"ok":true}'
    except (OSError, ValueError, http.client.HTTPException) as error:
        return str(getattr(error, "verify_message", error)).rstrip(".")
    return "" if is_crook else "something else answers there"


def check_phones(settings: Settings, status: dict[str, Any] | None, url: str) -> Iterator[Finding]:
    """Check the way from a phone, and then its alerts.

    `status` is the running daemon's, if there is one, and `url` is where it tells phones to go.
    """
    site = site_in(status)
    other_url = "" if site and url == site.url else url
    # The daemon's word counts too: config.toml may be unreadable, or changed since it started.
    on_tailnet = settings.tailscale_https or "tailnet" in (status or {})
    has_own_https = other_url.startswith("https:") or bool(settings.tls_cert)
    by_tailnet = list(check_tailnet(status)) if on_tailnet else []
    by_other = []
    if status and other_url:
        by_other = [_check_url(other_url, status["address"], instead=site)]
    elif status and not on_tailnet:
        by_other = [_check_address(status["address"])]
    yield from (*by_tailnet, *by_other)

    if not (on_tailnet or has_own_https):
        yield from _lack_of_https()
    elif not ((on_tailnet and _is_sound(by_tailnet)) or (has_own_https and _is_sound(by_other))):
        yield Finding(BROKEN, "Alerts cannot work, because no phone can open the page over HTTPS.")
    elif status is None:
        yield Finding(NOTE, "Alerts cannot work, because crook is not running.")
    else:
        yield from _check_alerts(status.get("alerts", []))


def _is_sound(findings: list[Finding]) -> bool:
    return all(finding.level != BROKEN for finding in findings)


def _lack_of_https() -> Iterator[Finding]:
    fix = SET_UP
    try:
        yield from trio.run(survey_tailscale).findings()
    except TailscaleError as error:
        yield Finding(NOTE, str(error), error.fix)
        fix = "Mend that, and run `crook setup`."
    yield Finding(NOTE, "Alerts cannot work, because browsers need HTTPS for them.", fix)


def check_tailnet(status: dict[str, Any] | None) -> Iterator[Finding]:
    """Ask Tailscale, then the daemon, whose environment may differ, and then the address itself."""
    try:
        survey = trio.run(survey_tailscale)
    except TailscaleError as error:
        yield Finding(BROKEN, str(error), error.fix)
        return
    yield from survey.findings()
    fact, site = (status or {}).get("tailnet"), site_in(status)
    if status is None:
        return
    if site and site.port in survey.served_ports:
        yield Finding(BROKEN, f"`tailscale serve` has taken crook's port, {site.port}.", SET_UP)
    elif fact is None or (site and (site.name, site.address) != survey.node):
        yield Finding(BROKEN, f"crook is not yet serving on {survey.node.name}.", SET_UP)
    elif site is None:
        text = fact["problem"] or "crook is still waiting for its certificate."
        yield Finding(BROKEN, text, fact["fix"] or "Look again in a minute.")
    else:
        if fact["problem"]:
            yield Finding(
                NOTE, f"The certificate is not being renewed. {fact['problem']}", fact["fix"]
            )
        if problem := why_no_answer(site.url, site.address):
            yield Finding(BROKEN, f"{site.url} does not lead to crook: {problem}.", SET_UP)
        else:
            yield Finding(OK, f"{site.url} leads to crook.")


def _check_url(url: str, bound: str, *, instead: Site | None) -> Finding:
    host, address = urllib.parse.urlsplit(url).hostname or "", None
    if not hosts.is_loopback(host):
        with contextlib.suppress(CannotRelay):  # It is another machine's, such as a proxy's.
            address = trio.run(local_address, host, None if hosts.is_loopback(bound) else bound)
    if problem := why_no_answer(url, address):
        fix = "Check public_url, and the proxy or certificate that serves it."
        if instead:
            fix += f" Without public_url, phones are sent to {instead.url}."
        return Finding(BROKEN, f"{url} does not lead to crook: {problem}.", fix)
    return Finding(OK, f"{url} leads to crook.")


def _check_address(address: str) -> Finding:
    if address in ("0.0.0.0", "::"):
        fix = "Set public_url, or give `crook pair` a --url."
        return Finding(NOTE, "crook listens on every address, so it knows none to pair on.", fix)
    if hosts.is_loopback(address):
        return Finding(NOTE, "Only this machine can reach crook.", SET_UP)
    return Finding(OK, f"Phones can reach it on {address}.")


def _check_alerts(devices: list[dict[str, Any]]) -> Iterator[Finding]:
    """Report each paired device's alerts. A browser at the desk may well have them off."""
    for device in devices:
        if device["problem"]:
            # Once they are off, the menu has no test to send.
            fix = "Send a test alert from there." if device["on"] else "Turn them on again there."
            yield Finding(NOTE, f"Alerts to {device['device']} fail. {device['problem']}", fix)
        elif device["on"]:
            yield Finding(OK, f"Alerts are on for {device['device']}.")
    if not any(device["on"] for device in devices):
        fix = "Turn them on in the page's menu." if devices else "Pair one with `crook pair`."
        yield Finding(NOTE, "No phone has alerts on.", fix)
