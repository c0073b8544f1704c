"""The parts that GitHub is asked for, and how they are joined into one query. No I/O.

GitHub counts each time that it would fetch a list if every page were full, divides by 100 and
rounds. That count is a part's weight, and a query of up to MAX_WEIGHT costs the least: one point.
"""

import itertools
import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from crook.actors.support.json_objects import Json

MAX_WEIGHT = 149
PAGE = 100
TYPES = {"id": "ID!", "ids": "[ID!]!", "number": "Int!"}  # Any other variable is a String!.
# What an older Enterprise Server may lack, by the name of the field. Each stands in <> below.
OPTIONAL = {
    "autoMergeRequest": "autoMergeRequest { enabledAt }",
    "isInMergeQueue": "isInMergeQueue",
    "mergeStateStatus": "mergeStateStatus",
    "reviewDecision": "reviewDecision",
    "viewerDefaultMergeMethod": "viewerDefaultMergeMethod",
    "workflowRun": "workflowRun { <event> workflow { name } }",
    "event": "event",
}

_LISTED = """
  id number url state isDraft createdAt baseRefName headRefOid
  repository { nameWithOwner } headRepository { id }"""
_OF_BRANCH = f"""
  id nameWithOwner
  pullRequests(headRefName: $branch, first: 30, orderBy: {{field: CREATED_AT, direction: DESC}}) {{
    nodes {{ {_LISTED} }}
  }}"""
_CHECKS = """
  commits(last: 1) { nodes { commit { oid statusCheckRollup { state contexts(first: 100 %s) {
    pageInfo { hasNextPage endCursor }
    nodes {
      ... on CheckRun {
        databaseId name status conclusion startedAt checkSuite { id <workflowRun> }
      }
      ... on StatusContext { context state }
    }
  } } } } }"""
_THREADS = """
  reviewThreads(last: 100 %s) {
    pageInfo { hasPreviousPage startCursor } nodes { id isResolved }
  }"""
_PULL = f"""
  {_LISTED} updatedAt author {{ login }}
  repository {{ viewerPermission isArchived <viewerDefaultMergeMethod> }}
  mergeable <mergeStateStatus> <reviewDecision> <autoMergeRequest> <isInMergeQueue>
  reviews(last: 1) {{ totalCount nodes {{ id submittedAt }} }}
  latestOpinionatedReviews(last: 100) {{
    nodes {{ id state submittedAt author {{ login }} commit {{ oid }} }}
  }}
  {_CHECKS % ""} {_THREADS % ""}"""


class Part(NamedTuple):
    """One field at the top of a query."""

    text: str
    variables: Mapping[str, object]
    weight: int


def in_repo(repo: str, fields: str, weight: int, **variables: object) -> Part:
    owner, _, name = repo.partition("/")
    text = f"repository(owner: $owner, name: $name) {{ {fields} }}"
    return Part(text, {"owner": owner, "name": name, **variables}, weight)


def _in_pull(pull_id: str, fields: str, weight: int, **variables: object) -> Part:
    text = f"node(id: $id) {{ ... on PullRequest {{ {fields} }} }}"
    return Part(text, {"id": pull_id, **variables}, weight)


def pulls_from(repo: str, branch: str) -> Part:
    """A branch's pull requests in its repo and in that repo's parent.

    The ref's own list finds an open one that thirty newer ones of other forks would hide.
    """
    fields = f"""{_OF_BRANCH} parent {{ {_OF_BRANCH} }}
      ref(qualifiedName: $ref) {{
        associatedPullRequests(states: OPEN, first: 10) {{ nodes {{ {_LISTED} }} }}
      }}"""
    return in_repo(repo, fields, 3, branch=branch, ref=f"refs/heads/{branch}")


def pulls_into(repo: str, branch: str) -> Part:
    """A repo's pull requests from any branch of this name."""
    return in_repo(repo, _OF_BRANCH, 1, branch=branch)


def numbered(repo: str, number: int) -> Part:
    return in_repo(repo, f"pullRequest(number: $number) {{ {_LISTED} }}", 1, number=number)


def pull(pull_id: str) -> Part:
    return _in_pull(pull_id, _PULL, 5)


def more_checks(pull_id: str, cursor: str) -> Part:
    return _in_pull(pull_id, _CHECKS % ", after: $cursor", 2, cursor=cursor)


def older_threads(pull_id: str, cursor: str) -> Part:
    return _in_pull(pull_id, _THREADS % ", before: $cursor", 1, cursor=cursor)


def commits(pull_id: str) -> Part:
    return _in_pull(pull_id, "commits(last: 100) { nodes { commit { oid } } }", 1)


def last_words(thread_ids: Sequence[str]) -> Part:
    """The end of each thread. Nested in `pull`, it would cost a point for each pull request."""
    text = """nodes(ids: $ids) { ... on PullRequestReviewThread { id comments(last: 5) { nodes {
      state createdAt author { login } replyTo { id }
      pullRequestReview { submittedAt commit { oid } }
    } } } }"""
    return Part(text, {"ids": list(thread_ids)}, len(thread_ids))


def alias(index: int) -> str:
    return f"p{index}"


def join(parts: Sequence[Part], lacking: Collection[str]) -> tuple[str, Json]:
    """One query for these parts, each under its `alias`, and its variables."""
    fields, declared, variables = [], [], {}
    for index, part in enumerate(parts):
        prefix = f"{alias(index)}_"
        fields.append(f"{alias(index)}: {part.text.replace('$', f'${prefix}')}")
        for name, value in part.variables.items():
            declared.append(f"${prefix}{name}: {TYPES.get(name, 'String!')}")
            variables[prefix + name] = value
    text = f"query({', '.join(declared)}) {{ rateLimit {{ cost }} {' '.join(fields)} }}"
    for name, selection in OPTIONAL.items():
        text = text.replace(f"<{name}>", "" if name in lacking else selection)
    return " ".join(text.split()), variables


def is_in_one_check(path: Sequence[object]) -> bool:
    """Whether an error is one check's alone, as for each check run with a fine-grained token."""
    return ("contexts", "nodes") in itertools.pairwise(path)


def missing_fields(errors: Sequence[Json]) -> set[str]:
    """The optional fields that these errors say the host's schema has not."""
    said = " ".join(str(error.get("message")) for error in errors)
    return OPTIONAL.keys() & re.findall(r"Field '(\w+)' doesn't exist", said)
