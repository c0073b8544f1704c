"""Turns GitHub's description of a pull request into a Report. No I/O.

An answer of another shape raises LookupError, TypeError, AttributeError or ValueError.
"""

import re
from collections.abc import Iterable
from typing import Literal

import attrs

from crook.actors.adapters.forge.checks import Checks
from crook.actors.adapters.forge.seam import Remark, Report, Work
from crook.actors.support.json_objects import Json
from crook.bus.facts.pulls import Pull

STATES: dict[str, Literal["open", "merged", "closed"]] = {
    "OPEN": "open",
    "MERGED": "merged",
    "CLOSED": "closed",
}
METHODS = {"MERGE": "merge", "SQUASH": "squash", "REBASE": "rebase"}
MAY_MERGE = ("ADMIN", "MAINTAIN", "WRITE", None)  # An app's token is told no permission.
_COMMIT = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")


def nodes(connection: Json | None) -> list[Json]:
    """A list's entries, less those that this login may not see."""
    return [node for node in (connection or {}).get("nodes") or () if node]


def hides_some(connection: Json) -> bool:
    """Whether a list has entries that this login may not see."""
    return None in (connection.get("nodes") or ())


def listed(host: str, node: Json) -> Pull:
    """What any list says of a pull request. Its head goes to git, and its URL into a link."""
    if not (_COMMIT.fullmatch(node["headRefOid"]) and re.match("https?://", node["url"])):
        raise ValueError("not a pull request")
    return Pull(
        host=host,
        repo=node["repository"]["nameWithOwner"],
        number=int(node["number"]),
        id=node["id"],
        url=node["url"],
        state=STATES[node["state"]],
        is_draft=node["isDraft"],
        base=node["baseRefName"],
        head=node["headRefOid"],
    )


def open_report(
    host: str, node: Json, checks: Checks, threads: Iterable[Remark], *, has_unread_threads: bool
) -> Report:
    merge = _merge(node, checks)
    pull = attrs.evolve(
        listed(host, node),
        checks=checks.state,
        failed_checks=checks.failed,
        awaits_approval=node.get("reviewDecision") in ("REVIEW_REQUIRED", "CHANGES_REQUESTED"),
        merge="unknown" if merge == "ready" and has_unread_threads else merge,
        merge_method=METHODS.get(node["repository"].get("viewerDefaultMergeMethod"), ""),
    )
    work = set[Work]()
    if checks.is_running or node.get("isInMergeQueue"):
        work.add("running")
    if "UNKNOWN" in (node["mergeable"], node.get("mergeStateStatus")):
        work.add("computing")
    reviews = nodes(node["latestOpinionatedReviews"])
    return Report(
        pull=pull,
        change_requests=tuple(
            Remark(review["id"], login(review), _commit(review), review["submittedAt"] or "")
            for review in reviews
            if review["state"] == "CHANGES_REQUESTED"
        ),
        threads=tuple(threads),
        work=frozenset(work),
    )


def _merge(
    node: Json, checks: Checks
) -> Literal["ready", "conflicts", "behind", "blocked", "queued", "unknown"]:
    status, repo = node.get("mergeStateStatus"), node["repository"]
    if node["mergeable"] == "CONFLICTING" or status == "DIRTY":
        return "conflicts"
    if node.get("isInMergeQueue"):
        return "queued"
    if status == "BEHIND":  # Auto-merge waits for someone to update the branch.
        return "behind"
    if node.get("autoMergeRequest"):
        return "queued"
    if node["isDraft"] or repo["isArchived"] or repo["viewerPermission"] not in MAY_MERGE:
        return "blocked"
    if node["mergeable"] != "MERGEABLE" or status in (None, "UNKNOWN"):
        return "unknown"
    # UNSTABLE is for a check that is not required, which may be one that has been run again.
    is_clean = status in ("CLEAN", "HAS_HOOKS") and checks.state in ("passed", "none")
    is_ready = is_clean or (status == "UNSTABLE" and checks.state == "passed")
    return "ready" if is_ready else "blocked"


def last_word(thread: Json, pull: Json) -> Remark | None:
    """The comment that a thread waits on. None once the pull request's author has replied.

    A thread that the author began does count: the agent opens pull requests under the user's
    login, so that is how the user reviews them.
    """
    comments = [comment for comment in nodes(thread["comments"]) if comment["state"] != "PENDING"]
    if not comments:
        return None
    last = comments[-1]
    if last["replyTo"] and last["author"] and login(last) == login(pull):
        return None
    review = last["pullRequestReview"] or {}
    at = review.get("submittedAt") or last["createdAt"]  # The latter is when it was drafted.
    return Remark(thread["id"], login(last), _commit(review), at)


def login(node: Json) -> str:
    return str((node["author"] or {}).get("login", "ghost"))  # GitHub's word for a deleted account.


def _commit(review: Json) -> str:
    return str((review.get("commit") or {}).get("oid", ""))
