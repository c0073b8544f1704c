"""Runs `gh api` so that it can only read, and obeys the host's limits.

`gh api` is the one command whose flags and output are alike from release 2.23 to the newest.
"""

import json
import math
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import attrs
import trio

from crook.actors.adapters.forge import replies
from crook.actors.adapters.forge.errors import (
    ForgeError,
    Limited,
    TooSlow,
    UnknownHost,
    Unreachable,
    needing_program,
)
from crook.actors.adapters.forge.replies import Reply
from crook.actors.adapters.git.forge import read_logins
from crook.actors.adapters.programs import Output, find_program, run_program
from crook.actors.support.backoff import backoff
from crook.actors.support.json_objects import Json, decoded
from crook.actors.support.quota import HOUR, Quota
from crook.actors.support.text import counted
from crook.actors.support.threads import DiskTimeout, in_thread

DEADLINE = 30.0  # GitHub itself gives up on a query after 10 s. A log may take longer.
MAX_WAIT = 60.0  # For a turn.
MAX_ANSWER = 8 * 1024 * 1024
FIRST_LIMIT_WAIT = 60.0  # For a limit that does not say how long it lasts.
PUBLIC_HOST = "github.com"

BACKGROUND = {
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "GH_TELEMETRY": "0",
    "NO_COLOR": "1",
}
UNSET = ("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG", "GH_REPO")
# Older Enterprise Servers have mergeStateStatus only as a preview.
ACCEPT = "Accept: application/vnd.github.merge-info-preview+json"
RAW_TEXT = "--allow-escape-sequences"  # Newer releases need it, and older ones refuse it.
_QUERY = re.compile(r"\s*(?:query\b|\{)(?!.*\b(?:mutation|subscription)\b)", re.DOTALL)
_PATH = re.compile(
    r"(?!graphql)\w[\w%-]*(?:/(?!\.\.?(?:[/?]|$))[\w.%-]+)*(?:\?[\w.%=&-]*)?", re.ASCII
)

Api = Literal["graphql", "rest"]  # Each has a quota of its own.


class Answer(NamedTuple):
    """What a query gave. A part that failed is null in `data`, and has an entry in `errors`."""

    data: Json
    errors: Sequence[Json]


class Rejected(ForgeError):
    """The host would not run the query, as when its schema lacks a field."""

    def __init__(self, reason: str, errors: Sequence[Json]) -> None:
        super().__init__(reason)
        self.errors = errors


class End(NamedTuple):
    """The last bytes of a body, as they were sent."""

    body: bytes
    is_cut: bool


@attrs.define
class _Host:
    """Whose turn it is at a host, and until when it wants no request."""

    turn: trio.Lock = attrs.Factory(trio.Lock)
    closed_until: dict[Api, float] = attrs.Factory(dict)
    waits: Iterator[float] | None = None  # While one limit follows another.


