"""Where a pane works, in the words by which a person checks whom they are sending to."""

from crook.actors.support.shapes import shape
from crook.bus import Bus
from crook.bus.facts.git import Repo
from crook.bus.facts.herdr import Pane


@shape
class Workplace:
    """Where a pane, or its agent, works. What is not known, or is not in git, is empty.

    During a rebase, `branch` is the one that is being rebased.
    """

    directory: str
    root: str = ""
    repo: str = ""
    branch: str = ""


def place_of(bus: Bus, pane: Pane) -> Workplace:
    """The pane's place as the bus has it."""
    directory = bus.directory_of(pane) or ""
    if not isinstance(repo := bus.repos.get(directory), Repo):
        return Workplace(directory=directory)
    branch = repo.branch or repo.paused_branch
    return Workplace(directory=directory, root=repo.root, repo=repo.name, branch=branch)
