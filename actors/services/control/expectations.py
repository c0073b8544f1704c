"""What a prompt takes for granted about its agent's work tree, checked just before it is typed."""

import attrs
import trio

from crook.actors.adapters.git.reader import GitReader
from crook.actors.adapters.git.runner import GitError
from crook.actors.services.control.prompting import NotReady
from crook.actors.services.freshness import Freshness
from crook.bus.facts.git import Repo
from crook.bus.facts.herdr import Pane

DEADLINE = 10.0  # The pane's turn is held meanwhile.


@attrs.frozen(kw_only=True)
class Expected:
    """The state that a prompt was written for. What is empty is not checked."""

    root: str = ""
    branch: str = ""
    in_conflict: bool = False

    def __bool__(self) -> bool:
        return bool(self.root or self.branch or self.in_conflict)

    def objection(self, repo: Repo | None) -> str:
        """Why the prompt is not for this work tree as it is now. Empty if it is."""
        if repo is None:
            return "The agent is no longer in a git repo."
        if self.root and repo.root != self.root:
            return f"The agent now works in {repo.root}, not in {self.root}."
        if self.in_conflict and not repo.unmerged:
            return "No file is in conflict any more."
        # A rebase detaches HEAD. It is still on its branch only for a prompt about its conflict.
        branch = repo.branch or (repo.paused_branch if self.in_conflict else "")
        if self.branch and branch != self.branch:
            return f"The work tree is now on {branch or 'no branch'}, not on {self.branch}."
        return ""


async def require(expected: Expected, pane: Pane, freshness: Freshness, git: GitReader) -> None:
    """Ask git itself, since the bus may lag behind it. Raises NotReady."""
    with trio.move_on_after(DEADLINE):
        try:
            directory = await freshness.directory_of(pane)
            location = await git.locate(directory) if directory else None
            repo = (await git.read(await git.open(location))).fact(None) if location else None
        except GitError as error:
            raise NotReady(f"crook cannot check the work tree: {error}") from None
        if objection := expected.objection(repo):
            raise NotReady(objection)
        return
    raise NotReady("crook cannot check the work tree: git is too slow.")
