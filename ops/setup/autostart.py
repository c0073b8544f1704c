"""The service that keeps crook running, and starts it at each login."""

import getpass
import html
import os
import re
from collections.abc import Iterator

from crook.ops import service
from crook.ops.checks.finding import NOTE, Finding
from crook.ops.errors import UserError
from crook.ops.external import Outcome, run_command
from crook.ops.service import Service
from crook.ops.service.managers import Systemd
from crook.ops.setup.record import Change, Record, ReplacedService

# In a systemd unit's command or a launchd agent's. No address needs escaping in either.
_ADDR = re.compile(r'--addr(?:" "|</string>\s*<string>)([^"<]+)')
_SYSTEMD_VARIABLE = re.compile(r'^Environment="?(CROOK_\w+)=(.*?)"?$', re.MULTILINE)
_SYSTEMD_ESCAPE = re.compile(r'\\([\\"])|%(%)')
_LAUNCHD_VARIABLE = re.compile(r"<key>(CROOK_\w+)</key>\s*<string>([^<]*)")
ENDS_SHELLS = " That ends the shells and agents in crook's own pane host."


def _installed(described: Service) -> str | None:
    return os.fsdecode(described.path.read_bytes()) if described.path.exists() else None


def installed_addr() -> str | None:
    """The `--addr` of a service that is installed. Phones may be paired there, so it is kept."""
    found = _ADDR.search(_installed(service.describe()) or "")
    return found[1] if found else None


def variables_in(content: str) -> dict[str, str]:
    """The CROOK_ variables that a systemd unit or a launchd agent sets."""
    return {
        **{n: _SYSTEMD_ESCAPE.sub(r"\1\2", v) for n, v in _SYSTEMD_VARIABLE.findall(content)},
        **{n: html.unescape(v) for n, v in _LAUNCHD_VARIABLE.findall(content)},
    }


def adopt_variables() -> None:
    """Take on an installed service's CROOK_ variables, except those that this shell sets.

    They say where its devices are stored and where phones reach it, which set-up must not change.
    """
    for name, value in variables_in(_installed(service.describe()) or "").items():
        os.environ.setdefault(name, value)


def changes(
    described: Service, record: Record, *, needs_restart: bool, has_shells: bool
) -> Iterator[Change]:
    installed, is_active = _installed(described), service.is_active(described)
    cost = ENDS_SHELLS if has_shells else ""

    def start() -> None:
        record.service = record.service or ReplacedService(installed, is_active)
        record.save(about_to_write=described.path)
        service.start(described)

    def linger() -> None:
        record.linger = True
        record.save()
        if not _loginctl("enable-linger").ok:
            text = "That was refused, so crook will stop when you log out."
            Finding(NOTE, text, "Run: sudo loginctl enable-linger $USER").show()

    if installed is None:
        yield Change(f"Install and start the service, {described.path}.", start)
    elif installed != described.content:
        yield Change(f"Update and restart the service, {described.path}.{cost}", start)
    elif needs_restart or not is_active:
        yield Change(f"{'Restart' if is_active else 'Start'} the service.{cost}", start)
    may_linger = isinstance(described.manager, Systemd) and not record.linger
    if may_linger and _linger_is("no"):
        yield Change("Keep it running after you log out: `loginctl enable-linger`.", linger)


def reversals(record: Record, *, has_shells: bool) -> Iterator[Change]:
    described, cost = service.describe(), ENDS_SHELLS if has_shells else ""

    def put_back(before: str, *, was_active: bool) -> None:
        earlier = described._replace(content=before)
        service.remove(described)
        service.write(earlier)
        try:
            if was_active:
                service.start(earlier)
        except UserError as error:  # Its crook may be gone, or too old for the database by now.
            Finding(NOTE, str(error), "`crook service install` points it at this crook.").show()

    match record.service:
        case ReplacedService(before=None):
            text = f"Stop and remove the service, {described.path}.{cost}"
            yield Change(text, lambda: service.remove(described))
        case ReplacedService(before=str(before), was_active=was_active) if described.path.exists():
            text = f"Put your earlier service back, {described.path}.{cost}"
            yield Change(text, lambda: put_back(before, was_active=was_active))
    if record.linger:
        yield Change("Run `loginctl disable-linger`.", _stop_lingering)


def _stop_lingering() -> None:
    if not _loginctl("disable-linger").ok and _linger_is("yes"):
        Finding(NOTE, "That was refused.", "Run: sudo loginctl disable-linger $USER").show()


def _linger_is(value: str) -> bool:
    return f"Linger={value}" in _loginctl("show-user", "--property=Linger").output


def _loginctl(*arguments: str) -> Outcome:
    return run_command("loginctl", "--no-ask-password", *arguments, getpass.getuser(), within=15)
