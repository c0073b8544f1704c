"""Parses a review away from the event loop.

Python's JSON parser holds the interpreter's lock until it is done, so a thread would not keep a
large body from stalling every chip. Such a body goes to a child process, which runs this module
and hands back a review that is within its bounds.
"""

import json
import subprocess
import sys

import msgspec
import trio

from crook.actors.reactors.reviews.parsing import parse_submission
from crook.actors.reactors.reviews.review import Selection, Submission
from crook.actors.support.errors import Busy, Invalid
from crook.actors.support.shapes import evolve

MOST_PARSED_HERE = 128 * 1024
CHILD_DEADLINE = 60.0
MAX_CHILDREN = 2
REFUSED = 3  # The child's exit status when it prints why, and not a review.
DRAFT = "--draft"

_children = trio.lowlevel.RunVar[trio.CapacityLimiter]("review parsers")


async def read_submission(body: bytes, *, is_draft: bool = False) -> Submission:
    """As `parse_submission`, without holding up the loop. Raises Invalid or Busy."""
    if len(body) <= MOST_PARSED_HERE:
        return await trio.to_thread.run_sync(lambda: parse_submission(body, is_draft=is_draft))
    printed = await _parse_in_child(body, [DRAFT] if is_draft else [])
    return await trio.to_thread.run_sync(_from_lines, printed)


def _as_lines(submission: Submission) -> str:
    """A line for each selection, after one for the rest, so that each is quick to parse."""
    parts = [evolve(submission, selections=[]), *submission.selections]
    return "\n".join(json.dumps(msgspec.to_builtins(part)) for part in parts)


def _from_lines(printed: bytes) -> Submission:
    rest, *lines = printed.splitlines()
    selections = [msgspec.convert(json.loads(line), Selection) for line in lines]
    return evolve(msgspec.convert(json.loads(rest), Submission), selections=selections)


async def _parse_in_child(body: bytes, options: list[str]) -> bytes:
    _children.set(limiter := _children.get(trio.CapacityLimiter(MAX_CHILDREN)))
    command = [sys.executable, "-P", "-m", __name__, *options]
    try:
        with trio.fail_after(CHILD_DEADLINE):
            async with limiter:
                child = await trio.run_process(
                    command, stdin=body, capture_stdout=True, check=False
                )
        if child.returncode == REFUSED:
            raise Invalid(child.stdout.decode().strip())
        child.check_returncode()
    except (OSError, subprocess.CalledProcessError, trio.TooSlowError):
        raise Busy("This review is too large to read just now. Try again.") from None
    return child.stdout


if __name__ == "__main__":
    try:
        _parsed = parse_submission(sys.stdin.buffer.read(), is_draft=DRAFT in sys.argv)
    except Invalid as _refusal:
        print(_refusal)
        sys.exit(REFUSED)
    print(_as_lines(_parsed))
