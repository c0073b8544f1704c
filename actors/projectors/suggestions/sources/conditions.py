"""What many rules ask first. Each gives what was asked for, or the sentence that says why not."""

from crook.actors.projectors.suggestions.inputs import AGENT, DIRECTORY, REPO, Unseen
from crook.actors.projectors.suggestions.observation import Observation
from crook.actors.support.text import counted
from crook.bus.facts.agents import Agent
from crook.bus.facts.git import Repo, Unreadable
from crook.bus.facts.rows import Action, Chip

NO_AGENT = "no agent runs in this pane."


def pane_repo(seen: Observation) -> Repo | str:
    """The pane's repo, or why there is none."""
    git = seen[REPO]
    if isinstance(git, Repo):
        return git
    if isinstance(git, Unreadable):
        return git.reason
    if seen.is_loading(REPO):
        return "this pane's directory has not been read yet."
    if seen[DIRECTORY] is None:
        return "this pane's directory is gone or cannot be read."
    return "this pane is not in a git repo."


def paused(repo: Repo) -> str:
    """What has stopped half-way, in words. Empty if nothing has."""
    if repo.operation:
        return f"{repo.operation} in progress"
    return f"{counted(repo.unmerged, 'file')} in conflict" if repo.unmerged else ""


def agent_repo(seen: Observation) -> Repo | str:
    """The repo, if the pane has an agent that is free to work in it. Otherwise why not."""
    if isinstance(agent := seen[AGENT], Unseen):
        return agent.reason
    repo = pane_repo(seen) if agent else NO_AGENT
    if isinstance(repo, Repo) and paused(repo):
        return f"resolve this first: {paused(repo)}."
    if isinstance(repo, Repo) and repo.changed is None:
        return "the work tree has not been read yet."
    return repo


def prompt_chip(
    seen: Observation, repo: Repo, *, label: str, detail: str, prompt: str, **params: str
) -> list[Chip] | str:
    """A chip that prompts the pane's agent about this branch, unless the agent is asking."""
    if isinstance(agent := seen[AGENT], Agent) and agent.status == "blocked":
        return "the agent is waiting for an answer, and a prompt would be taken as one."
    params = {"prompt": prompt, "root": repo.root, "branch": repo.branch, **params}
    return [Chip(label, detail, Action.PROMPT_AGENT, params)]
