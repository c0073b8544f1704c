"""`crook setup`: look, say what will change, ask once, change it, and show the QR code."""

import contextlib
import ipaddress
import os
import sys
import time
import urllib.parse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import trio

from crook.actors.adapters.tailscale.replies import TailscaleError
from crook.bus.facts.tailnet import Site
from crook.ops import service
from crook.ops.checks import programs
from crook.ops.checks.finding import BROKEN, NOTE, Finding
from crook.ops.checks.reach import site_in, survey_tailscale, why_no_answer
from crook.ops.client import call_daemon, running_daemon
from crook.ops.commands.output import show
from crook.ops.commands.pairing import show_code
from crook.ops.daemon.code_stamp import code_stamp
from crook.ops.daemon.pane_source import BuiltinHost
from crook.ops.daemon.settings import Settings, load_settings
from crook.ops.daemon.state import find_daemon
from crook.ops.errors import UserError
from crook.ops.folders import Folders
from crook.ops.service.environment import withheld_secrets
from crook.ops.setup import agents, autostart, https
from crook.ops.setup.record import Change, Record
from crook.relay import hosts

ANSWER_DEADLINE = 60.0
POLL_GAP = 0.1


def run(*, ask: bool, with_service: bool) -> None:
    """Make only the changes that are still needed, so that it is safe to run again."""
    with _explaining_failures():
        _refuse_sudo()
        autostart.adopt_variables()
        folders, record = Folders.find(), Record.load()
        addr = autostart.installed_addr()
        settings = load_settings(folders.config_file, {"addr": addr})
        for finding in (
            programs.check_git(),
            *programs.check_herdr(settings),
            *programs.check_gh(settings),
            *agents.findings(),
            *(Finding(NOTE, sentence) for sentence in settings.ignored),
        ):
            finding.show()
        survey = trio.run(survey_tailscale)
        for finding in survey.findings():
            finding.show()

        status, described = _daemon_status(), service.describe(addr=addr)
        site = https.choose_site(settings, survey, site_in(status))
        changes = list(https.changes(settings, site, record))
        is_stale = bool(changes) or not _is_serving(status, site)
        changes += agents.changes(record)
        if with_service := with_service and _can_use(described, settings, status):
            changes += autostart.changes(
                described, record, needs_restart=is_stale, has_shells=_has_shells(status)
            )
        _make(changes, ask=ask, if_none="All is set up already.")

        if is_stale and not with_service:
            start = "Restart `crook serve`" if status else "Start `crook serve`"
            raise UserError(f"One step is left. {start}, and then run `crook pair`.")
        _wait_for_answer(site)
    show(f"\n{site.url} answers. With Tailscale on, on your phone:")
    show_code(for_app=False, url=site.url)
    if settings.public_url.startswith("https:") and settings.public_url != site.url:
        show(f"A phone that is paired at {settings.public_url} need not scan it.")


def undo(*, ask: bool) -> None:
    """Take back what the record holds. The record goes last, so a failure can be tried again."""
    with _explaining_failures():
        _refuse_sudo()
        autostart.adopt_variables()
        record = Record.load()
        # An earlier service starts again, so the settings go back before it does.
        changes = [
            *https.reversals(record),
            *autostart.reversals(record, has_shells=_has_shells(_daemon_status())),
            *agents.reversals(record),
        ]
        _make(changes, ask=ask, if_none="`crook setup` has added nothing.")
        record.discard()
    if changes:
        if record.config and site_in(_daemon_status()):
            show("crook serves on the tailnet until you restart `crook serve`.")
        show(f"\nDone. Paired devices and your work are kept, in {Folders.find().state}.")


@contextlib.contextmanager
def _explaining_failures() -> Iterator[None]:
    try:
        yield
    except TailscaleError as error:
        Finding(BROKEN, str(error), error.fix).show()
        raise UserError("Mend that, and run `crook setup` again.") from None
    except OSError as error:
        raise UserError(f"Cannot use {error.filename}: {error.strerror}.") from None


