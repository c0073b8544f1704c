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

LOCK_PATIENCE = 0.3  # A command that only asks whether the lock is held holds it for a moment.


@attrs.frozen(kw_only=True, repr=False)
class Announcement:
    url: str  # How to reach it from this machine.
    token: str


def admin_token(folders: Folders) -> str:
    path = folders.state / "admin-token"
    try:
        if not path.exists() or not (token := path.read_text().strip()):
            write_private(path, f"{(token := secrets.token_hex(24))}\n".encode())
    except (OSError, UnicodeDecodeError) as error:
        raise UserError(f"Cannot keep the admin token in {path}: {error}.") from None
    return token


@contextlib.contextmanager
def sole_daemon(folders: Folders) -> Iterator[None]:
    """The kernel drops the lock however the process ends, so it is never stale."""
    folders.make_state()
    try:
        lock = os.open(folders.state / "daemon.lock", os.O_CREAT | os.O_RDWR, 0o600)
    except OSError as error:
        raise UserError(f"Cannot write in {folders.state}: {error.strerror}.") from None
    try:
        give_up_at = time.monotonic() + LOCK_PATIENCE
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


def announce(folders: Folders, announcement: Announcement) -> None:
    try:
        write_private(
            folders.state / "daemon.json", json.dumps(attrs.asdict(announcement)).encode()
        )
    except OSError as error:
        raise UserError(f"Cannot write in {folders.state}: {error.strerror}.") from None


def find_daemon(folders: Folders) -> Announcement | None:
    """Only while it holds its lock: after a crash its port may be a stranger's."""
    try:
        with (folders.state / "daemon.lock").open("rb") as lock:
            if _try_lock(lock.fileno(), fcntl.LOCK_SH):
                return None
        record = json.loads((folders.state / "daemon.json").read_bytes())
        return Announcement(url=record["url"], token=record["token"])
    except (OSError, ValueError, KeyError):
        return None


def _try_lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
