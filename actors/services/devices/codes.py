"""Pairing codes: each works once, for five minutes."""

import hmac
import secrets

import trio

from crook.actors.services.devices.attempts import Failures

LIFETIME = 300.0
MAX_OPEN = 32
# A code has 32 bits, so in its life a guesser's chance is about one in a hundred million.
WRONG_PER_MINUTE = 10


class TooManyAttempts(Exception):
    """Too many wrong codes were offered in the last minute."""


class PairingCodes:
    """The codes that are open. They are kept in memory only."""

    def __init__(self) -> None:
        self._expiries: dict[str, float] = {}
        self._wrong = Failures(WRONG_PER_MINUTE)

    def issue(self) -> str:
        code = secrets.token_hex(4)
        self.restore(code, trio.current_time() + LIFETIME)
        self._wrong.forget()  # So that a stranger's earlier guesses cannot lock the owner out.
        return code

    def restore(self, code: str, expiry: float) -> None:
        """Open a code, such as one that was redeemed for a pairing that then failed."""
        self._expiries[code] = expiry
        if len(self._expiries) > MAX_OPEN:
            del self._expiries[next(iter(self._expiries))]

    def redeem(self, offered: str) -> tuple[str, float] | None:
        """Use up a code, and return it with its expiry. None if wrong. Raises TooManyAttempts."""
        if self._wrong.too_many():
            raise TooManyAttempts
        typed = offered.strip().lower().encode(errors="replace")
        for code, expiry in self._expiries.items():
            if hmac.compare_digest(code.encode(), typed) and trio.current_time() < expiry:
                return code, self._expiries.pop(code)
        self._wrong.note()
        return None
