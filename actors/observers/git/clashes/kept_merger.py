"""Keeps a repo's PairMerger for a while, so that a tree which has not changed is read once."""

import contextlib
import math

import trio

from crook.actors.adapters.git.pair_merge import PairMerger
from crook.actors.adapters.git.runner import GitError, GitRunner
from crook.actors.adapters.git.scratch_repo import ScratchRepo, scratch_repo

LIFETIME = 60.0
MAX_SIZE = 64 * 1024 * 1024  # Of its scratch repo.


class KeptMerger:
    """Close it when done. It can be used again after that."""

    def __init__(self, runner: GitRunner) -> None:
        self._runner = runner
        self._stack = contextlib.AsyncExitStack()
        self._open: tuple[ScratchRepo, PairMerger] | None = None
        self.expires_at = math.inf

    async def get(self, like: str) -> PairMerger:
        """The merger, for object ids of the same kind as `like`. Raises GitError."""
        if self._open is None:
            scratch = await self._stack.enter_async_context(scratch_repo(self._runner, like))
            self._open = scratch, PairMerger(self._runner, scratch)
            self.expires_at = trio.current_time() + LIFETIME
        return self._open[1]

    async def close_if_spent(self) -> None:
        """Close it if it is too old or too large."""
        if self._open and trio.current_time() < self.expires_at:
            with contextlib.suppress(GitError):
                if await self._open[0].directory.size() <= MAX_SIZE:
                    return
        await self.aclose()

    async def aclose(self) -> None:
        self._open, self.expires_at = None, math.inf
        await self._stack.aclose()
