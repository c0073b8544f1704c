"""Why a forge gave no answer. The text of each is one sentence for the user."""

import contextlib
from collections.abc import Iterator

from crook.actors.adapters.programs import ProgramError


class ForgeError(Exception):
    """The forge cannot be asked, or did not answer."""


@contextlib.contextmanager
def needing_program() -> Iterator[None]:
    """Raise ForgeError if a program in the block cannot be found or started."""
    try:
        yield
    except ProgramError as error:
        raise ForgeError(str(error)) from None


class UnknownHost(ForgeError):
    """The host may be no forge at all, so time alone will not change this."""


class NotFound(ForgeError):
    """The forge has no such thing, or no longer has it, or hides it from this login."""


class Unreachable(ForgeError):
    """The network or the forge has failed, which often lasts only a moment."""


class TooSlow(Unreachable):
    """The request was too much for the forge. A smaller one may do."""


class Limited(ForgeError):
    """The forge wants no request for `wait` seconds."""

    def __init__(self, reason: str, wait: float) -> None:
        super().__init__(reason)
        self.wait = wait
