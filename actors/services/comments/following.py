"""Where each comment's line is in the work tree now.

It is worked out afresh from the line as it was first seen, so a comment that is outdated on one
branch, or half-way through an edit, finds its line again when that comes back.
"""

import os
from collections import defaultdict
from collections.abc import Sequence

import trio

from crook.actors.services.comments import anchors
from crook.actors.services.comments.anchors import Text
from crook.actors.services.comments.comment import Comment, LineComment, shown
from crook.actors.services.comments.tree import NoText, Tree
from crook.actors.support.shapes import evolve, omit_empty

MAX_NEW_FILES = 30  # That are searched for the lines that have left their files.


async def follow(tree: Tree, comments: Sequence[Comment]) -> list[LineComment]:
    """The comments with their present places, by file and line."""
    by_file: dict[str, list[Comment]] = defaultdict(list)
    for comment in comments:
        by_file[comment.path].append(comment)
    placed: dict[str, LineComment] = {}
    homeless: list[Comment] = []
    for path, group in by_file.items():  # One file is in memory at a time.
        file = await tree.text(path)
        placed |= await trio.to_thread.run_sync(_place_all, group, path, file)
        if file is NoText.MISSING:
            homeless += group
        elif isinstance(file, Text):
            outdated = [one for one in group if placed[one.id].outdated and not one.deleted]
            homeless += await trio.to_thread.run_sync(_gone_from, file, outdated)
    for path, group in (await _new_names(tree, homeless)).items():
        placed |= await trio.to_thread.run_sync(_place_all, group, path, await tree.text(path))
    for branch in {comment.branch for comment in comments} - {tree.branch, ""}:
        written_there = [placed[one.id] for one in comments if one.branch == branch]
        for one in await _foreign(tree, branch, written_there):
            placed[one.id] = evolve(one, other_branch=branch)
    return sorted(placed.values(), key=lambda c: (c.path, c.line or c.after or c.written_on.line))


async def _foreign(tree: Tree, branch: str, comments: list[LineComment]) -> list[LineComment]:
    """Those of another branch's comments that must say so.

    A branch that is gone was renamed, merged or dropped. Only the last leaves its lines behind.
    """
    if await tree.has_branch(branch):
        return comments
    outdated = [comment for comment in comments if comment.outdated]
    return outdated if outdated and branch not in await tree.former_branch_names() else []


def _gone_from(file: Text, comments: list[Comment]) -> list[Comment]:
    return [comment for comment in comments if anchors.has_left(comment.anchor, file)]


def _place_all(comments: list[Comment], path: str, file: Text | NoText) -> dict[str, LineComment]:
    return {comment.id: place(comment, path, file) for comment in comments}


def place(comment: Comment, path: str, file: Text | NoText) -> LineComment:
    """A comment's place in the file that is now at `path`. No I/O."""
    anchor, unplaced = comment.anchor, evolve(shown(comment), path=path)
    if isinstance(file, NoText):
        if comment.deleted:
            return unplaced
        return evolve(
            unplaced, outdated=file is NoText.MISSING, unchecked=file is NoText.UNREADABLE
        )
    line = anchors.find(anchor, file)
    if not comment.deleted:
        return evolve(unplaced, line=omit_empty(line), outdated=line is None)
    if line and len(file.numbers_of(anchor.text)) > comment.copies_left:  # It has been put back.
        return evolve(unplaced, outdated=True)
    after = anchors.find(comment.neighbour, file) if comment.neighbour else None
    return evolve(unplaced, after=omit_empty(after))


async def _new_names(tree: Tree, homeless: list[Comment]) -> dict[str, list[Comment]]:
    """Comments whose lines have left their files, by the file that has each now, if one has."""
    by_commit: dict[str, list[Comment]] = defaultdict(list)
    for comment in homeless:
        by_commit[comment.revision or comment.head].append(comment)
    found: dict[str, list[Comment]] = defaultdict(list)
    unknown = []
    for commit, group in by_commit.items():
        renames = await tree.renames_since(commit)
        for comment in group:
            if name := renames.get(comment.old_path or comment.path):
                found[name].append(comment)
            elif not comment.deleted:
                unknown.append(comment)
    for comment, name in await _search_new_files(tree, unknown):
        found[name].append(comment)
    return found


async def _search_new_files(tree: Tree, comments: list[Comment]) -> list[tuple[Comment, str]]:
    """The one new file that has each comment's line. git sees no rename of an untracked file."""
    if not comments:
        return []
    names = {os.path.basename(comment.path) for comment in comments}
    paths = await tree.new_files_since(comments[0].head)
    paths.sort(key=lambda path: os.path.basename(path) not in names)
    homes: dict[Comment, list[str]] = defaultdict(list)
    for path in paths[:MAX_NEW_FILES]:
        if isinstance(file := await tree.text(path), Text):
            for comment in await trio.to_thread.run_sync(_found_in, file, comments):
                homes[comment].append(path)
    return [(comment, paths[0]) for comment, paths in homes.items() if len(paths) == 1]


def _found_in(file: Text, comments: list[Comment]) -> list[Comment]:
    return [comment for comment in comments if anchors.find_elsewhere(comment.anchor, file)]
