"""The admin token, and how commands find the running daemon."""

import contextlib
import fcntl
import json
import os
import secrets
import time
from collections.abc import Iterator

import attrs

from crook.actors.support.private_files import write_private
from crook.ops.errors import UserError
from crook.ops.folders import Folders

LOCK_WAIT = 0.3  # A command that tests the lock holds it for a moment.


@attrs.frozen(kw_only=True, repr=False)
class DaemonInfo:
    """What a running daemon writes to daemon.json, so that commands can reach it."""

    url: str  # How to reach it from this machine.
    token: str
    code: str = ""  # The code's stamp when it started. An older daemon wrote none.


def admin_token(folders: Folders) -> str:
    """Return the stored admin token, which is made on first use."""
    path = folders.state / "admin-token"
    try:
        token = path.read_text().strip() if path.exists() else ""
        if not token:
            token = secrets.token_hex(24)
            write_private(path, f"{token}\n".encode())
    except (OSError, UnicodeDecodeError) as error:
        raise UserError(f"Cannot keep the admin token in {path}: {error}.") from None
    return token


@contextlib.contextmanager
def daemon_lock(folders: Folders) -> Iterator[None]:
    """Hold the state folder's lock during the block, or raise UserError if a daemon has it.

    The kernel drops the lock however the process ends, so it is never stale.
    """
    folders.make_state()
    try:
        lock = os.open(folders.state / "daemon.lock", os.O_CREAT | os.O_RDWR, 0o600)
    except OSError as error:
        raise UserError(f"Cannot write in {folders.state}: {error.strerror}.") from None
    try:
        give_up_at = time.monotonic() + LOCK_WAIT
        while not _try_lock(lock, fcntl.LOCK_EX):
            if time.monotonic() > give_up_at:
                raise UserError(f"crook is already running with its state in {folders.state}.")
            time.sleep(0.02)
        (folders.state / "daemon.json").unlink(missing_ok=True)
        try:
            yield
        finally:
            (folders.state / "daemon.json").unlink(missing_ok=True)
    finally:
        os.close(lock)


def write_daemon_info(folders: Folders, info: DaemonInfo) -> None:
    """Write daemon.json."""
    try:
        write_private(folders.state / "daemon.json", json.dumps(attrs.asdict(info)).encode())
    except OSError as error:
        raise UserError(f"Cannot write in {folders.state}: {error.strerror}.") from None


def find_daemon(folders: Folders) -> DaemonInfo | None:
    """Read daemon.json, or return None if no daemon holds the lock.

    After a crash the file remains, and the port in it may be a stranger's.
    """
    try:
        with (folders.state / "daemon.lock").open("rb") as lock:
            if _try_lock(lock.fileno(), fcntl.LOCK_SH):
                return None
        record = json.loads((folders.state / "daemon.json").read_bytes())
        return DaemonInfo(url=record["url"], token=record["token"], code=record.get("code", ""))
    except (OSError, ValueError, KeyError):
        return None


def _try_lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
