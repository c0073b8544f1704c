"""Parses a review away from the event loop.

Python's JSON parser holds the interpreter's lock until it is done, so a thread would not keep a
large body from stalling every chip. Such a body goes to a child process, which runs this module
and hands back a review that is within its bounds.
"""

import json
import os
import subprocess
import sys
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import msgspec
import trio

from crook.actors.reactors.reviews.draft import DraftChange, DraftUpdate
from crook.actors.reactors.reviews.draft_parsing import (
    parse_exact_update,
    parse_update,
)
from crook.actors.reactors.reviews.parsing import parse_submission
from crook.actors.reactors.reviews.review import Selection, Submission
from crook.actors.support.errors import Busy, Invalid
from crook.actors.support.shapes import evolve

T = TypeVar("T")

LARGEST_IN_THREAD = 128 * 1024
LARGEST_MENDED_DRAFT = 8 * 1024  # A page may post them without pause, full of slow, bad items.
DEADLINE = 60.0
MAX_WAITING = 32
REFUSED = 3  # The child's exit status when it prints why, and not a review.
REVIEW, DRAFT = "review", "draft"

# Drafts queue apart, so that a previewed page cannot keep a person's review waiting.
_turns = {kind: trio.lowlevel.RunVar[trio.Lock]("parsing") for kind in (REVIEW, DRAFT)}


async def read_submission(body: bytes) -> Submission:
    """As `parse_submission`, one at a time and off the loop. Raises Invalid or Busy."""
    return await _in_turn(REVIEW, lambda: _submission(body))


async def read_update(body: bytes) -> DraftUpdate:
    """As `parse_update`, one at a time and off the loop. Raises Invalid or Busy."""
    return await _in_turn(DRAFT, lambda: _update(body))


async def _in_turn(kind: str, parse: Callable[[], Awaitable[T]]) -> T:
    _turns[kind].set(turn := _turns[kind].get(trio.Lock()))
    if turn.statistics().tasks_waiting < MAX_WAITING:
        with trio.move_on_after(DEADLINE):
            async with turn:
                return await parse()
    raise Busy("crook is busy reading other reviews. Try again.")


async def _submission(body: bytes) -> Submission:
    if len(body) <= LARGEST_IN_THREAD:
        return await trio.to_thread.run_sync(parse_submission, body)
    rest, selections = await _in_child(REVIEW, body, Submission, Selection)
    return evolve(rest, selections=selections)


async def _update(body: bytes) -> DraftUpdate:
    if len(body) <= LARGEST_IN_THREAD and (
        exact := await trio.to_thread.run_sync(parse_exact_update, body)
    ):
        return exact
    if len(body) <= LARGEST_MENDED_DRAFT:
        return await trio.to_thread.run_sync(parse_update, body)
    rest, changes = await _in_child(DRAFT, body, DraftUpdate, DraftChange)
    return evolve(rest, changes=changes)


async def _in_child(kind: str, body: bytes, whole: type[T], part: type) -> tuple[T, list[Any]]:
    """The child prints a line for each part, after one for the rest, so each is quick to parse."""
    command = [sys.executable, "-P", "-m", __name__, kind]
    try:
        child = await trio.run_process(command, stdin=body, capture_stdout=True, check=False)
        if child.returncode == REFUSED:
            raise Invalid(child.stdout.decode().strip())
        child.check_returncode()
    except (OSError, subprocess.CalledProcessError):
        raise Busy("crook could not read this review just now. Try again.") from None

    def from_lines() -> tuple[T, list[Any]]:
        rest, *lines = child.stdout.splitlines()
        parts: list[Any] = [msgspec.convert(json.loads(line), part) for line in lines]
        return msgspec.convert(json.loads(rest), whole), parts

    return await trio.to_thread.run_sync(from_lines)


def _parse_to_lines(kind: str, body: bytes) -> list[object]:
    if kind == DRAFT:
        update = parse_update(body)
        return [evolve(update, changes=[]), *update.changes]
    submission = parse_submission(body)
    return [evolve(submission, selections=[]), *submission.selections]


if __name__ == "__main__":
    os.nice(10)
    try:
        _lines = _parse_to_lines(sys.argv[1], sys.stdin.buffer.read())
    except Invalid as _refusal:
        print(_refusal)
        sys.exit(REFUSED)
    for _line in _lines:
        print(json.dumps(msgspec.to_builtins(_line)))
