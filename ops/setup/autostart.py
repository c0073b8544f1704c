"""The service that keeps crook running, and starts it at each login."""

import getpass
import os
import re
import subprocess
from collections.abc import Iterator

from crook.ops import service
from crook.ops.checks.finding import NOTE, Finding
from crook.ops.service import Service
from crook.ops.service.managers import Systemd
from crook.ops.setup.record import Change, Record, ReplacedService

# In a systemd unit's command or a launchd agent's. No address needs escaping in either.
_ADDR = re.compile(r'--addr(?:" "|</string>\s*<string>)([^"<]+)')


def _installed(described: Service) -> str | None:
    return os.fsdecode(described.path.read_bytes()) if described.path.exists() else None


def installed_addr() -> str | None:
    """The `--addr` of a service that is installed. Phones may be paired there, so it is kept."""
    found = _ADDR.search(_installed(service.describe()) or "")
    return found[1] if found else None


def changes(described: Service, record: Record, *, needs_restart: bool) -> Iterator[Change]:
    installed, is_active = _installed(described), service.is_active(described)

    def start() -> None:
        record.service = record.service or ReplacedService(installed, is_active)
        record.save(about_to_write=described.path)
        service.start(described)

    def linger() -> None:
        record.linger = True
        record.save()
        if _loginctl("enable-linger") is None:
            text = "That was refused, so crook will stop when you log out."
            Finding(NOTE, text, "Run: sudo loginctl enable-linger $USER").show()

    if installed is None:
        yield Change(f"Install and start the service, {described.path}.", start)
    elif installed != described.content:
        yield Change(f"Update and restart the service, {described.path}.", start)
    elif needs_restart or not is_active:
        yield Change(f"{'Restart' if is_active else 'Start'} the service.", start)
    may_linger = isinstance(described.manager, Systemd) and not record.linger
    if may_linger and _loginctl("show-user", "--property=Linger") == "Linger=no":
        yield Change("Keep it running after you log out: `loginctl enable-linger`.", linger)


def reversals(record: Record) -> Iterator[Change]:
    described = service.describe()

    def put_back(before: str, *, was_active: bool) -> None:
        earlier = described._replace(content=before)
        if was_active:
            service.start(earlier)
        else:
            service.remove(described)
            service.write(earlier)

    match record.service:
        case ReplacedService(before=None):
            text = f"Stop and remove the service, {described.path}."
            yield Change(text, lambda: service.remove(described))
        case ReplacedService(before=str(before), was_active=was_active) if described.path.exists():
            text = f"Put your earlier service back, {described.path}."
            yield Change(text, lambda: put_back(before, was_active=was_active))
    if record.linger:
        yield Change("Run `loginctl disable-linger`.", lambda: _loginctl("disable-linger"))


def _loginctl(*arguments: str) -> str | None:
    """What it printed, or None if it failed."""
    command = ["loginctl", "--no-ask-password", *arguments, getpass.getuser()]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=15, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.strip()
