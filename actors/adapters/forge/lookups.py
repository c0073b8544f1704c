"""The steps that find and describe one branch's pull request on GitHub. No I/O.

Each step yields the part that it needs and is sent the result, so that one query can serve a step
of every branch. Most looks at a branch take one step.
"""

import contextlib
from collections.abc import Generator, Hashable
from typing import Any, NamedTuple, TypeVar

from crook.actors.adapters.forge import queries, reports
from crook.actors.adapters.forge.checks import Checks, summarise
from crook.actors.adapters.forge.errors import ForgeError, NotFound
from crook.actors.adapters.forge.queries import Part
from crook.actors.adapters.forge.reports import nodes
from crook.actors.adapters.forge.seam import Ask, Found, Remark, Report
from crook.actors.support.json_objects import Json
from crook.bus.facts.git import Place

# With these, no lookup takes more steps than a look has points.
MORE_CHECK_PAGES = 3
MORE_THREAD_PAGES = 2
MAX_FINISHED = 3
MAX_REMEMBERED = 512

T = TypeVar("T")


class Result(NamedTuple):
    """What a part gave. With an error, some or all of it is null."""

    value: Any
    error: ForgeError | None


Steps = Generator[Part, Result, T]


class Lookups:
    """One host's lookups, and what they remember so as not to pay for it twice."""

    def __init__(self, host: str) -> None:
        self._host = host
        self._commits: dict[tuple[str, str], frozenset[str]] = {}  # By pull request and head.
        # By pull request: how its reviews stood, and each thread's last word at that time.
        self._last_words: dict[str, tuple[Hashable, dict[str, Remark | None]]] = {}

    def steps(self, ask: Ask) -> Steps[Found]:
        """Raises ForgeError, or what reports.py raises for an answer that makes no sense."""
        if ask.open_id:
            with contextlib.suppress(NotFound):
                node = yield from self._fetch(queries.pull(ask.open_id))
                if node["state"] == "OPEN":
                    return ((yield from self._describe(node)),)
        listed = yield from self._list(ask.place)
        if listed and listed[0]["state"] == "OPEN":
            node = yield from self._fetch(queries.pull(listed[0]["id"]))
            if node["state"] == "OPEN":
                return ((yield from self._describe(node)),)
            listed = [node]
        found = []
        for node in listed[:MAX_FINISHED]:
            found.append((yield from self._describe_finished(node)))  # noqa: PERF401
        return tuple(found)

    def _fetch(self, part: Part) -> Steps[Any]:
        value, error = yield part
        if error or value is None:
            raise error or NotFound(f"{self._host} no longer has that pull request.")
        return value

    def _list(self, place: Place) -> Steps[list[Json]]:
        """The pull requests whose head is this very branch, with the one to follow first."""
        if place.number:
            repo = yield from self._fetch(queries.numbered(place.repo, place.number))
            return [repo["pullRequest"]]
        source, error = yield queries.pulls_from(place.repo, place.branch)
        if source is None:
            raise error or NotFound(f"{self._host} does not have the repo {place.repo}.")
        repos = list(filter(None, (source, source["parent"])))
        names = {place.repo.lower(), *(repo["nameWithOwner"].lower() for repo in repos)}
        if (base := place.base_repo.lower()) not in names:
            other, other_error = yield queries.pulls_into(place.base_repo, place.branch)
            repos, error = [*repos, *filter(None, [other])], error or other_error
        lists = [repo["pullRequests"] for repo in repos]
        lists.append((source["ref"] or {}).get("associatedPullRequests"))
        # By id, which a rename keeps and which no other fork has.
        own = {
            node["id"]: node
            for one in lists
            for node in nodes(one)
            if (node["headRepository"] or {}).get("id") == source["id"]
        }

        def rank(node: Json) -> tuple[bool, bool, str, int]:
            is_open = node["state"] == "OPEN"
            is_in_base = node["repository"]["nameWithOwner"].lower() == base
            return is_open, is_open and is_in_base, node["createdAt"], node["number"]

        ranked = sorted(own.values(), key=rank, reverse=True)
        if error and not any(node["state"] == "OPEN" for node in ranked):
            raise error  # It may be in the repo that did not answer.
        return ranked

    def _describe_finished(self, node: Json) -> Steps[Report]:
        pull = reports.listed(self._host, node)
        if (commits := self._commits.get((pull.id, pull.head))) is None:
            found = yield from self._fetch(queries.commits(pull.id))
            commits = frozenset({pull.head, *(c["commit"]["oid"] for c in nodes(found["commits"]))})
        _remember(self._commits, (pull.id, pull.head), commits)
        return Report(pull=pull, commits=commits)

    def _describe(self, node: Json) -> Steps[Report]:
        checks = yield from self._read_checks(node)
        page = node["reviewThreads"]
        threads = nodes(page)
        for _ in range(MORE_THREAD_PAGES):
            if page["pageInfo"]["hasPreviousPage"]:
                part = queries.older_threads(node["id"], page["pageInfo"]["startCursor"])
                page = (yield from self._fetch(part))["reviewThreads"]
                threads = [*nodes(page), *threads]
        unresolved = [thread["id"] for thread in threads if not thread["isResolved"]]
        remarks = yield from self._read_last_words(node, unresolved[-queries.PAGE :])
        is_cut = page["pageInfo"]["hasPreviousPage"] or len(unresolved) > queries.PAGE
        return reports.open_report(self._host, node, checks, remarks, has_unread_threads=is_cut)

    def _read_checks(self, node: Json) -> Steps[Checks]:
        head, checks = node["headRefOid"], list[Json]()
        for pages_left in range(MORE_CHECK_PAGES, -1, -1):
            commit = next((one["commit"] for one in nodes(node["commits"])), None)
            if commit and commit["oid"] != head:  # A push has come between, and these are not its.
                return Checks("pending", is_running=True)
            if not (rollup := commit and commit["statusCheckRollup"]):
                break
            checks += nodes(rollup["contexts"])
            if reports.hides_some(rollup["contexts"]):
                return summarise(checks, whole=rollup["state"])
            page = rollup["contexts"]["pageInfo"]
            if not page["hasNextPage"]:
                break
            if rollup["state"] == "SUCCESS" or not pages_left:
                return summarise(checks, whole=rollup["state"])
            node = node | (
                yield from self._fetch(queries.more_checks(node["id"], page["endCursor"]))
            )
        return summarise(checks)

    def _read_last_words(self, node: Json, thread_ids: list[str]) -> Steps[list[Remark]]:
        """Every comment comes in a review, so none is new while the reviews are as they were."""
        stamp = node["updatedAt"], repr(node["reviews"])
        known_at, known = self._last_words.get(node["id"], (None, {}))
        words = {one: known[one] for one in thread_ids if known_at == stamp and one in known}
        if unread := [one for one in thread_ids if one not in words]:
            threads, error = yield queries.last_words(unread)
            if error and not isinstance(error, NotFound):  # A thread may just have been deleted.
                raise error
            words |= {one["id"]: reports.last_word(one, node) for one in threads if one}
        _remember(self._last_words, node["id"], (stamp, words))
        return list(filter(None, map(words.get, thread_ids)))


def _remember(memory: dict[Any, T], key: Hashable, value: T) -> None:
    """Store a value as the newest, and forget the oldest if there are too many."""
    memory.pop(key, None)
    memory[key] = value
    if len(memory) > MAX_REMEMBERED:
        del memory[next(iter(memory))]
