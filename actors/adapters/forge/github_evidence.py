"""Reads a pull request's failed checks and its reviews from GitHub.

Each raises ForgeError, or what reports.py raises for an answer that makes no sense.
"""

import contextlib
import re
from collections.abc import Awaitable, Callable, Iterable

import trio

from crook.actors.adapters.forge import checks
from crook.actors.adapters.forge.errors import ForgeError, NotFound
from crook.actors.adapters.forge.evidence import Comment, Discussion, FailedCheck
from crook.actors.adapters.forge.gh import Gh
from crook.actors.adapters.forge.job_logs import telling_end
from crook.actors.adapters.forge.queries import PAGE, Part, in_repo
from crook.actors.adapters.forge.reports import hides_some, login, nodes
from crook.actors.support.json_objects import Json
from crook.bus.facts.pulls import Pull

MAX_PAGES = 3
MAX_LOGS = 5
LOG_BYTES = 1024 * 1024  # Room for all that runs after the step that failed.
LOGS_DEADLINE = 20.0
MAX_REPLIES = 10
CODE_LINES = 4
HIDDEN = "gh's login may not read them, as a fine-grained token may not."

_CHECKS = """... on Commit { statusCheckRollup { contexts(first: 100 %s) {
  pageInfo { hasNextPage endCursor }
  nodes {
    ... on CheckRun {
      id databaseId name status conclusion startedAt detailsUrl title summary
      checkSuite { app { slug } <workflowRun> }
    }
    ... on StatusContext { context state description targetUrl }
  }
} } }"""
_STEPS = "... on CheckRun { steps(first: 100) { nodes { conclusion completedAt } } }"
_COMMENT = "id state url body author { login }"
_DISCUSSIONS = f"""nodes(ids: $ids) {{
  ... on PullRequestReview {{ url body author {{ login }} }}
  ... on PullRequestReviewThread {{
    path line originalLine isOutdated isResolved
    start: comments(first: 1) {{ nodes {{ {_COMMENT} diffHunk }} }}
    comments(last: {MAX_REPLIES}) {{ totalCount nodes {{ {_COMMENT} }} }}
  }}
}}"""

Read = Callable[[Part], Awaitable[object]]


async def read_failed_checks(read: Read, gh: Gh, pull: Pull) -> list[FailedCheck]:
    """Those that the pull request's fact names, and that have not been run again since."""
    found, has_hidden = await _checks_of(read, pull.repo, pull.head)
    failed = [
        check
        for check in found
        if checks.state_of(check) in checks.FAILING
        or (checks.state_of(check) == checks.CANCELLED and check["name"] in pull.failed_checks)
    ]
    if not failed:
        unread = FailedCheck(name="Check runs", url=f"{pull.url}/checks", why_no_log=HIDDEN)
        return [unread] if has_hidden else []
    on_base, _ = await _checks_of(read, pull.repo, f"refs/heads/{pull.base}")
    failing_there = {_key(one) for one in on_base if checks.state_of(one) in checks.FAILING}
    jobs = list(filter(_is_job, failed))
    deadline, described = trio.current_time() + LOGS_DEADLINE, []
    for check in failed:
        log, why_not = "", ""
        if check not in jobs:
            why_not = "Its log is not on GitHub."
        elif check not in jobs[:MAX_LOGS]:
            why_not = f"Only the first {MAX_LOGS} logs are read."
        else:
            log, why_not = await _log_of(read, gh, pull, check, deadline)
        said = (check.get(field) for field in ("title", "summary", "description"))
        described.append(
            FailedCheck(
                name=checks.name_of(check),
                url=_link(check.get("detailsUrl") or check.get("targetUrl")),
                fails_on_base=_key(check) in failing_there,
                output=log or "\n".join(filter(None, said)),
                why_no_log=why_not,
            )
        )
    return described


