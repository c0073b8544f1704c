"""The four sources that depend on the repo. Each gives its chip, or why there is none."""

import os
import shlex

from crook.actors.projectors.suggestions.chips import Action, Chip, Kind
from crook.actors.projectors.suggestions.observation import Observation
from crook.actors.support.text import counted
from crook.bus.facts.git import Repo, Unreadable

NO_AGENT = "no agent runs in this pane."


def _repo(seen: Observation) -> Repo | str:
    if isinstance(seen.git, Repo):
        return seen.git
    if isinstance(seen.git, Unreadable):
        return seen.git.reason
    if seen.place_is_loading:
        return "this pane's directory has not been read yet."
    if seen.directory is None:
        return "this pane's directory is gone or cannot be read."
    return "this pane is not in a git repo."


def _stop(repo: Repo) -> str:
    if repo.operation:
        return f"{repo.operation} in progress"
    return f"{counted(repo.unmerged, 'file')} in conflict" if repo.unmerged else ""


def _agent_repo(seen: Observation) -> Repo | str:
    """A repo in which an agent is free to work."""
    repo = _repo(seen) if seen.pane.agent else NO_AGENT
    if isinstance(repo, Repo) and _stop(repo):
        return f"resolve this first: {_stop(repo)}."
    if isinstance(repo, Repo) and repo.changed is None:
        return "the work tree has not been read yet."
    return repo


def git_conflict(seen: Observation) -> list[Chip] | str:
    repo = _repo(seen)
    if isinstance(repo, str):
        return repo
    if not _stop(repo):
        return "no merge, rebase, cherry-pick or revert has stopped, and no file is in conflict."
    return [Chip(Kind.GIT_CONFLICT, "Resolve", _stop(repo), Action.OPEN_DIFF)]


def git_dirty(seen: Observation) -> list[Chip] | str:
    repo = _agent_repo(seen)
    if isinstance(repo, str):
        return repo
    if not repo.changed:
        return "the work tree is clean."
    detail = f"{counted(repo.changed, 'file')} changed"
    return [Chip(Kind.GIT_DIRTY, "Review changes", detail, Action.OPEN_DIFF)]


def create_pr(seen: Observation) -> list[Chip] | str:
    repo = _agent_repo(seen)
    if isinstance(repo, str):
        return repo
    if not repo.branch:
        return "HEAD is not on a branch."
    if not repo.remote:
        return "the repo has no remote."
    if repo.branch == repo.default_branch:
        return f"{repo.branch} is the default branch."
    if not repo.changed and not repo.ahead:
        return f"{repo.branch} has no commits or changes to offer."
    if not repo.changed and repo.already_merged:
        return f"the work on {repo.branch} is already in {repo.default_branch}."
    if seen.pane.agent and seen.pane.agent.status == "blocked":
        return "the agent is waiting for an answer, and a prompt would be taken as one."
    parts = [
        f"{repo.branch} → {repo.default_branch or 'default'}",
        f"{counted(repo.ahead, 'commit')} ahead" if repo.ahead else "",
        "uncommitted changes" if repo.changed else "",
        "" if repo.upstream else "not pushed yet",
    ]
    detail = " · ".join(filter(None, parts))
    return [Chip(Kind.CREATE_PR, "Create PR", detail, Action.PROMPT_AGENT, {"prompt": _ask(repo)})]


def _ask(repo: Repo) -> str:
    """One line, because an agent without bracketed paste submits at a newline."""
    branch, remote = shlex.quote(repo.branch), shlex.quote(repo.remote)
    # Quoting protects a name from the shell, but not from being read as an option or as "force".
    refspec = shlex.quote(f"refs/heads/{repo.branch}") if repo.branch[0] in "-+" else branch
    push = f"git push -u {'-- ' if repo.remote[0] == '-' else ''}{remote} {refspec}"
    base = f" --base {shlex.quote(repo.default_branch)}" if repo.default_branch else ""
    sentences = [
        f"Open a pull request for the branch {branch}.",
        "First commit all pending work with a Conventional Commits message."
        if repo.changed
        else "",
        f"Push with `{push}`.",
        f"Then run `gh pr create{base}` with a title and a body that say what changed and why.",
        "Stay on this branch: do not switch, rebase or force-push.",
        "Answer with the PR's URL. If a PR already exists for this branch, just give its URL.",
    ]
    return "".join(c if c.isprintable() else " " for c in " ".join(filter(None, sentences)))


def shell_idle(seen: Observation) -> list[Chip] | str:
    if seen.pane.agent:
        return "this pane already has one."
    if seen.pane.launching:
        return "one is starting in this pane."
    if seen.shell is None:
        return "crook cannot see this pane's shell."
    if not seen.shell.at_prompt:
        return "the shell is running a command."
    repo = _repo(seen)
    if isinstance(repo, str):
        return repo
    detail = f"idle shell in {os.path.basename(repo.root) or repo.root}"
    return [Chip(Kind.SHELL_IDLE, "Start an agent", detail, Action.START_AGENT)]
