"""The sources for a branch whose pull request is open. Each is a next step."""

from crook.actors.projectors.suggestions.inputs import PULL
from crook.actors.projectors.suggestions.observation import Observation
from crook.actors.projectors.suggestions.rules import source
from crook.actors.projectors.suggestions.sources import pull_prompts
from crook.actors.projectors.suggestions.sources.conditions import agent_repo, prompt_chip
from crook.actors.support.pull_wording import failures, feedback, readiness, waits_for
from crook.bus.facts.git import Repo
from crook.bus.facts.pulls import NoPull, Pull, UnknownPull
from crook.bus.facts.rows import Action, Chip


def _open_pull(seen: Observation) -> tuple[Repo, Pull] | str:
    """The agent's repo and its branch's open pull request, or why there is none."""
    repo = agent_repo(seen)
    if isinstance(repo, str):
        return repo
    match pull := seen[PULL]:
        case Pull(state="open"):
            return repo, pull
        case Pull():
            return f"PR #{pull.number} is {pull.state}."
        case NoPull():
            return f"{repo.branch} has no pull request."
        case UnknownPull():
            return f"the pull request is unknown. {pull.reason}"
    if seen.is_loading(PULL):
        return "GitHub has not been asked yet."
    if not repo.branch:
        return "HEAD is not on a branch."
    if repo.is_trunk:
        return f"{repo.branch} is a default branch."
    return "this branch is not pushed to GitHub, the one forge that crook follows."


@source("ci_failed", rank=28, refusal="No CI to fix", inputs=[PULL], is_next_step=True)
def ci_failed(seen: Observation) -> list[Chip] | str:
    if isinstance(found := _open_pull(seen), str):
        return found
    repo, pull = found
    if pull.checks != "failed":
        return f"no check has failed on PR #{pull.number}."
    if not pull.needs_fixing:
        return "checks failed, but newer commits wait to be pushed."
    prompt = pull_prompts.fix_ci(repo, pull)
    return prompt_chip(
        seen, repo, label="Fix CI", detail=failures(pull), prompt=prompt, **_about(pull)
    )


@source("pr_feedback", rank=27, refusal="No review to address", inputs=[PULL], is_next_step=True)
def pr_feedback(seen: Observation) -> list[Chip] | str:
    if isinstance(found := _open_pull(seen), str):
        return found
    repo, pull = found
    if not pull.has_feedback:
        return "nobody has asked for changes, or left a thread open, since the last push."
    prompt = pull_prompts.address_review(repo, pull)
    return prompt_chip(
        seen, repo, label="Address review", detail=feedback(pull), prompt=prompt, **_about(pull)
    )


@source("pr_update", rank=18, refusal="Nothing to push", inputs=[PULL], is_next_step=True)
def pr_update(seen: Observation) -> list[Chip] | str:
    if isinstance(found := _open_pull(seen), str):
        return found
    repo, pull = found
    lacks = ["new commits"] * pull.lacks_commits + ["uncommitted changes"] * bool(repo.changed)
    if not lacks:
        return f"PR #{pull.number} has all of this branch's work."
    if repo.push_obstacle:
        return repo.push_obstacle
    detail = f"#{pull.number} lacks {' and '.join(lacks)}"
    prompt = pull_prompts.update(repo, pull)
    return prompt_chip(seen, repo, label="Update PR", detail=detail, prompt=prompt, **_about(pull))


@source("pr_ready", rank=17, refusal="Nothing to merge", inputs=[PULL], is_next_step=True)
def pr_ready(seen: Observation) -> list[Chip] | str:
    if isinstance(found := _open_pull(seen), str):
        return found
    repo, pull = found
    if not pull.is_ready:
        return f"PR #{pull.number} is not ready: {waits_for(pull)}."
    label, prompt = f"Merge #{pull.number}", pull_prompts.merge(pull)
    return prompt_chip(
        seen, repo, label=label, detail=readiness(pull), prompt=prompt, **_about(pull)
    )


@source("pr_open", rank=14, refusal="No pull request to open", inputs=[PULL], is_next_step=True)
def pr_open(seen: Observation) -> list[Chip] | str:
    if isinstance(found := _open_pull(seen), str):
        return found
    _, pull = found
    return [Chip(f"PR #{pull.number}", waits_for(pull), Action.OPEN_URL, {"url": pull.url})]


def _about(pull: Pull) -> dict[str, str]:
    """The params by which a client links to the pull request, and sees that it has moved on."""
    return {"pull_url": pull.url, "head": pull.head, "feedback_at": pull.feedback_at}