async def _checks_of(read: Read, repo: str, revision: str) -> tuple[list[Json], bool]:
    """A commit's checks, and whether it has more that this login may not see."""
    found: list[Json] = []
    has_hidden = False
    after: dict[str, str] = {}
    for _ in range(MAX_PAGES):
        fields = _CHECKS % (", after: $cursor" if after else "")
        wanted = f"object(expression: $revision) {{ {fields} }}"
        match await read(in_repo(repo, wanted, 1, revision=revision, **after)):
            case {"object": {"statusCheckRollup": {"contexts": dict(page)}}}:
                found += nodes(page)
                has_hidden |= hides_some(page)
                if page["pageInfo"]["hasNextPage"]:
                    after = {"cursor": page["pageInfo"]["endCursor"]}
                    continue
        break
    return checks.latest(found), has_hidden


def _is_job(check: Json) -> bool:
    """Whether it is one of GitHub Actions, whose log can be asked for."""
    app = (check.get("checkSuite") or {}).get("app") or {}
    return app.get("slug") == "github-actions" and bool(check["databaseId"])


def _key(check: Json) -> tuple[str, object]:
    """What a check has in common with the same one on another branch, which another event ran."""
    run = (check.get("checkSuite") or {}).get("workflowRun") or {}
    return checks.name_of(check), (run.get("workflow") or {}).get("name")


async def _log_of(read: Read, gh: Gh, pull: Pull, check: Json, deadline: float) -> tuple[str, str]:
    """The telling end of a job's log, or else why there is none."""
    with trio.move_on_at(deadline):
        try:
            path = f"repos/{pull.repo}/actions/jobs/{int(check['databaseId'])}/logs"
            end = await gh.get_end(pull.host, path, LOG_BYTES)
        except NotFound:
            return "", "GitHub has no log for it, or no longer."
        except ForgeError as error:
            return "", f"Its log cannot be read: {error}"
        failed_at = await _when_it_failed(read, check)
        whole_lines = end.body.partition(b"\n")[2] if end.is_cut else end.body
        log = whole_lines.decode(errors="replace")
        return await trio.to_thread.run_sync(telling_end, log, failed_at), ""
    return "", "Its log took too long to read."


async def _when_it_failed(read: Read, check: Json) -> str:
    """When a job's first failed step ended. Empty if none did, or GitHub does not say."""
    with contextlib.suppress(ForgeError):
        match await read(Part(f"node(id: $id) {{ {_STEPS} }}", {"id": check["id"]}, 1)):
            case {"steps": dict(steps)}:
                failed = (step for step in nodes(steps) if step["conclusion"] == "FAILURE")
                return next((step["completedAt"] or "" for step in failed), "")
    return ""


async def read_discussions(read: Read, pull: Pull) -> list[Discussion]:
    """The reviews and the threads that the pull request's fact counts, less any gone since."""
    ids = [*pull.review_ids, *pull.open_thread_ids][:PAGE]
    found = await read(Part(_DISCUSSIONS, {"ids": ids}, 2 * len(ids))) if ids else []
    present = (node for node in (found if isinstance(found, list) else ()) if node)
    return [
        _thread(node) if "path" in node else _review(node)
        for node in present
        if not node.get("isResolved") and ("path" not in node or nodes(node["start"]))
    ]


def _review(node: Json) -> Discussion:
    return Discussion(url=_link(node["url"]), comments=_comments([node]))


def _thread(node: Json) -> Discussion:
    first, latest = nodes(node["start"])[0], nodes(node["comments"])
    replies = [comment for comment in latest if comment["id"] != first["id"]]
    return Discussion(
        url=_link(first["url"]),
        comments=_comments([first, *replies]),
        left_out=node["comments"]["totalCount"] - len(replies) - 1,
        path=node["path"],
        line=node["line"] or node["originalLine"] or 0,
        code="\n".join(first["diffHunk"].splitlines()[1:][-CODE_LINES:]),
        is_outdated=node["isOutdated"],
    )


def _comments(found: Iterable[Json]) -> tuple[Comment, ...]:
    """A pending one is the user's own draft, which nobody else has seen."""
    return tuple(
        Comment(login(one), one["body"] or "") for one in found if one.get("state") != "PENDING"
    )


def _link(url: object) -> str:
    """Any app may set a check's link, so only a web address counts as one."""
    return url if isinstance(url, str) and re.match("https?://", url) else ""
