"""The step that has Herdr make the work tree and its branch. Done again, it makes no second one."""

import os

import attrs
import trio

from crook.actors.adapters.git.location import Location, git_dir_at
from crook.actors.adapters.git.refs import HEADS
from crook.actors.adapters.git.runner import Git, GitRunner
from crook.actors.adapters.herdr.client import HerdrClient, HerdrDown, Refused
from crook.actors.adapters.herdr.worktrees import list_trees
from crook.actors.services.tasks.task import NothingMade, StepFailed, Task
from crook.actors.support.json_objects import Json
from crook.actors.support.threads import in_thread

DEADLINE = 1800.0  # A checkout runs the repo's hooks and filters, which may download.
OPEN_DEADLINE = 20.0
ASK_AGAIN = 1.0  # No event says that a checkout has failed.
MAX_MESSAGE = 600
MAY_FINISH = "Herdr may still finish the work tree, and trying again would then use it."


@attrs.frozen
class TaskTree:
    """A task's work tree. Its methods raise StepFailed, HerdrError, GitError or DiskTimeout."""

    _client: HerdrClient
    _runner: GitRunner
    _repo: Location
    _task: Task

    async def make(self) -> Json:
        """Make it, or take what an earlier try made. Returns Herdr's reply."""
        task = self._task
        existed = await self._exists()
        if not existed and await self._branch_commit() not in ("", task.base_commit):
            raise NothingMade(f"Someone has made a branch {task.branch} meanwhile.")
        # From a commit, not a branch, so that git sets no upstream for `git push` to follow.
        params = self._params() | {"branch": task.branch, "base": task.base_commit}
        with trio.move_on_after(DEADLINE):
            while True:
                try:  # Also if it exists: only this tells whether it is still being checked out.
                    return await self._client.call("worktree.create", params, within=DEADLINE)
                except HerdrDown as error:
                    raise StepFailed(f"{error} {MAY_FINISH}") from None
                except Refused as error:
                    if error.code == "worktree_operation_in_progress":
                        existed = True
                    elif existed and await self._exists():
                        return await self.open()
                    else:
                        raise await self._failure(_gist(error)) from None
                await trio.sleep(ASK_AGAIN)
        raise StepFailed(f"The checkout has taken {DEADLINE / 60:g} minutes. {MAY_FINISH}")

    async def open(self) -> Json:
        """Give the tree a workspace if it has none. Returns Herdr's reply."""
        folder = self._task.folder
        git_dir = await in_thread(lambda: git_dir_at(folder), key=folder)
        if git_dir is None:
            raise StepFailed(f"The work tree {folder} is gone.")
        if not await in_thread(lambda: os.path.exists(f"{git_dir}/index"), key=folder):
            raise StepFailed(
                f"The checkout in {folder} is unfinished. If git has stopped, remove it with "
                "`git worktree remove --force --force`, and try again."
            )
        return await self._client.call("worktree.open", self._params(), within=OPEN_DEADLINE)

    def _params(self) -> Json:
        return {"cwd": self._repo.root, "path": self._task.folder, "focus": False}

    async def _exists(self) -> bool:
        trees = (await list_trees(self._client, self._repo.root)).trees
        own = self._task.folder, self._task.branch
        return any((tree.path, tree.branch) == own and not tree.is_missing for tree in trees)

    async def _branch_commit(self) -> str:
        git = Git(self._runner, self._repo.root)
        return await git.line("rev-parse", "--quiet", "--verify", HEADS + self._task.branch)

    async def _failure(self, reason: str) -> StepFailed:
        """The error for a failed `git worktree add`, which says what that has left."""
        if await self._exists():
            return StepFailed(f"The work tree was made, but then a hook or Herdr failed:\n{reason}")
        if await self._branch_commit():
            return StepFailed(f"The branch was made, but not its work tree:\n{reason}")
        return NothingMade(f"Nothing was made:\n{reason}")


def _gist(error: Refused) -> str:
    """The end of what git said, without its progress."""
    chatter = ("Preparing worktree", "Updating files", "HEAD is now at")
    lines = [line for line in str(error).splitlines() if not line.startswith(chatter)]
    return "\n".join(lines)[-MAX_MESSAGE:] or "It gave no reason."
