"""What a commit's check runs and statuses come to, as `gh pr checks` counts them. No I/O."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from crook.actors.support.json_objects import Json

PASSING = ("SUCCESS", "NEUTRAL", "SKIPPED")
FAILING = ("FAILURE", "ERROR", "TIMED_OUT", "ACTION_REQUIRED", "STARTUP_FAILURE")
CANCELLED = "CANCELLED"


class Checks(NamedTuple):
    state: Literal["none", "pending", "passed", "failed"]
    failed: tuple[str, ...] = ()  # Their names.
    is_running: bool = False  # Some may still run after another has failed.


def name_of(check: Json) -> str:
    return str(check.get("name") or check.get("context"))


def state_of(check: Json) -> str:
    """A status's state, or a check run's conclusion, or else how far that run has come."""
    if "context" in check:
        return str(check["state"])
    return str(check["conclusion"] if check["status"] == "COMPLETED" else check["status"])


def latest(checks: Iterable[Json]) -> list[Json]:
    """Each check once: a run is replaced by a later one of its name, workflow and event."""

    def identity(check: Json) -> tuple[object, ...]:
        run = (check.get("checkSuite") or {}).get("workflowRun") or {}
        workflow = (run.get("workflow") or {}).get("name")
        return check.get("context"), check.get("name"), workflow, run.get("event")

    def age(check: Json) -> tuple[bool, str, int]:
        started = check.get("startedAt") or ""
        is_queued = not started and check.get("status") != "COMPLETED"
        return is_queued, started, check.get("databaseId") or 0

    return list({identity(check): check for check in sorted(checks, key=age)}.values())


def summarise(checks: Iterable[Json], *, whole: str | None = None) -> Checks:
    """`whole` is GitHub's own state for all of the checks, where these are only some of them."""
    states = [(name_of(check), state_of(check)) for check in latest(checks)]
    is_running = any(state not in (*PASSING, *FAILING, CANCELLED) for _, state in states)
    is_running |= whole not in (None, *PASSING, *FAILING)
    failed = {name for name, state in states if state in FAILING}
    # One failure cancels the rest of its matrix, and those are not worth naming.
    if not failed and not is_running:
        failed = {name for name, state in states if state == CANCELLED}
    if failed or whole in FAILING:
        return Checks("failed", tuple(sorted(failed)), is_running)
    if is_running:
        return Checks("pending", is_running=True)
    return Checks("passed" if states or whole else "none")
