"""Reads what one work tree has changed, and runs git only when a commit or a deletion is new."""

from collections.abc import Mapping, Set
from functools import partial

from crook.actors.adapters.git import own_work
from crook.actors.adapters.git.own_work import Committed
from crook.actors.adapters.git.repo import open_repo
from crook.actors.adapters.git.runner import Git, GitError, GitRunner
from crook.actors.adapters.git.uncommitted import (
    MAX_UNCOMMITTED,
    Stamp,
    emptied_folders,
    read_stamps,
)
from crook.actors.observers.git.clashes.contest import Work
from crook.actors.observers.git.clashes.trees import AgentTree
from crook.actors.support.memo import Memo
from crook.actors.support.threads import in_thread


class WorkReader:
    """Its methods raise GitError or DiskTimeout."""

    def __init__(self, runner: GitRunner) -> None:
        self._runner = runner
        self._git: Git | None = None  # For one reading.
        self._forks = Memo[tuple[str, ...]](1)
        self._committed = Memo[Committed](1)
        self._emptied = Memo[set[str]](1)
        self._removed_in_base = Memo[frozenset[str]](1)
        self._renamed_in_base = Memo[dict[str, str]](1)
        self._stamps: dict[str, Stamp | None] = {}
        self._stamped_at = 0  # An edit number.

    async def read(self, tree: AgentTree, base: str) -> Work:
        """The tree's own work: what it has that the commit `base` lacks.

        That includes what the forge has merged since the last fetch: no other warning covers it.
        """
        repo, edits, self._git = tree.repo, tree.state.uncommitted, None
        if repo.unmerged or repo.operation not in ("", "bisect"):
            raise GitError(f"it is in the middle of a {repo.operation or 'merge'}.")
        if edits is None:
            raise GitError(f"it has over {MAX_UNCOMMITTED:,} uncommitted files.")
        if not repo.head:
            raise GitError("its branch has no commit yet.")
        committed = await self._read_committed(tree, base)
        deleted = frozenset(path for path, edit in edits.items() if edit == "deleted")

        async def find_emptied() -> set[str]:
            return await emptied_folders(await self._open(tree), repo.head, deleted)

        emptied = await self._emptied.recall((repo.head, deleted), find_emptied) if deleted else ()
        paths = {*committed.files, *committed.deleted, *edits}
        return Work(
            committed=committed,
            uncommitted=edits,
            emptied=frozenset(emptied),
            renamed_in_base=await self._read_renames(tree, committed.forks[0], base, paths),
        )

    async def stamps(self, tree: AgentTree, paths: Set[str]) -> Mapping[str, Stamp | None]:
        """The stamps of these uncommitted files. None for one that is deleted."""
        state, known = tree.state, self._stamps
        if self._stamped_at != state.edit_number or not paths <= known.keys():
            edits = state.uncommitted or {}
            present = [path for path in paths if edits.get(path) != "deleted"]
            read = partial(read_stamps, state.root, present, known, tree.repo.head)
            stamps = await in_thread(read, key=state.root) if present else {}
            self._stamps = {path: stamps.get(path) for path in paths}
            self._stamped_at = state.edit_number
        return self._stamps

    async def _read_committed(self, tree: AgentTree, base: str) -> Committed:
        repo, head = tree.repo, tree.repo.head
        is_counted = base == repo.default_commit
        if repo.already_merged or (is_counted and not repo.ahead):
            return Committed(forks=(head,))

        async def find_forks() -> tuple[str, ...]:
            return await own_work.find_forks(await self._open(tree), head, base)

        async def read() -> Committed:
            return await own_work.read_committed(await self._open(tree), forks, head)

        is_on_base = is_counted and not repo.behind
        forks = (base,) if is_on_base else await self._forks.recall((head, base), find_forks)
        return await self._committed.recall((forks, head), read)

    async def _read_renames(
        self, tree: AgentTree, fork: str, base: str, paths: Set[str]
    ) -> Mapping[str, str]:
        """What the base has renamed since the fork, if one of these paths may be among that."""

        async def read_removed() -> frozenset[str]:
            return await own_work.read_removed(await self._open(tree), fork, base)

        async def read_renames() -> dict[str, str]:
            return await own_work.read_renames(await self._open(tree), fork, base)

        if fork == base or not paths:
            return {}
        if paths.isdisjoint(await self._removed_in_base.recall((fork, base), read_removed)):
            return {}
        return await self._renamed_in_base.recall((fork, base), read_renames)

    async def _open(self, tree: AgentTree) -> Git:
        self._git = self._git or (await open_repo(self._runner, tree.location)).git
        return self._git
