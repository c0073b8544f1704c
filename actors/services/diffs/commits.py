"""The commits of a branch, and the one that a client names."""

import re

import attrs

from crook.actors.adapters.git.reader import Reading
from crook.actors.adapters.git.runner import Git, failure
from crook.actors.services.diffs.patches import text_of
from crook.actors.support.errors import Invalid
from crook.actors.support.shapes import OMITTED, Omittable, omit_empty, shape
from crook.actors.support.text import shortened

MAX_COMMITS = 200
RECENT_COMMITS = 20
MAX_LOG = 2 * 1024 * 1024
MAX_LINE = 500
MAX_BODY = 8000
FIELDS = ("%H", "%P", "%at", "%aN", "%s", "%b")
# To check a signature, git would run the program that the repo's config names.
LOG = ("log", "--no-show-signature", "--encoding=UTF-8", "-z", f"--format={'%x00'.join(FIELDS)}")
_ID = re.compile(r"[0-9a-f]{4,64}")


class NoCommit(Exception):
    """The id is not that of a commit here. The text is one sentence for the user."""


@shape
class Commit:
    """A commit. `time` is when it was authored, in Unix seconds."""

    id: str
    subject: str
    body: str
    author: str
    time: int


@shape
class CommitList:
    """Commits, newest first. With `recent`, the branch has none of its own: these are the latest.

    `omitted` counts the branch's older commits that there was no room to list.
    """

    commits: list[Commit]
    omitted: Omittable[int] = OMITTED
    recent: Omittable[bool] = OMITTED


@attrs.frozen
class Logged:
    """A commit and its first parent, which is empty if it has none."""

    commit: Commit
    parent: str


def parse_log(listing: bytes) -> list[Logged]:
    """Parse what LOG prints. If that was cut inside a message, the rest of it counts as empty."""
    fields = text_of(listing).split("\0")
    logged = []
    for start in range(0, len(fields) - FIELDS.index("%s"), len(FIELDS)):
        entry = [*fields[start : start + len(FIELDS)], ""]
        commit_id, parents, time, author, subject, body = entry[: len(FIELDS)]
        commit = Commit(
            id=commit_id,
            subject=shortened(subject, MAX_LINE),
            body=shortened(body.rstrip(), MAX_BODY),
            author=shortened(author, MAX_LINE),
            time=int(time) if time.isdecimal() and len(time) < 16 else 0,
        )
        logged.append(Logged(commit, parents.partition(" ")[0]))
    return logged


async def resolve(git: Git, given: str) -> str:
    """The full id of the commit whose id starts so. Raises Invalid or NoCommit."""
    if not _ID.fullmatch(start := given.lower()):
        raise Invalid("A commit is named by its id, in 4 to 64 hex digits.")
    found = await git.line("rev-parse", "--quiet", "--verify", f"{start}^{{commit}}")
    if not found.startswith(start):  # git also takes a tag's id, and a branch named "beef".
        raise NoCommit("This repo has no such commit.")
    return found


async def read_commit(git: Git, given: str) -> Logged:
    """The commit whose id starts so. Raises Invalid or NoCommit."""
    if logged := await _log(git, 1, await resolve(git, given)):
        return logged[0]
    raise NoCommit("This commit is too large to read.")


async def list_commits(reading: Reading) -> CommitList:
    """The branch's commits that its base lacks, or else the latest few.

    While a branch is rebased or bisected, HEAD has only some of its commits. So they are listed
    from the branch itself, which stays where it was until the end.
    """
    git, tip, base = reading.repo.git, reading.branch.head, reading.branch.base
    if paused := reading.paused.branch:
        tip = await git.line("rev-parse", "-q", "--verify", f"refs/heads/{paused}") or tip
    if not tip:
        return CommitList(commits=[])
    if base and (own := await _log(git, MAX_COMMITS, f"{base}..{tip}")):
        count = int(await git.read("rev-list", "--count", f"{base}..{tip}", "--"))
        commits = [logged.commit for logged in own]
        return CommitList(commits=commits, omitted=omit_empty(count - len(own)))
    latest = await _log(git, RECENT_COMMITS, tip)
    return CommitList(commits=[logged.commit for logged in latest], recent=True)


async def _log(git: Git, count: int, revisions: str) -> list[Logged]:
    output = await git.attempt(*LOG, f"--max-count={count}", revisions, "--", limit=MAX_LOG)
    if output.status:
        raise failure(output)
    return parse_log(output.stdout)
