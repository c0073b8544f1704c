"""Driving systemd, launchd and rc.d."""

import getpass
import os
import re
import shlex
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

import platformdirs

from crook.ops.daemon.state import find_daemon
from crook.ops.errors import UserError
from crook.ops.external import Outcome, run_command
from crook.ops.folders import Folders
from crook.ops.service import files
from crook.ops.service.files import EXIT_TIMEOUT, LABEL, Job

UNLOAD_DEADLINE = EXIT_TIMEOUT + 10.0
BOOTSTRAP_DEADLINE = 10.0
START_DEADLINE = 20.0
POLL_GAP = 0.1
RUN_IT_YOURSELF = "run `crook serve` yourself"


class Manager(Protocol):
    """One system's way of running services. Failures are raised as UserError."""

    path: Path  # Of the service's file.
    next_step: str

    def render(self, job: Job) -> str:
        """Return the text of the service's file."""

    def why_unavailable(self) -> str:
        """Say why `restart` cannot work here, and the fix. Empty if it can."""

    def is_active(self) -> bool:
        """Whether the service is running."""

    def restart(self) -> None:
        """Start the service from its file, now and at every login, ending an earlier one."""

    def remove(self) -> None:
        """Stop the service, wait for it, and delete its file."""


class Systemd:
    """A user unit. It is of the type `notify`, so `systemctl` itself waits for the daemon."""

    next_step = "To keep it running after you log out: loginctl enable-linger"

    def __init__(self, _: Folders) -> None:
        self.path = platformdirs.user_config_path("systemd") / "user/crook.service"

    def render(self, job: Job) -> str:
        return files.systemd_unit(job)

    def why_unavailable(self) -> str:
        if not shutil.which("systemctl"):
            return f"This machine has no systemctl to keep crook running: {RUN_IT_YOURSELF}."
        if (probe := _systemctl("show-environment")).ok:
            return ""
        if os.path.isdir("/run/systemd/system"):
            fix = f"log in as {getpass.getuser()} at the desk or by ssh, not through su or sudo"
        elif os.getenv("WSL_DISTRO_NAME"):
            fix = "put `systemd=true` under [boot] in /etc/wsl.conf, and run `wsl.exe --shutdown`"
        else:
            fix = f"where systemd does not run, as in a container, {RUN_IT_YOURSELF}"
        return f"systemd has no session for you here ({probe.summary}): {fix}."

    def is_active(self) -> bool:
        return _systemctl("is-active", "crook").ok

    def restart(self) -> None:
        _systemctl("daemon-reload").check()
        if not _systemctl("enable", "crook").ok:
            # systemd does not look in an XDG_CONFIG_HOME that only the shell sets.
            _systemctl("enable", str(self.path)).check()
        since = f"--since=@{int(time.time())}"
        if not _systemctl("restart", "crook").ok:
            log = run_command("journalctl", "--user", "--unit=crook", "--output=cat", since).output
            raise _failed_to_start(log, "`journalctl --user -u crook`")

    def remove(self) -> None:
        if not self.path.exists():
            _systemctl("stop", "crook")  # A unit outlives its file.
            return
        if not (disabled := _systemctl("disable", "--now", "crook")).ok and self.is_active():
            disabled.check()
        self.path.unlink()
        # Without a session to ask, the link that enables the unit is still there.
        (self.path.parent / "default.target.wants" / self.path.name).unlink(missing_ok=True)
        _systemctl("daemon-reload")


