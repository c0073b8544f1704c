"""How a pull request stands, in the words that chips, alerts and the timeline share."""

from crook.actors.support.text import counted, one_line
from crook.bus.facts.pulls import Pull

SHORT_COMMIT = 7
MAX_NAME = 40


def _first_of(names: tuple[str, ...]) -> str:
    more = f" and {len(names) - 1} more" if len(names) > 1 else ""
    return f"{one_line(names[0], MAX_NAME)}{more}"


def failures(pull: Pull) -> str:
    return f"{_first_of(pull.failed_checks) if pull.failed_checks else 'checks'} failed"


def feedback(pull: Pull) -> str:
    reviewers = pull.changes_requested_by
    parts = [
        f"{_first_of(reviewers)} asked for changes" if reviewers else "",
        counted(pull.open_threads, "open thread") if pull.open_threads else "",
    ]
    return " · ".join(filter(None, parts))


def readiness(pull: Pull) -> str:
    """Names the commit that a merge would take."""
    checks = "checks passed" if pull.checks == "passed" else "no checks"
    return f"{checks} on {pull.head[:SHORT_COMMIT]}"


def waits_for(pull: Pull) -> str:
    """What most keeps an open pull request from being merged."""
    obstacles = [
        (pull.checks == "failed", failures(pull)),
        (pull.has_feedback, feedback(pull)),
        (pull.merge == "conflicts", f"conflicts with {pull.base}"),
        (pull.lacks_commits, "new commits to push"),
        (pull.checks == "pending", "checks are running"),
        (pull.is_draft, "still a draft"),
        (pull.merge == "behind", f"behind {pull.base}"),
        (pull.awaits_approval, "waiting for approval"),
        (pull.merge == "queued", "set to merge by itself"),
        (pull.merge == "blocked", f"held by the rules of {pull.base}"),
        (pull.merge == "unknown", "waiting for GitHub's merge check"),
    ]
    return next((words for holds, words in obstacles if holds), "ready to merge")
