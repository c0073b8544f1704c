"""Deciding whose request this is, from the secrets that it carries. No I/O."""

import enum
from collections.abc import Iterator
from typing import NamedTuple

from crook.relay import grants
from crook.relay.config import RelayState, Siblings
from crook.relay.messages import Request


class Proof(enum.Enum):
    """What a request was let in by."""

    GRANT = enum.auto()  # In its URL or in a cookie.
    PASS = enum.auto()
    REFERRER = enum.auto()  # The pass of the script or the style sheet that asked for it.


class Admission(NamedTuple):
    """A request that may go on."""

    credential: str
    proof: Proof
    token: bytes
    page_url: str  # Empty unless its holder has ever asked to comment at this relay.

    @property
    def is_commenting(self) -> bool:
        """Whether new pages get the overlay. A tab that has it keeps saving either way."""
        return bool(self.page_url) and self.token.endswith(grants.COMMENTING)


def admit(
    request: Request, in_query: list[bytes], own: RelayState, siblings: Siblings | None
) -> Admission | None:
    """Return who sent the request, or None if it carries no good secret."""
    for proof, token, relay in _offers(request, in_query, own, siblings):
        is_of_its_kind = token.endswith(grants.PASS) == (proof is not Proof.GRANT)
        if is_of_its_kind and (credential := relay.grants.holder_of(token)) is not None:
            page_url = relay.grants.by_credential[credential].page_url
            return Admission(credential, proof, token, page_url)
    return None


def _offers(
    request: Request, in_query: list[bytes], own: RelayState, siblings: Siblings | None
) -> Iterator[tuple[Proof, bytes, RelayState]]:
    """Yield each secret of the request, strongest first, with the relay that should know it."""
    for token in in_query:
        yield Proof.GRANT, token, own
    cookies = grants.grant_cookies(request)
    for relay in _own_first(own, siblings):
        wanted = grants.cookie_name(relay.port)
        yield from ((Proof.GRANT, token, relay) for name, token in cookies if name == wanted)
    for token in in_query:
        yield Proof.PASS, token, own
    if request.method == b"GET" and not request.is_upgrade:
        for token in grants.take_from_query(request.value(b"referer"))[1]:
            yield Proof.REFERRER, token, own


def _own_first(own: RelayState, siblings: Siblings | None) -> Iterator[RelayState]:
    """A sibling's cookie counts too: whoever may open one server of a tree may reach them all."""
    yield own
    if siblings:
        yield from (relay for relay in siblings.known() if relay is not own)
