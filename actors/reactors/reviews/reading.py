"""Parses a review away from the event loop.

Python's JSON parser holds the interpreter's lock until it is done, so a thread would not keep a
large body from stalling every chip. Such a body goes to a child process, which runs this module
and hands back a review that is within its bounds.
"""

import json
import os
import subprocess
import sys

import msgspec
import trio

from crook.actors.reactors.reviews.parsing import parse_submission
from crook.actors.reactors.reviews.review import Selection, Submission
from crook.actors.support.errors import Busy, Invalid
from crook.actors.support.shapes import evolve

LARGEST_REVIEW_IN_THREAD = 128 * 1024
LARGEST_DRAFT_IN_THREAD = 8 * 1024  # A page may post them without pause, full of slow, bad items.
DEADLINE = 60.0
MAX_WAITING = 32
REFUSED = 3  # The child's exit status when it prints why, and not a review.
DRAFT = "--draft"

# Drafts queue apart, so that a previewed page cannot keep a person's review waiting.
_turns = {is_draft: trio.lowlevel.RunVar[trio.Lock]("parsing") for is_draft in (False, True)}


async def read_submission(body: bytes, *, is_draft: bool = False) -> Submission:
    """As `parse_submission`, one at a time and off the loop. Raises Invalid or Busy."""
    _turns[is_draft].set(turn := _turns[is_draft].get(trio.Lock()))
    if turn.statistics().tasks_waiting < MAX_WAITING:
        with trio.move_on_after(DEADLINE):
            async with turn:
                return await _parse(body, is_draft=is_draft)
    raise Busy("crook is busy reading other reviews. Try again.")


async def _parse(body: bytes, *, is_draft: bool) -> Submission:
    if len(body) <= (LARGEST_DRAFT_IN_THREAD if is_draft else LARGEST_REVIEW_IN_THREAD):
        return await trio.to_thread.run_sync(lambda: parse_submission(body, is_draft=is_draft))
    command = [sys.executable, "-P", "-m", __name__, *([DRAFT] if is_draft else [])]
    try:
        child = await trio.run_process(command, stdin=body, capture_stdout=True, check=False)
        if child.returncode == REFUSED:
            raise Invalid(child.stdout.decode().strip())
        child.check_returncode()
    except (OSError, subprocess.CalledProcessError):
        raise Busy("crook could not read this review just now. Try again.") from None
    return await trio.to_thread.run_sync(_from_lines, child.stdout)


def _as_lines(submission: Submission) -> str:
    """A line for each selection, after one for the rest, so that each is quick to parse."""
    parts = [evolve(submission, selections=[]), *submission.selections]
    return "\n".join(json.dumps(msgspec.to_builtins(part)) for part in parts)


def _from_lines(printed: bytes) -> Submission:
    rest, *lines = printed.splitlines()
    selections = [msgspec.convert(json.loads(line), Selection) for line in lines]
    return evolve(msgspec.convert(json.loads(rest), Submission), selections=selections)


if __name__ == "__main__":
    os.nice(10)
    try:
        _parsed = parse_submission(sys.stdin.buffer.read(), is_draft=DRAFT in sys.argv)
    except Invalid as _refusal:
        print(_refusal)
        sys.exit(REFUSED)
    print(_as_lines(_parsed))
