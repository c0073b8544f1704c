"""The changed files of a work tree, a branch or a commit, each with its part of the diff."""

from collections.abc import Sequence

import attrs
import trio

from crook.actors.adapters.git.reader import Reading
from crook.actors.adapters.git.repo import OpenRepo
from crook.actors.adapters.git.status import UNMERGED, UNTRACKED, TreeStatus
from crook.actors.services.diffs.changed_file import ChangedFile, changed_file
from crook.actors.services.diffs.comparison import Comparison, empty_tree
from crook.actors.services.diffs.conflicts import explain_conflicts
from crook.actors.services.diffs.reach import is_private
from crook.actors.services.diffs.rows import (
    Row,
    by_importance,
    rows_of_records,
    rows_of_status,
    totals,
)
from crook.actors.services.diffs.untracked import read_untracked

MAX_FILES = 2000
MAX_PER_FILE = 256 * 1024
MAX_PER_UNTRACKED = 64 * 1024
MAX_TOTAL = 4 * 1024 * 1024
CLEAN = TreeStatus()


class NoBase(Exception):
    """The branch has nothing to be compared with. The text is one sentence for the user."""


@attrs.frozen(kw_only=True)
class Changes:
    """The files of one view. The totals include the files that are cut or omitted."""

    files: list[ChangedFile] = attrs.Factory(list)
    omitted: int = 0
    additions: int = 0
    deletions: int = 0
    uncounted: int = 0  # Untracked files that git was not asked to read, or could not.
    old_revision: str = ""


@attrs.define
class _Room:
    """What is left of one reply's limits. A repo and its submodules share it."""

    files: int
    text: int


@attrs.frozen(kw_only=True)
class _Tree:
    """The repo that is being read, or a submodule of it."""

    repo: OpenRepo
    status: TreeStatus
    private: bool
    room: _Room
    prefix: str = ""


async def uncommitted(reading: Reading, status: TreeStatus) -> Changes:
    """The files that `git status` lists, compared with HEAD."""
    return await _since_head(await _outermost(reading.repo, status), reading.branch.head)


async def whole_branch(reading: Reading, status: TreeStatus) -> Changes:
    """All that differs from where the branch left the default branch. Raises NoBase."""
    if not reading.branch.head:
        return await uncommitted(reading, status)
    fork = await _fork_point(reading)
    comparison = Comparison(reading.repo.git, (fork,))
    edited = _edited_submodules(status)
    always = [
        change
        for change in status.changes
        if change.code in UNMERGED or change.code == UNTRACKED or change.path in edited
    ]
    rows = await trio.to_thread.run_sync(rows_of_records, await comparison.records(), always)
    return await _describe(await _outermost(reading.repo, status), comparison, rows, fork)


async def one_commit(repo: OpenRepo, commit: str, parent: str) -> Changes:
    """What a commit changed. `parent` is empty for a root commit."""
    comparison = Comparison(repo.git, (parent or await empty_tree(repo.git), commit))
    rows = await trio.to_thread.run_sync(rows_of_records, await comparison.records())
    return await _describe(await _outermost(repo, CLEAN), comparison, rows, parent)


async def _outermost(repo: OpenRepo, status: TreeStatus) -> _Tree:
    room = _Room(MAX_FILES, MAX_TOTAL)
    return _Tree(repo=repo, status=status, private=await is_private(repo), room=room)


async def _fork_point(reading: Reading) -> str:
    """The last commit that the branch shares with its base. Raises NoBase.

    A merge that has stopped counts as made. Otherwise all that it brings in from the base would
    show as the branch's work.
    """
    git, branch = reading.repo.git, reading.branch
    if not branch.base:
        raise NoBase("This branch has no default branch to be compared with.")
    if fork := await git.line("merge-base", branch.base, branch.head, *reading.paused.merging):
        return fork
    raise NoBase("This branch shares no commit with its base here. The clone may be shallow.")


async def _since_head(tree: _Tree, head: str) -> Changes:
    git, changes = tree.repo.git, tree.status.changes
    comparison = Comparison(git, (head or await empty_tree(git),))
    any_tracked = any(change.code != UNTRACKED for change in changes)
    records = await comparison.records() if any_tracked else []
    rows = await trio.to_thread.run_sync(rows_of_status, changes, records)
    return await _describe(tree, comparison, rows, head)


async def _describe(
    tree: _Tree, comparison: Comparison, rows: Sequence[Row], old_revision: str
) -> Changes:
    """Read the lines of as many rows as there is room for, and count those of all."""
    rows = await trio.to_thread.run_sync(by_importance, rows)
    listed, unlisted = rows[: tree.room.files], rows[tree.room.files :]
    tree.room.files -= len(listed)
    await _read_tracked(comparison, listed, tree.room.text)
    await explain_conflicts(comparison, listed, MAX_PER_FILE)
    uncounted = await _read_untracked(tree, listed, unlisted)

    edited = _edited_submodules(tree.status)
    plain = [row for row in listed if row.change.path not in edited]
    files = await trio.to_thread.run_sync(lambda: [_fit(tree, row, []) for row in plain])
    omitted = len(unlisted)
    for row in listed:
        if row.change.path in edited:
            inside = await _inside(tree, row.change.path)
            files.append(_fit(tree, row, inside.files))
            omitted += inside.omitted
    additions, deletions = await trio.to_thread.run_sync(totals, rows)
    return Changes(
        files=sorted(files, key=lambda file: file.path),
        omitted=omitted,
        additions=additions,
        deletions=deletions,
        uncounted=uncounted,
        old_revision=old_revision,
    )


def _fit(tree: _Tree, row: Row, inside: list[ChangedFile]) -> ChangedFile:
    """Describe a row in the room that is left, and take from that what it needed."""
    limit = min(tree.room.text, MAX_PER_UNTRACKED if row.untracked else MAX_PER_FILE)
    file = changed_file(row, limit, tree.prefix, inside)
    tree.room.text = max(0, tree.room.text - len(file.diff))
    return file


def _edited_submodules(status: TreeStatus) -> set[str]:
    return {path for path, inner in status.submodules.items() if inner.status.changes}


async def _read_tracked(comparison: Comparison, rows: Sequence[Row], room: int) -> None:
    records = [record for row in rows for record in row.records]
    sections = await comparison.sections(records, MAX_PER_FILE, room)
    for row in rows:
        row.patch = b"".join(sections.found.get(record.header, b"") for record in row.records)
        row.cut = any(record.header in sections.cut for record in row.records)


async def _read_untracked(tree: _Tree, listed: Sequence[Row], unlisted: Sequence[Row]) -> int:
    """Read the untracked files among the rows, if that is allowed. Returns how many were not."""
    shown, counted = ([row for row in rows if row.untracked] for rows in (listed, unlisted))
    if not tree.private:
        git = tree.repo.git
        return await read_untracked(git, shown, counted, MAX_PER_UNTRACKED, tree.room.text)
    for row in shown:
        row.withheld = True
    return len(shown) + len(counted)


async def _inside(outer: _Tree, path: str) -> Changes:
    """The uncommitted changes of a submodule, read by its own git."""
    submodule = outer.status.submodules[path]
    tree = _Tree(
        repo=submodule.repo,
        status=submodule.status,
        private=outer.private or await is_private(submodule.repo),
        room=outer.room,
        prefix=f"{outer.prefix}{path}/",
    )
    return await _since_head(tree, await tree.repo.git.line("rev-parse", "-q", "--verify", "HEAD"))
