"""What crook needs of a forge. GitHub is the one implementation."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

import attrs

from crook.actors.adapters.forge.errors import ForgeError
from crook.actors.adapters.forge.evidence import Discussion, FailedCheck
from crook.actors.support.quota import Quota
from crook.bus.facts.git import Place
from crook.bus.facts.pulls import Pull

MAX_ASKS = 29  # As many open pull requests as GitHub describes for one point.
MAX_POINTS = 10  # For one look.

# What the forge is at work on: something that takes it seconds, or checks.
Work = Literal["computing", "running"]


class Ask(NamedTuple):
    """One branch to look at."""

    place: Place
    open_id: str = ""  # Of the open pull request that it was last seen to have.


class Remark(NamedTuple):
    """A review that asks for changes, or a thread's last word. It may be from before a push."""

    id: str
    author: str
    commit: str  # That it was made on. Empty if the forge no longer has it.
    at: str  # In UTC, as 2026-01-31T09:00:00Z.


@attrs.frozen(kw_only=True)
class Report:
    """A pull request, with what it takes to judge the rest of its fact against the local repo."""

    pull: Pull  # Without its local standing and its feedback.
    commits: frozenset[str] = frozenset()  # The newest, for one that is merged or closed.
    change_requests: tuple[Remark, ...] = ()
    threads: tuple[Remark, ...] = ()  # Unresolved, and not answered by the pull request's author.
    work: frozenset[Work] = frozenset()


# The branch's open pull request, or else the finished ones of its name, the newest first.
Found = tuple[Report, ...]


class Forge(Protocol):
    """A forge, which is only ever read."""

    async def real_host(self, host: str) -> str:
        """The host that a remote's name for it stands for. It takes under two seconds."""

    def quota(self, host: str) -> Quota: ...

    async def look(self, host: str, asks: Sequence[Ask]) -> Mapping[Ask, Found | ForgeError]:
        """Look at up to MAX_ASKS branches, for up to MAX_POINTS.

        Those that the points did not reach are left out, which the first never is.
        """

    async def failed_checks(self, pull: Pull) -> Sequence[FailedCheck]:
        """Raises ForgeError."""

    async def discussions(self, pull: Pull) -> Sequence[Discussion]:
        """Raises ForgeError."""
