"""The certificate for HTTPS, read again when its files are renewed."""

import contextlib
import os
import ssl
from typing import NoReturn

import structlog
import trio

from crook.actors.support.threads import DiskTimeout, in_thread
from crook.ops.errors import UserError

CHECK_EVERY = 2.0

log = structlog.get_logger()


class Certificates:
    """Holds the TLS context for a certificate and its key. Raises UserError on bad files."""

    def __init__(self, cert: str, key: str) -> None:
        self._paths = cert, key
        self._stamp = self._read_stamp()
        self._context = self._load()

    def context(self) -> ssl.SSLContext:
        """Return the context for a new connection."""
        return self._context

    async def run(self) -> NoReturn:
        """Load the files again whenever they change.

        It polls with stat, because certbot and others swap links in folders that a watch would
        miss.
        """
        while True:
            await trio.sleep(CHECK_EVERY)
            with contextlib.suppress(DiskTimeout):
                await self._load_if_changed()

    async def _load_if_changed(self) -> None:
        if (stamp := await in_thread(self._read_stamp, key=self._paths)) == self._stamp:
            return
        try:
            self._context = await in_thread(self._load, key=self._paths)
            log.info("using the renewed certificate")
        except UserError as error:  # Perhaps only one of the two files is new so far.
            log.warning("keeping the old certificate", reason=str(error))
        self._stamp = stamp

    def _read_stamp(self) -> object:
        """Return a value that differs whenever either file has changed."""
        try:
            return [(found.st_ino, found.st_ctime_ns) for found in map(os.stat, self._paths)]
        except OSError:
            return None

    def _load(self) -> ssl.SSLContext:
        return server_context(*self._paths)


def server_context(cert: str, key: str) -> ssl.SSLContext:
    """Load a certificate and its key, which may be in one file. Blocks. Raises UserError."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.set_alpn_protocols(["http/1.1"])
    try:
        context.load_cert_chain(cert, key, password="")  # Never ask for one at a terminal.
    except OSError as error:
        is_content = isinstance(error, ssl.SSLError)
        reason = "they are not a matching pair of PEM files" if is_content else error.strerror
        raise UserError(f"Cannot use {cert} and {key}: {reason}.") from None
    return context
