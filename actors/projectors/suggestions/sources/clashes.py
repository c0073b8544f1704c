"""The sources that warn of a conflict before anyone merges, and their inputs."""

from crook.actors.projectors.suggestions.inputs import AGENT, PULL, REPO
from crook.actors.projectors.suggestions.observation import Input, Loading, Observation
from crook.actors.projectors.suggestions.rules import source
from crook.actors.projectors.suggestions.sources import clash_wording as wording
from crook.actors.projectors.suggestions.sources.conditions import agent_repo, prompt_chip
from crook.bus import Status
from crook.bus.facts.agents import Agent
from crook.bus.facts.clashes import NOT_YET, BaseMerge, Overlaps, is_merged
from crook.bus.facts.git import Repo
from crook.bus.facts.pulls import Pull
from crook.bus.facts.rows import Action, Chip
from crook.bus.table import Lookup

RESTARTING = "crook's observer of conflicts is restarting."
FORGE_DETAILS = {"conflicts": "has conflicts", "behind": "must be up to date"}


def _followed_repo(seen: Observation) -> Repo | None:
    repo = seen[REPO]
    return repo if isinstance(repo, Repo) and isinstance(seen[AGENT], Agent) else None


def _base_merge(
    seen: Observation, merges: Lookup[str, BaseMerge]
) -> BaseMerge | Loading[BaseMerge | None] | None:
    if (repo := _followed_repo(seen)) is None:
        return None
    if merges.status_of(repo.root) is Status.UNAVAILABLE:
        return BaseMerge(branch=repo.branch, unknown=RESTARTING)
    merge = merges.get(repo.root)
    return merge if merge and merge.branch == repo.branch else Loading(None)


# None until it is known, and where there is no agent or no repo.
BASE_MERGE = Input[BaseMerge | None](
    name="base_merge", table=lambda bus: bus.base_merges, read=_base_merge, needs=[AGENT, REPO]
)


def _overlaps(seen: Observation, overlaps: Lookup[str, Overlaps]) -> Overlaps | Loading[Overlaps]:
    if (repo := _followed_repo(seen)) is None:
        return Overlaps()
    if overlaps.status_of(repo.root) is Status.UNAVAILABLE:
        return Overlaps(unknown=RESTARTING)
    return overlaps.get(repo.root) or Loading(Overlaps(unknown=NOT_YET))


OVERLAPS = Input[Overlaps](
    name="overlaps", table=lambda bus: bus.overlaps, read=_overlaps, needs=[AGENT, REPO]
)


@source(
    "base_conflict",
    rank=26,
    refusal="No update from the base",
    inputs=[AGENT, REPO, PULL, BASE_MERGE],
    is_next_step=True,
)
def base_conflict(seen: Observation) -> list[Chip] | str:
    repo, merge, found = agent_repo(seen), seen[BASE_MERGE], seen[PULL]
    if isinstance(repo, str):
        return repo
    pull = found if isinstance(found, Pull) else None
    if not repo.branch:
        return "HEAD is not on a branch."
    if repo.is_trunk:
        return f"{repo.branch} is, or may be, a default branch."
    if is_merged(repo, pull):
        return f"the work on {repo.branch} is already merged."
    pull = pull if pull and pull.state == "open" else None
    if merge and not merge.base:
        return merge.unknown or f"{repo.branch} has no base to be compared with."
    if merge is None or (pull and pull.base != merge.base):
        return NOT_YET
    if not (detail := _why_update(merge, pull)):
        return _why_not_update(repo, merge, pull)
    prompt = wording.update_prompt(repo, merge, pull)
    note = {"note": wording.base_note(merge)} if merge.files else {}
    label = f"Update from {merge.base}"
    return prompt_chip(seen, repo, label=label, detail=detail, prompt=prompt, **note)


def _is_updated_elsewhere(pull: Pull | None) -> bool:
    """Whether the pull request has newer commits than the branch here, and those merge."""
    return bool(pull and pull.local == "behind" and pull.merge not in ("conflicts", "unknown"))


def _why_update(merge: BaseMerge, pull: Pull | None) -> str:
    """The chip's detail. Empty if there is no need.

    The forge knows the newest base, but its word is only about what has been pushed.
    """
    if merge.files and not _is_updated_elsewhere(pull):
        return f"conflicts in {wording.files_detail(merge.files)}"
    if pull and not pull.lacks_commits and pull.merge in FORGE_DETAILS:
        return f"PR #{pull.number} {FORGE_DETAILS[pull.merge]}"
    return ""


def _why_not_update(repo: Repo, merge: BaseMerge, pull: Pull | None) -> str:
    if pull and merge.files:
        return f"PR #{pull.number} has newer commits than this copy, and those do not conflict."
    if merge.unknown:
        return f"crook cannot tell if it conflicts with {merge.base}: {merge.unknown}"
    fetched = " as last fetched" if merge.remote else ""
    return f"{repo.branch} does not conflict with {merge.base}{fetched}."


@source("tree_overlap", rank=22, refusal="No clash to show", inputs=[AGENT, REPO, PULL, OVERLAPS])
def tree_overlap(seen: Observation) -> list[Chip] | str:
    repo, overlaps, pull = agent_repo(seen), seen[OVERLAPS], seen[PULL]
    if isinstance(repo, str):
        return repo
    if not repo.changed and is_merged(repo, pull if isinstance(pull, Pull) else None):
        return f"the work on {repo.branch} is already merged."
    if not (clashes := overlaps.clashes):
        if overlaps.unknown:
            return overlaps.unknown
        if overlaps.others:
            return "this work tree's work would merge with that of each other agent."
        return "no other work tree of this repo has an agent."
    more = f" +{len(clashes) - 1}" if len(clashes) > 1 else ""
    label = f"Clashes with {wording.tree_name(clashes[0])}{more}"
    detail = wording.files_detail(sorted({path for clash in clashes for path in clash.files}))
    return [Chip(label, detail, Action.SHOW_NOTE, {"note": wording.overlap_note(clashes)})]
