"""Pairing codes: each works once, for some minutes."""

import hmac
import secrets
from collections.abc import Container
from typing import NamedTuple

import trio

from crook.actors.services.devices.attempts import Failures
from crook.actors.services.devices.registry import ADMIN

LIFETIME = 300.0
HANDOVER_LIFETIME = 900.0  # Time to find Add to Home Screen, and then the new icon.
MAX_OPEN = 32
MAX_OPEN_PER_DEVICE = 2  # The one that it shows, and the one that an icon may just have taken.
# A code has 32 bits, so in five minutes a guesser's chance is about one in a hundred million.
WRONG_PER_MINUTE = 10


class TooManyAttempts(Exception):
    """Too many wrong codes were offered in the last minute."""


class OpenCode(NamedTuple):
    """A code that has not been used."""

    code: str
    expiry: float
    issuer: str  # The credential that asked for it.


class PairingCodes:
    """The codes that are open. They are kept in memory only."""

    def __init__(self) -> None:
        self._open: dict[str, OpenCode] = {}
        self._wrong = Failures(WRONG_PER_MINUTE)

    def issue(self, issuer: str = ADMIN, lifetime: float = LIFETIME) -> str:
        code = secrets.token_hex(4)
        self.restore(OpenCode(code, trio.current_time() + lifetime, issuer))
        self._wrong.forget()  # So that a stranger's earlier guesses cannot lock the owner out.
        return code

    def restore(self, opened: OpenCode) -> None:
        """Open a code, such as one that was redeemed for a pairing that then failed.

        An issuer with too many loses its own oldest, so a device cannot end another's.
        """
        now = trio.current_time()
        self._open = {code: one for code, one in self._open.items() if now < one.expiry}
        self._open[opened.code] = opened
        own = [code for code, one in self._open.items() if one.issuer == opened.issuer]
        if len(own) > (MAX_OPEN if opened.issuer == ADMIN else MAX_OPEN_PER_DEVICE):
            del self._open[own[0]]

    def redeem(self, offered: str, credentials: Container[str] = (ADMIN,)) -> OpenCode | None:
        """Use up a code. None if it is wrong, or if its issuer is no longer among `credentials`.

        Raises TooManyAttempts.
        """
        if self._wrong.too_many():
            raise TooManyAttempts
        typed = offered.strip().lower().encode(errors="replace")
        for code, expiry, issuer in self._open.values():
            is_good = trio.current_time() < expiry and issuer in credentials
            if hmac.compare_digest(code.encode(), typed) and is_good:
                return self._open.pop(code)
        self._wrong.note()
        return None