class Gh:
    """Starts every gh process, one at a time for each host. Each method raises ForgeError."""

    def __init__(self, quotas: defaultdict[str, Quota] | None = None) -> None:
        self.quotas = defaultdict(Quota) if quotas is None else quotas  # By host.
        self._hosts = defaultdict[str, _Host](_Host)

    async def query(self, host: str, query: str, variables: Mapping[str, object] = {}) -> Answer:
        """Run a GraphQL query. Values belong in `variables`, never in its text.

        It is counted as one point, unless it asks for `rateLimit { cost }`.
        """
        if not _QUERY.match(query):
            raise ValueError("crook only reads: this is not a query.")
        body = json.dumps({"query": query, "variables": dict(variables)}).encode()
        arguments = ["--method", "POST", "--header", ACCEPT, "--input", "-", "graphql"]
        reply, output = await self._request(host, "graphql", arguments, MAX_ANSWER, body)
        if reply.is_cut:
            raise TooSlow(f"{host} gave too long an answer.")
        if (document := decoded(reply.body)) is None:
            unreadable = ForgeError(f"{host} gave an answer that crook cannot read.")
            raise replies.gh_failed(output) if output.status else unreadable
        errors = replies.errors_in(document)
        if not isinstance(data := document.get("data"), dict):
            error = replies.graphql_failure(host, errors[0] if errors else {})
            raise error if isinstance(error, TooSlow) else Rejected(str(error), errors)
        return Answer(data, errors)

    async def get_end(self, host: str, path: str, keep: int) -> End:
        """GET a REST path, follow its redirects, and keep the last `keep` bytes of the body.

        They may hold escape codes, and may begin in the middle of a character.
        """
        if not _PATH.fullmatch(path):
            raise ValueError(f"{path!r} is not a path in the REST API.")
        # An error's text must fit too.
        arguments, room = ["--method", "GET", path], max(keep, 4096)
        reply, output = await self._request(host, "rest", arguments, room)
        if output.status and RAW_TEXT in output.stderr:
            reply, output = await self._request(host, "rest", [RAW_TEXT, *arguments], room)
        if output.status:  # The body broke off, so its end is not the real one.
            raise replies.gh_failed(output)
        return End(reply.body[-keep:], reply.is_cut or len(reply.body) > keep)

    async def knows(self, host: str) -> bool:
        """Whether gh may be pointed at this host.

        Any remote can name a host, and gh would send GH_ENTERPRISE_TOKEN to whichever it is given.
        """
        try:
            logins = await in_thread(read_logins, key="logins")
        except DiskTimeout as error:
            raise ForgeError(str(error)) from None
        return host == PUBLIC_HOST or logins.get(host) == "github"

    async def _request(
        self, host: str, api: Api, arguments: Sequence[str], keep: int, body: bytes = b""
    ) -> tuple[Reply, Output]:
        """Wait for a turn, send one request, and return its reply if the status is a success."""
        if not await self.knows(host):
            raise UnknownHost(
                f"gh has no login for {host}: if that is GitHub, run `gh auth login`."
            )
        with needing_program():
            program = await find_program("gh")
        command = [program, "api", "--include", f"--hostname={host}"]
        command += ["--header", "User-Agent: crook", *arguments]
        environment = {k: v for k, v in os.environ.items() if k not in UNSET} | BACKGROUND
        state = self._hosts[host]
        with trio.move_on_after(MAX_WAIT) as deadline:
            async with state.turn:
                if (wait := state.closed_until.get(api, -math.inf) - trio.current_time()) > 0:
                    raise _limited(host, wait)
                deadline.deadline = trio.current_time() + DEADLINE
                self.quotas[host].requests += 1
                with needing_program():
                    output = await run_program(command, environment, keep=keep, stdin=body)
                reply = replies.parse_reply(host, output)
                self._account(host, api, reply)
                if reply.status >= 300:
                    raise replies.refusal(host, reply)
                return reply, output
        raise Unreachable(f"{host} did not answer within {DEADLINE:g} s.")

    def _account(self, host: str, api: Api, reply: Reply) -> None:
        """Count a reply's cost, and note any limit that it tells of. Raises Limited."""
        state, now = self._hosts[host], trio.current_time()
        is_json = api == "graphql" or reply.status >= 300  # A log may look like anything.
        document = (decoded(reply.body) if is_json else None) or {}
        if api == "graphql":
            _count_points(self.quotas[host], reply, document, now)
        is_spent = reply.number("x-ratelimit-remaining") == 0
        if not replies.is_limit(reply, document):
            state.waits = None
            if is_spent:
                state.closed_until[api] = now + (reply.resets_in or FIRST_LIMIT_WAIT)
            return
        state.waits = state.waits or backoff(FIRST_LIMIT_WAIT, HOUR)
        wait = reply.asked_wait or next(state.waits)
        # A limit that leaves some of the quota is a secondary one, which both APIs share.
        closed: tuple[Api, ...] = (api,) if is_spent else ("graphql", "rest")
        for one in closed:
            state.closed_until[one] = max(state.closed_until.get(one, now), now + wait)
        raise _limited(host, wait)


def _count_points(quota: Quota, reply: Reply, document: Json, now: float) -> None:
    match document:
        case {"data": {"rateLimit": {"cost": int(cost)}}}:
            quota.spend(max(cost, 1), now)
        case _:
            quota.spend(1, now)
    remaining, limit = reply.number("x-ratelimit-remaining"), reply.number("x-ratelimit-limit")
    if remaining is not None and limit and (resets_in := reply.resets_in):
        quota.note_remaining(remaining, limit, now + resets_in)


def _limited(host: str, wait: float) -> Limited:
    minutes = counted(math.ceil(wait / 60), "minute")
    return Limited(f"{host} has limited this login's requests, for up to {minutes}.", wait)
