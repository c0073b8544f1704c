"""Checks of the running daemon, from what it says of itself."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from crook.actors.support.text import counted
from crook.ops.checks.finding import BROKEN, NOTE, OK, RAISE_WATCHES, Finding
from crook.ops.client import call_daemon, running_daemon
from crook.ops.daemon.following import why_not_following
from crook.ops.daemon.settings import Settings


def check_daemon(status: dict[str, Any], settings: Settings) -> Iterator[Finding]:
    """Check the daemon's health, going by /admin/status. Raises UserError."""
    yield Finding(OK, f"crook {status['version']} answers at {running_daemon().url}.")
    yield from crashes(status)
    if not why_not_following(settings):
        yield from _unknown_pulls(call_daemon("/admin/facts")["facts"])
    if status["counts"].get("unwatched_trees", 0) > status["counts"].get("rewatched_trees", 0):
        yield Finding(NOTE, "Some repos are too large to watch, so they lag.", RAISE_WATCHES)


def crashes(status: dict[str, Any]) -> Iterator[Finding]:
    """Report what has crashed, going by /admin/status.

    A crash loop counts as broken between its crashes too.
    """
    fix = "Its log says more."
    for name, actor in status["actors"].items():
        if actor.get("crash_loop"):  # A daemon that was started before an upgrade may not say.
            again = f"{name} keeps crashing ({counted(actor['restarts'], 'restart')})"
            yield Finding(BROKEN, f"{again}: {actor['last_error']}", fix)
        elif actor["restarts"] or not actor["running"]:
            level = NOTE if actor["running"] else BROKEN
            yield Finding(level, f"{name} has crashed: {actor['last_error']}", fix)
    if status["counts"].get("stuck_inputs"):
        yield Finding(NOTE, "Some chips waited over 30 s for a fact, and went on without it.", fix)
    if count := status["counts"].get("caught_crashes"):
        yield Finding(NOTE, f"A rule or a repo's read has crashed {counted(count, 'time')}.", fix)


def _unknown_pulls(facts: list[dict[str, Any]]) -> Iterator[Finding]:
    """Report the daemon's own reasons: a service may lack this shell's PATH, token or keyring."""
    pulls = (fact["value"] or {} for fact in facts if fact["table"] == "pulls")
    for reason, count in Counter(pull["reason"] for pull in pulls if "reason" in pull).items():
        branches = "1 branch" if count == 1 else f"{count} branches"
        yield Finding(NOTE, f"The pull request of {branches} is unknown: {reason}")
