"""The certificate for the tailnet name: had from Tailscale, and kept in the state folder."""

import contextlib
import datetime
import ssl

from cryptography import x509

from crook.actors.adapters.tailscale import commands
from crook.actors.adapters.tailscale.replies import NotIssued, TailscaleError
from crook.actors.support.private_files import write_private
from crook.actors.support.threads import DiskTimeout, in_thread
from crook.ops.daemon.certificates import server_context
from crook.ops.errors import UserError
from crook.ops.folders import Folders

# Tailscale renews with a third of the lifetime left, which is 30 days of 90.
OVERDUE = 1 / 10


class TailnetCertificate:
    """Holds the TLS context. The stored copy keeps serving while Tailscale gives no new one."""

    def __init__(self, folders: Folders) -> None:
        """Blocks while it loads the stored copy. Without one, every handshake fails."""
        self._path = folders.tailnet_certificate
        self._context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._certificate: x509.Certificate | None = None
        with contextlib.suppress(OSError, ValueError, UserError):
            self._load()

    def context(self) -> ssl.SSLContext:
        """Return the context for a new connection."""
        return self._context

    def is_good_for(self, name: str) -> bool:
        """Whether it has this name, and has not expired."""
        if (certificate := self._certificate) is None:
            return False
        names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        is_current = datetime.datetime.now(datetime.UTC) < certificate.not_valid_after_utc
        return is_current and name in names.get_values_for_type(x509.DNSName)

    def check_renewed(self) -> None:
        """Raise NotIssued if it is long past its time for renewal.

        Tailscale renews in the background, and while that fails it gives the old one with no word.
        """
        if certificate := self._certificate:
            start, end = certificate.not_valid_before_utc, certificate.not_valid_after_utc
            if end - datetime.datetime.now(datetime.UTC) < (end - start) * OVERDUE:
                text = f"Tailscale still gives the certificate that ends on {end:%Y-%m-%d}."
                raise NotIssued(text, 'Its log says why, in a line with "async renewal failed".')

    async def renew(self, name: str) -> None:
        """Take up Tailscale's present certificate for the name. Raises TailscaleError."""
        pem = await commands.fetch_certificate(name)
        try:
            await in_thread(lambda: self._store(pem), key=self._path)
        except (ValueError, UserError):
            text = "What `tailscale cert` printed is not a certificate with its key."
            raise NotIssued(text, "Update Tailscale.") from None
        except (OSError, DiskTimeout) as error:
            reason = getattr(error, "strerror", "the disk does not answer")
            raise TailscaleError(f"Cannot write {self._path}: {reason}.", "Mend that.") from None

    def _store(self, pem: bytes) -> None:
        if b"PRIVATE KEY" not in pem:
            raise ValueError("no key")
        if x509.load_pem_x509_certificate(pem) != self._certificate:
            write_private(self._path, pem)
            self._load()

    def _load(self) -> None:
        certificate = x509.load_pem_x509_certificate(self._path.read_bytes())
        self._context = server_context(str(self._path), str(self._path))
        self._certificate = certificate