class Launchd:
    """An agent in the user's desktop session, where `gh` can open the keychain.

    `launchctl bootstrap` answers nearly every fault with "5: Input/output error", so each known
    cause is ruled out first: no desktop session, a disabled label, and a job that is still loaded.
    """

    next_step = ""

    def __init__(self, folders: Folders) -> None:
        self.path = Path.home() / f"Library/LaunchAgents/{LABEL}.plist"
        self._folders = folders
        self._domain = f"gui/{os.getuid()}"
        self._target = f"{self._domain}/{LABEL}"

    def render(self, job: Job) -> str:
        return files.launchd_plist(job, str(self._folders.log_file))

    def why_unavailable(self) -> str:
        if not shutil.which("launchctl"):
            return "launchctl is not on PATH: add /bin to it."
        if run_command("launchctl", "print", self._domain).ok:
            return ""
        if os.getenv("SUDO_USER"):
            return "root has no desktop session for launchd to run crook in: do not use sudo."
        return (
            f"{getpass.getuser()} has no desktop session for launchd to run crook in: "
            "log in at this Mac's screen or by Screen Sharing, and try again."
        )

    def is_active(self) -> bool:
        """A job that is loaded may have no process, as between two failed starts."""
        return bool(re.search(r"^\s*state = running$", self._print().output, re.MULTILINE))

    def restart(self) -> None:
        run_command("launchctl", "enable", self._target).check()
        self._unload()
        log = self._folders.log_file
        old_log = _text_of(log)
        # The label can stay taken for some seconds after `print` has stopped showing it.
        bootstrap = ("launchctl", "bootstrap", self._domain, str(self.path))
        if not _wait_until(lambda: run_command(*bootstrap).ok, BOOTSTRAP_DEADLINE):
            run_command(*bootstrap).check(
                "Allow it in the background under System Settings > General > Login Items."
            )
        # launchd reports success once it has read the file, whatever becomes of the program.
        _wait_until(lambda: bool(find_daemon(self._folders)) or self._has_failed(), START_DEADLINE)
        if self._has_failed():
            raise _failed_to_start(_text_of(log).removeprefix(old_log), str(log))

    def remove(self) -> None:
        self._unload()
        self.path.unlink(missing_ok=True)

    def _unload(self) -> None:
        """Boot the job out and wait. `bootout` only signals it, and it is listed until it ends."""
        if not self._print().ok:
            return
        # It can fail with "in progress", and work.
        run_command("launchctl", "bootout", self._target)
        if not _wait_until(lambda: not self._print().ok, UNLOAD_DEADLINE):
            raise UserError(
                f"launchd has not stopped crook after {UNLOAD_DEADLINE:.0f} s. "
                f"Run `launchctl bootout {self._target}`, then try again."
            )

    def _has_failed(self) -> bool:
        return bool(re.search(r"last (exit code = [1-9]|terminating signal)", self._print().output))

    def _print(self) -> Outcome:
        return run_command("launchctl", "print", self._target)


class RcD:
    """FreeBSD's scripts, which only root can install. crook writes one for root to copy."""

    INSTALLED = "/usr/local/etc/rc.d/crook"
    LAST_STEP = f"As root: service crook stop; sysrc -x crook_enable; rm {INSTALLED}"

    def __init__(self, folders: Folders) -> None:
        self.path = folders.config / "crook.rc"
        self.next_step = (
            f"As root: install {shlex.quote(str(self.path))} {self.INSTALLED}; "
            "sysrc crook_enable=YES; service crook restart"
        )

    def render(self, job: Job) -> str:
        return files.rc_script(job, getpass.getuser())

    def why_unavailable(self) -> str:
        return "Only root can add an rc.d service: `crook service install` prints the commands."

    def is_active(self) -> bool:
        return run_command("service", "crook", "status").ok

    def restart(self) -> None:
        raise UserError(self.why_unavailable())

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)


MANAGERS: dict[str, Callable[[Folders], Manager]] = {
    "systemd": Systemd,
    "launchd": Launchd,
    "rc.d": RcD,
}


def _systemctl(*arguments: str) -> Outcome:
    return run_command("systemctl", "--user", *arguments)


def _wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    """Poll until the condition holds. Return False if it never did."""
    give_up_at = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > give_up_at:
            return False
        time.sleep(POLL_GAP)
    return True


def _text_of(log: Path) -> str:
    try:
        return log.read_text(errors="replace")
    except OSError:
        return ""


def _failed_to_start(log: str, where: str) -> UserError:
    """Make the error for a daemon that ended at once, in its own words if it logged any."""
    if causes := re.findall(r"^crook: (.+)", log, re.MULTILINE):
        return UserError(f"The service is installed, but crook did not start: {causes[-1]}")
    return UserError(f"The service is installed, but crook did not start: {where} says why.")
