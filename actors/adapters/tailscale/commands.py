"""Runs the `tailscale` program. Each function raises TailscaleError."""

import contextlib
import os

import msgspec
import trio

from crook.actors.adapters.programs import ProgramError, find_program, run_program
from crook.actors.adapters.tailscale import replies
from crook.actors.adapters.tailscale.replies import NotIssued, NotPermitted, Status, TailscaleError
from crook.actors.support.json_objects import decoded

# The Mac apps put nothing on PATH.
PLACES = ("tailscale", "/Applications/Tailscale.app/Contents/MacOS/Tailscale")
# With no terminal, the Mac app's program would otherwise open its window and never return.
AS_COMMAND = {"TAILSCALE_BE_CLI": "1"}
INSTALL = "Install it here and on your phone: https://tailscale.com/download"
DEADLINE = 15.0
ISSUE_DEADLINE = 180.0  # A first certificate waits for DNS.
MAX_OUTPUT = 64 * 1024 * 1024


async def read_status(*, peers: bool = False) -> Status:
    printed = await _run("status", "--json", *(() if peers else ("--peers=false",)))
    try:
        return msgspec.json.decode(printed, type=Status)
    except msgspec.DecodeError:  # The Mac app prints its own failures here, and exits with 0.
        raise replies.failure(printed.decode(errors="replace")) from None


async def read_served_ports() -> set[int]:
    """The ports that `tailscale serve` and Funnel have taken."""
    return replies.served_ports(decoded(await _run("serve", "status", "--json")) or {})


async def check_permission() -> None:
    """Raise NotPermitted unless this user may have certificates.

    Tailscale checks the user before the name, so a name with no dot finds out and issues nothing.
    """
    try:
        await _run("cert", "--cert-file", "-", "no-name")
    except NotPermitted:
        raise
    except TailscaleError:
        pass


async def check_incoming() -> None:
    """Raise if Tailscale drops every connection from other devices."""
    preferences = None
    with contextlib.suppress(TailscaleError):  # `debug` promises nothing.
        preferences = decoded(await _run("debug", "prefs"))
    if preferences and preferences.get("ShieldsUp"):
        text = "Tailscale blocks incoming connections, so no phone can reach this machine."
        raise TailscaleError(text, replies.ALLOW_INCOMING)


async def fetch_certificate(name: str) -> bytes:
    """The name's certificate and key, as PEM. Asking is also what makes Tailscale renew it.

    They come on standard output, because the Mac apps can write only inside their sandboxes.
    """
    return await _run("cert", "--cert-file", "-", "--key-file", "-", name, certifying=name)


async def _run(*arguments: str, certifying: str = "") -> bytes:
    command, within = [await _program(), *arguments], ISSUE_DEADLINE if certifying else DEADLINE
    with trio.move_on_after(within):
        try:
            output = await run_program(command, os.environ | AS_COMMAND, keep=MAX_OUTPUT)
        except ProgramError as error:
            raise TailscaleError(str(error), INSTALL) from None
        if output.status:
            raise replies.failure(output.stderr, certifying=certifying)
        return output.end
    text = f"`tailscale {arguments[0]}` did not answer within {within:g} s."
    raise (NotIssued if certifying else TailscaleError)(text, "Restart Tailscale.")


async def _program() -> str:
    named = os.environ.get("CROOK_TAILSCALE")
    for place in (named,) if named else PLACES:
        with contextlib.suppress(ProgramError):
            return await find_program(place)
    raise TailscaleError("Tailscale is not installed.", INSTALL)
