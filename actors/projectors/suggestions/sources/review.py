"""The source that offers a branch's commits for review."""

from crook.actors.projectors.suggestions.inputs import AGENT, PULL, REPO
from crook.actors.projectors.suggestions.observation import Observation
from crook.actors.projectors.suggestions.rules import source
from crook.actors.projectors.suggestions.sources.conditions import agent_repo
from crook.actors.support.text import counted
from crook.bus.facts.git import Repo
from crook.bus.facts.pulls import Pull
from crook.bus.facts.rows import Action, Chip


@source("git_review", rank=19, refusal="No branch to review", inputs=[AGENT, REPO, PULL])
def git_review(seen: Observation) -> list[Chip] | str:
    repo, pull = agent_repo(seen), seen[PULL]
    if isinstance(repo, str):
        return repo
    if reason := _why_nothing_to_review(repo):
        return reason
    detail = f"{counted(repo.ahead, 'commit')} ahead of {repo.default_branch}"
    if isinstance(pull, Pull) and pull.state != "closed":
        if not pull.lacks_commits:
            return f"PR #{pull.number} has all of its commits."
        detail += f" · newer than #{pull.number}"
    return [Chip("Review branch", detail, Action.OPEN_BRANCH_DIFF)]


def _why_nothing_to_review(repo: Repo) -> str:
    """Going by git alone. Empty if there is something."""
    if not repo.branch:
        return "HEAD is not on a branch."
    if repo.is_trunk:
        return f"{repo.branch} is, or may be, a default branch."
    if repo.changed:
        return "the work tree has uncommitted changes, which come first."
    if not repo.default_branch:
        return f"{repo.branch} has no base to be compared with."
    if not repo.ahead or repo.is_new:
        return f"{repo.branch} has no commits that {repo.default_branch} lacks."
    if repo.already_merged:
        return f"the work on {repo.branch} is already in {repo.default_branch}."
    return ""
