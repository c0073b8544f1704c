"""The sources that depend on a pane's repo. Each gives its chip, or why there is none."""

import os

from crook.actors.projectors.suggestions.inputs import AGENT, PULL, REPO, SHELL, Unseen
from crook.actors.projectors.suggestions.observation import Observation
from crook.actors.projectors.suggestions.rules import source
from crook.actors.projectors.suggestions.sources import pull_prompts
from crook.actors.projectors.suggestions.sources.conditions import (
    agent_repo,
    pane_repo,
    paused,
    prompt_chip,
)
from crook.actors.support.text import counted
from crook.bus.facts.git import Repo
from crook.bus.facts.pulls import Pull
from crook.bus.facts.rows import Action, Chip

NO_BASE = "No default branch is known here: fetch it, then run `git remote set-head REMOTE --auto`."


@source("git_conflict", rank=30, refusal="Nothing to resolve", inputs=[REPO])
def git_conflict(seen: Observation) -> list[Chip] | str:
    repo = pane_repo(seen)
    if isinstance(repo, str):
        return repo
    if not paused(repo):
        return "git has no operation in progress, and no file is in conflict."
    return [Chip("Resolve", paused(repo), Action.OPEN_DIFF)]


@source("git_dirty", rank=20, refusal="Nothing to review", inputs=[AGENT, REPO])
def git_dirty(seen: Observation) -> list[Chip] | str:
    repo = agent_repo(seen)
    if isinstance(repo, str):
        return repo
    if not repo.changed:
        return "the work tree is clean."
    detail = f"{counted(repo.changed, 'file')} changed"
    return [Chip("Review changes", detail, Action.OPEN_DIFF)]


def _nothing_to_offer(repo: Repo) -> str:
    """Why git alone rules out a pull request. Empty if it does not."""
    if not repo.branch:
        return "HEAD is not on a branch."
    if repo.push_obstacle:
        return repo.push_obstacle
    if repo.branch == repo.default_branch:
        return f"{repo.branch} is the default branch."
    if repo.is_trunk:
        advice = "" if repo.default_branch else f" {NO_BASE}"
        return f"{repo.branch} is, or may be, a remote's default branch.{advice}"
    if not repo.changed and not repo.default_branch:
        return f"{repo.branch} has nothing to be compared with. {NO_BASE}"
    if not repo.changed and repo.is_new:
        return f"{repo.branch} has only the unpushed commits of {repo.default_branch}."
    if not repo.changed and not repo.ahead:
        return f"{repo.branch} has no commits or changes to offer."
    if not repo.changed and repo.already_merged:
        return f"the work on {repo.branch} is already in {repo.default_branch}."
    return ""


@source("create_pr", rank=18, refusal="No pull request", inputs=[PULL], is_next_step=True)
def create_pr(seen: Observation) -> list[Chip] | str:
    repo = agent_repo(seen)
    if isinstance(repo, str):
        return repo
    if objection := _nothing_to_offer(repo):
        return objection
    if seen.is_loading(PULL):
        return "GitHub is being asked whether there is one."
    pull = known if isinstance(known := seen[PULL], Pull) else None
    if pull and (pull.state == "open" or not (pull.lacks_commits or repo.changed)):
        return f"{repo.branch} already has PR #{pull.number}, which is {pull.state}."
    base = "" if repo.default_is_guess else repo.default_branch
    renamed = "" if repo.remote_branch in ("", repo.branch) else f" as {repo.remote_branch}"
    parts = [
        f"{repo.branch}{renamed} → {base or 'default'}",
        f"{counted(repo.ahead, 'commit')} ahead" if repo.ahead else "",
        "uncommitted changes" if repo.changed else "",
        "" if repo.is_pushed else "not pushed yet",
    ]
    detail = " · ".join(filter(None, parts))
    prompt = pull_prompts.create(repo, base, earlier=pull)
    return prompt_chip(seen, repo, label="Create PR", detail=detail, prompt=prompt)


@source(
    "shell_idle",
    rank=10,
    refusal="No agent to start",
    inputs=[AGENT, SHELL, REPO],
    yields_to=["run_again", "clean_up"],
)
def shell_idle(seen: Observation) -> list[Chip] | str:
    if agent := seen[AGENT]:
        return agent.reason if isinstance(agent, Unseen) else "this pane already has one."
    if seen.pane.listed:
        return "Herdr still lists the one that has gone, and would refuse another."
    if seen.pane.launching:
        return "one is starting in this pane."
    if (shell := seen[SHELL]) is None:
        return "crook cannot see this pane's shell."
    if not shell.at_prompt:
        return "the shell is running a command."
    repo = pane_repo(seen)
    if isinstance(repo, str):
        return repo
    detail = f"idle shell in {os.path.basename(repo.root) or repo.root}"
    return [Chip("Start an agent", detail, Action.START_AGENT)]
