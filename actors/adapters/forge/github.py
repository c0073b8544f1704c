"""GitHub as a Forge: it batches the lookups of a host's branches into queries of one point each."""

from collections.abc import Mapping, Sequence
from functools import partial

import attrs
import structlog

from crook.actors.adapters.forge import queries
from crook.actors.adapters.forge.errors import ForgeError, TooSlow
from crook.actors.adapters.forge.evidence import Discussion, FailedCheck
from crook.actors.adapters.forge.gh import Gh, Rejected
from crook.actors.adapters.forge.github_evidence import read_discussions, read_failed_checks
from crook.actors.adapters.forge.hosts import Hosts
from crook.actors.adapters.forge.lookups import Lookups, Result
from crook.actors.adapters.forge.queries import Part
from crook.actors.adapters.forge.replies import graphql_failure
from crook.actors.adapters.forge.seam import MAX_ASKS, MAX_POINTS, Ask, Found
from crook.actors.support.quota import Quota
from crook.bus.facts.pulls import Pull

MISSHAPEN = LookupError, TypeError, AttributeError, ValueError  # From an answer of another shape.

log = structlog.get_logger()


@attrs.define
class _Site:
    """What has been learnt of one host."""

    lookups: Lookups
    lacking: set[str] = attrs.Factory(set)  # Optional fields that its schema has not.
    width: int = MAX_ASKS  # The parts in a query. It halves when the host gives up on one.


class _Look:
    """One look: the part that each lookup waits for, and the outcome of each that has ended."""

    def __init__(self, host: str, lookups: Lookups, asks: Sequence[Ask]) -> None:
        self._host = host
        self._steps = {ask: lookups.steps(ask) for ask in asks}
        self.waiting = {ask: next(steps) for ask, steps in self._steps.items()}
        self.outcomes: dict[Ask, Found | ForgeError] = {}

    def batch(self, width: int) -> dict[Ask, Part]:
        """The first parts that fit in one query."""
        chosen: dict[Ask, Part] = {}
        room = queries.MAX_WEIGHT
        for ask, part in self.waiting.items():
            if part.weight <= room and len(chosen) < width:
                chosen[ask] = part
                room -= part.weight
        return chosen

    def advance(self, ask: Ask, result: Result) -> None:
        try:
            self.waiting[ask] = self._steps[ask].send(result)
        except StopIteration as stop:
            self.end(ask, stop.value)
        except ForgeError as error:
            self.end(ask, error)
        except MISSHAPEN as error:
            self.end(ask, _unreadable(self._host, error))

    def end(self, ask: Ask, outcome: Found | ForgeError) -> None:
        del self.waiting[ask]
        self.outcomes[ask] = outcome


class GitHub:
    """github.com and Enterprise hosts, through gh."""

    def __init__(self, gh: Gh) -> None:
        self._gh = gh
        self._hosts = Hosts(gh)
        self._sites: dict[str, _Site] = {}

    async def real_host(self, host: str) -> str:
        return await self._hosts.resolve(host)

    def quota(self, host: str) -> Quota:
        return self._gh.quotas[host]

    async def look(self, host: str, asks: Sequence[Ask]) -> Mapping[Ask, Found | ForgeError]:
        site = self._site(host)
        look = _Look(host, site.lookups, asks)
        failure: ForgeError | None = None  # Of the last query.
        for _ in range(MAX_POINTS):
            if not (batch := look.batch(site.width)):
                break
            try:
                results = await self._ask(host, site, list(batch.values()))
            except ForgeError as error:
                failure = error
                if not _adapt(site, look, batch, error):
                    break
            else:
                failure, site.width = None, min(site.width + 1, MAX_ASKS)
                for ask, result in zip(batch, results, strict=True):
                    look.advance(ask, result)
        return look.outcomes | (dict.fromkeys(look.waiting, failure) if failure else {})

    async def failed_checks(self, pull: Pull) -> Sequence[FailedCheck]:
        try:
            return await read_failed_checks(partial(self._read, pull.host), self._gh, pull)
        except MISSHAPEN as error:
            raise _unreadable(pull.host, error) from None

    async def discussions(self, pull: Pull) -> Sequence[Discussion]:
        try:
            return await read_discussions(partial(self._read, pull.host), pull)
        except MISSHAPEN as error:
            raise _unreadable(pull.host, error) from None

    def _site(self, host: str) -> _Site:
        return self._sites.setdefault(host, _Site(Lookups(host)))

    async def _read(self, host: str, part: Part) -> object:
        """Ask for one part alone. What could be had of it will do."""
        ((value, error),) = await self._ask(host, self._site(host), [part])
        if value is None and error:
            raise error
        return value

    async def _ask(self, host: str, site: _Site, parts: Sequence[Part]) -> list[Result]:
        """Run one query. An error in one part is that part's alone."""
        data, errors = await self._gh.query(host, *queries.join(parts, site.lacking))
        aliases = list(map(queries.alias, range(len(parts))))
        failures: dict[str, ForgeError] = {}
        for error in errors:
            match error.get("path"):
                case list(path) if queries.is_in_one_check(path):
                    pass  # It leaves a null among the checks, and GitHub's own summary stands in.
                case [str(name), *_]:
                    failures.setdefault(name, graphql_failure(host, error))
                case _:
                    raise graphql_failure(host, error)
        return [Result(data.get(name), failures.get(name)) for name in aliases]


def _unreadable(host: str, error: Exception) -> ForgeError:
    log.warning("cannot read a forge's answer", host=host, error=repr(error))
    return ForgeError(f"{host} gave an answer that crook cannot read.")


def _adapt(site: _Site, look: _Look, batch: Mapping[Ask, Part], error: ForgeError) -> bool:
    """Learn from a query that failed as a whole. Returns whether another is worth sending."""
    if isinstance(error, Rejected):
        missing = queries.missing_fields(error.errors) - site.lacking
        site.lacking |= missing
        return bool(missing)
    if not isinstance(error, TooSlow):
        return False
    if len(batch) > 1:
        site.width = len(batch) // 2
    else:  # This part is the one that is too much, and must not hold back the others.
        look.end(next(iter(batch)), error)
        site.width = MAX_ASKS
    return True