def _refuse_sudo() -> None:
    """Under sudo it would set up root's crook, or leave root's files in the user's home.

    Someone who works in a shell of root's, as after `sudo -i`, means root's.
    """
    if os.geteuid() != 0 or os.getenv("SUDO_USER", "root") == "root":
        return
    if "setup" in os.getenv("SUDO_COMMAND", "").split() or Path.home().stat().st_uid != 0:
        raise UserError("Run this without sudo. It names any step that needs root.")


def _daemon_status() -> dict[str, Any] | None:
    """None if no daemon runs, and empty if one runs and does not answer."""
    with contextlib.suppress(UserError):
        return dict(call_daemon("/admin/status"))
    return {} if find_daemon(Folders.find()) else None


def _is_serving(status: dict[str, Any] | None, site: Site) -> bool:
    daemon = find_daemon(Folders.find())
    return bool(daemon and site_in(status) == site and daemon.code == code_stamp())


def _has_shells(status: dict[str, Any] | None) -> bool:
    """Whether the daemon runs the built-in pane host, whose shells end when it does."""
    return BuiltinHost.__name__ in (status or {}).get("actors", ())


def _can_use(described: service.Service, settings: Settings, status: dict[str, Any] | None) -> bool:
    """Whether the service can be installed. Tells of whatever it would lack."""
    if reason := service.why_unavailable(described):
        Finding(NOTE, reason).show()
        return False
    if status is not None and not service.is_active(described):
        raise UserError(
            "crook is already running, and not as the service. "
            "Stop that `crook serve` and run this again, or pass --no-service."
            + _how_to_keep_address(settings, status)
        )
    for sentence in withheld_secrets():
        Finding(NOTE, sentence).show()
    return True


def _how_to_keep_address(settings: Settings, status: dict[str, Any]) -> str:
    """Phones may be paired at an `--addr` that the service would know nothing of."""
    if not status or ipaddress.ip_address(status["address"]).is_loopback:
        return ""
    if not hosts.is_loopback(settings.addr.host) or settings.addr.host == status["address"]:
        return ""
    addr = hosts.authority(status["address"], urllib.parse.urlsplit(running_daemon().url).port or 0)
    return (
        f' So that phones which are paired at its address carry on, first put addr = "{addr}" '
        f"at the top of {Folders.find().config_file}."
    )


def _make(changes: Sequence[Change], *, ask: bool, if_none: str) -> None:
    """List the changes, ask, and make them in order."""
    if not changes:
        return show(if_none)
    show("\nThis will:")
    for number, change in enumerate(changes, 1):
        show(f"  {number}. {change.text}")
    if ask and not _agrees():
        raise UserError("Nothing was changed. A script can pass --yes.")
    for number, change in enumerate(changes, 1):
        show(f"Step {number} of {len(changes)}…")
        try:
            change.make()
        except* KeyboardInterrupt:
            show("\nStopped part-way. Run the same command to finish.")
            raise


def _agrees() -> bool:
    """Enter agrees only at a terminal: a stray line on a pipe is nobody's answer."""
    try:
        answer = input("Go ahead? [Y/n] ").strip().lower()
    except (EOFError, KeyboardInterrupt):
        print()
        return False
    return answer in ("y", "yes") or (not answer and sys.stdin.isatty())


def _wait_for_answer(site: Site) -> None:
    """Return once crook answers at the site, with a certificate that a phone will accept."""
    give_up_at = time.monotonic() + ANSWER_DEADLINE
    while site_in(status := _daemon_status()) != site:
        if (fact := (status or {}).get("tailnet")) and fact["problem"]:
            raise TailscaleError(f"In the service: {fact['problem']}", fact["fix"])
        if time.monotonic() > give_up_at:
            raise UserError(f"crook did not start serving at {site.url}. Run `crook doctor`.")
        time.sleep(POLL_GAP)
    if problem := why_no_answer(site.url, site.address):
        fix = f"Check the clock, and that no firewall here blocks port {site.port}."
        raise TailscaleError(f"{site.url} does not answer: {problem}.", fix)
