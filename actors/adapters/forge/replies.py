"""Reads what `gh api --include` printed, and says in a sentence why it is no answer. No I/O."""

import email.utils
import re
import time
from collections.abc import Mapping

import attrs

from crook.actors.adapters.forge.errors import ForgeError, NotFound, TooSlow, Unreachable
from crook.actors.adapters.programs import Output
from crook.actors.support.json_objects import Json, decoded
from crook.actors.support.quota import HOUR
from crook.actors.support.text import one_line

NEEDS_LOGIN = 4  # gh's exit status.
MAX_QUOTED = 160
_HEAD = re.compile(rb"HTTP/[\d.]+ (\d{3})[^\n]*\n((?:[^\r\n]+\r?\n)*)\r?\n")
_OFFLINE = re.compile(
    r"error connecting|dial |no such host|connection (?:re|lost)|unreachable|timeout|\bEOF\b"
)


@attrs.frozen(kw_only=True)
class Reply:
    """An HTTP reply, or the end of one."""

    status: int
    headers: Mapping[str, str]  # By their names in lower case.
    body: bytes
    is_cut: bool  # The body's start is missing.

    def number(self, header: str) -> int | None:
        value = self.headers.get(header, "")
        return int(value) if re.fullmatch("[0-9]{1,12}", value) else None

    @property
    def resets_in(self) -> float | None:
        """Seconds until the quota is whole again, by the forge's clock: ours may be wrong."""
        if (reset := self.number("x-ratelimit-reset")) is None:
            return None
        date = email.utils.parsedate_tz(self.headers.get("date", ""))
        now = email.utils.mktime_tz(date) if date else time.time()
        return min(max(reset - now, 0.0), HOUR) + 1

    @property
    def asked_wait(self) -> float | None:
        """How long the forge asks to be left alone, if it says."""
        if (seconds := self.number("retry-after")) is not None:
            return min(max(seconds, 1), 24 * HOUR)
        return self.resets_in if self.number("x-ratelimit-remaining") == 0 else None


def parse_reply(host: str, output: Output) -> Reply:
    """Raises ForgeError if gh got no reply, or only a part of one."""
    if not (head := _HEAD.match(output.start)):
        raise _no_reply(host, output)
    fields = (line.partition(":") for line in head[2].decode("latin-1").splitlines())
    size = output.size - head.end()
    return Reply(
        status=int(head[1]),
        headers={name.lower(): value.strip() for name, _, value in fields},
        body=output.end[max(len(output.end) - size, 0) :],
        is_cut=size > len(output.end),
    )


def gh_failed(output: Output) -> ForgeError:
    first_line = output.stderr.strip().partition("\n")[0]
    return ForgeError(f"gh failed: {_quoted(first_line) or f'status {output.status}'}.")


def _no_reply(host: str, output: Output) -> ForgeError:
    if output.status == NEEDS_LOGIN:
        return ForgeError(f"gh has no login for {host}: run `gh auth login`.")
    if "x509" in output.stderr:
        return ForgeError(f"gh does not trust the certificate of {host}.")
    if _OFFLINE.search(output.stderr):
        return Unreachable(f"{host} cannot be reached: this machine may be offline.")
    return gh_failed(output)


def errors_in(document: Json) -> list[Json]:
    """The errors of a GraphQL reply."""
    errors = document.get("errors")
    return [one for one in errors if isinstance(one, dict)] if isinstance(errors, list) else []


def is_limit(reply: Reply, document: Json) -> bool:
    """Whether the forge refused because of a rate limit, as GraphQL does with status 200."""
    if reply.status in (403, 429):
        said = str(document.get("message")).lower()
        return reply.status == 429 or reply.asked_wait is not None or "rate limit" in said
    return any(str(error.get("type")).startswith("RATE_LIMIT") for error in errors_in(document))


def refusal(host: str, reply: Reply) -> ForgeError:
    """The error for a reply whose status is not a success."""
    message = _quoted((decoded(reply.body) or {}).get("message", ""))
    if reply.status == 401:
        return ForgeError(f"{host} does not accept gh's login: run `gh auth login`.")
    if "x-github-sso" in reply.headers or "SAML" in message:
        return _needs_sso(host)
    if reply.status in (404, 410):
        return NotFound(f"{host} does not have that, or gh's login cannot see it.")
    if reply.status in (502, 504):
        return TooSlow(f"{host} did not answer in time (HTTP {reply.status}).")
    kind = Unreachable if reply.status >= 500 else ForgeError
    return kind(f"{host} answered HTTP {reply.status}{f': {message}' if message else ''}.")


def graphql_failure(host: str, error: Json) -> ForgeError:
    """The error for one entry in a GraphQL reply's `errors`."""
    message = _quoted(error.get("message", "an error"))
    if "SAML" in message:
        return _needs_sso(host)
    if error.get("type") == "NOT_FOUND":
        name = re.search(r"Repository with the name '(.+)'", message)
        what = f"the repo {name[1]}" if name else "that"
        return NotFound(f"{host} does not have {what}, or gh's login cannot see it.")
    if "timeout" in message or error.get("type") == "RESOURCE_LIMITS_EXCEEDED":
        return TooSlow(f"{host} did not answer in time.")
    return ForgeError(f"{host} answered: {message}.")


def _needs_sso(host: str) -> ForgeError:
    return ForgeError(f"an organisation on {host} wants single sign-on: run `gh auth refresh`.")


def _quoted(said: object) -> str:
    """Someone else's words, fit to end a sentence."""
    printable = "".join(c if c.isprintable() else " " for c in str(said)[: 4 * MAX_QUOTED])
    return one_line(printable, MAX_QUOTED).rstrip(".")
