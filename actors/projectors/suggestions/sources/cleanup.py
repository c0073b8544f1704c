"""The source that offers to remove a work tree whose work is merged."""

from crook.actors.projectors.suggestions.inputs import DIRECTORY, PULL, REPO
from crook.actors.projectors.suggestions.observation import Input, Loading, Observation
from crook.actors.projectors.suggestions.rules import source
from crook.actors.projectors.suggestions.sources.conditions import pane_repo
from crook.bus import Status
from crook.bus.facts.cleanups import CleanupFact, Merged, Unfinished, why_never_finished
from crook.bus.facts.git import Repo
from crook.bus.facts.rows import Action, Chip
from crook.bus.table import Lookup


def _cleanup(
    seen: Observation, cleanups: Lookup[str, CleanupFact]
) -> CleanupFact | Loading[CleanupFact | None] | None:
    repo, directory = seen[REPO], seen[DIRECTORY]
    if directory is None or not isinstance(repo, Repo) or why_never_finished(repo):
        return None
    if cleanups.status_of(directory) is Status.UNAVAILABLE:
        return Unfinished("crook's clean-up observer is restarting.")
    fact = cleanups.get(directory)
    if isinstance(fact, Merged):
        is_current = (fact.branch, fact.head) == (repo.branch, repo.head)
        return fact if is_current and fact.obstacle is not None else Loading(None)
    return fact or Loading(None)


# None until it is known, and for a tree that is never finished.
CLEANUP = Input[CleanupFact | None](
    name="cleanup", table=lambda bus: bus.cleanups, read=_cleanup, needs=[DIRECTORY, REPO]
)


# The verdict rests on the pull request, which is followed only for the sources that name it.
@source(
    "clean_up", rank=11, refusal="Nothing to clean up", inputs=[CLEANUP, PULL], is_next_step=True
)
def clean_up(seen: Observation) -> list[Chip] | str:
    repo = pane_repo(seen)
    if isinstance(repo, str):
        return repo
    if reason := why_never_finished(repo):
        return reason
    if (fact := seen[CLEANUP]) is None:
        return "this work tree has not been checked yet."
    if isinstance(fact, Unfinished):
        return fact.reason
    if fact.obstacle:
        return f"{fact.branch} is merged, but {fact.obstacle}"
    merged = f"in #{fact.pull}" if fact.pull else f"into {fact.into}"
    detail = f"{fact.branch} was merged {merged}"
    return [Chip("Clean up", detail, Action.CLEAN_UP, {"root": repo.root})]
