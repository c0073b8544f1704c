"""Tying a comment to a line of a work tree, and judging which tree an unplaced one came from."""

import time

import attrs
import trio

from crook.actors.services.comments import anchors
from crook.actors.services.comments.anchors import Text
from crook.actors.services.comments.comment import Comment, Shown
from crook.actors.services.comments.tree import Tree


async def attach(tree: Tree, comment: Comment, screen: Shown) -> Comment:
    """The comment as one of this tree's, with all that will be needed to find its line again."""
    own = None
    if comment.revision or not comment.deleted:  # A submodule's old side is in no commit here.
        own = await _text(tree, comment.old_path or comment.path, comment.revision)
    new = await _text(tree, comment.path, screen.revision) if comment.deleted else None
    head = tree.head if screen.head is None else screen.head
    comment = attrs.evolve(
        comment,
        root=tree.root,
        branch=tree.branch if screen.branch is None else screen.branch,
        head=head,
        ancestor=await tree.distant_ancestor(head),
        attached_at=int(time.time()),
    )
    return await trio.to_thread.run_sync(_anchored, comment, own, new)


def _anchored(comment: Comment, own: Text | None, new: Text | None) -> Comment:
    seen = comment.anchor
    anchor = anchors.anchor_as_seen(own, seen.number, seen.text, seen.context)
    before = (
        anchors.line_before_gap(own, anchor.number, new) if own and new and anchor.digest else 0
    )
    return attrs.evolve(
        comment,
        anchor=anchor,
        neighbour=anchors.anchor_at(new, before) if new and before else None,
        copies_left=len(new.numbers_of(anchor.text)) if new else 0,
    )


async def adopt(tree: Tree, stray: Comment) -> Comment:
    """As `attach`, for a comment whose commits, if it names any, mean nothing in this tree."""
    revision, old_path = "", stray.old_path
    if stray.deleted:
        revision = tree.head
        for commit in await _old_sides(tree):
            name = stray.old_path or await _name_in(tree, stray.path, commit)
            old = await _text(tree, name, commit)
            if old and stray.anchor.number in old.numbers_of(stray.anchor.text):
                revision, old_path = commit, "" if name == stray.path else name
                break
    return await attach(tree, attrs.evolve(stray, revision=revision, old_path=old_path), Shown())


async def could_be_from(tree: Tree, stray: Comment, sign: str) -> bool:
    """Whether a diff of this tree would have the comment's line, with this sign.

    An unchanged line must also be at its number, since related trees share most of those.
    """
    anchor = stray.anchor
    now = await _text(tree, stray.path, "") or Text([])
    for commit in await _old_sides(tree) or [""]:
        name = await _name_in(tree, stray.path, commit)
        old = (await _text(tree, name, commit) if commit else None) or Text([])
        before, after = old.numbers_of(anchor.text), now.numbers_of(anchor.text)
        has_only_moved = len(after) == 1 and anchors.has_words(anchor.text)
        fits = {
            "+": len(after) > len(before) and (anchor.number in after or has_only_moved),
            "-": len(after) < len(before) and anchor.number in before,
            " ": bool(before) and anchor.number in after and now.digest != old.digest,
        }
        if fits[sign]:
            return True
    return False


async def _old_sides(tree: Tree) -> list[str]:
    """The commits that the work tree is compared with: for what is uncommitted, and the branch."""
    return list(dict.fromkeys(filter(None, (tree.head, await tree.fork_point()))))


async def _name_in(tree: Tree, path: str, commit: str) -> str:
    """What a file of the work tree was called in a commit."""
    renames = await tree.renames_since(commit)
    return next((old for old, new in renames.items() if new == path), path)


async def _text(tree: Tree, path: str, revision: str) -> Text | None:
    file = await tree.text(path, revision)
    return file if isinstance(file, Text) else None
