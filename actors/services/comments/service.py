"""Comments: the unsent comments of each work tree.

A comment belongs to a work tree's root, whichever pane shows that and whichever branch is checked
out. One that may not be this tree's is a stray: it is shown, and is sent nowhere until a person
places it. Strays come from a browser's old store, or from a repo that once had this folder.
"""

import contextlib
import hashlib
import json
from collections.abc import AsyncIterator, Collection, Mapping

import attrs
import trio

from crook.actors.adapters.git.reader import GitReader
from crook.actors.adapters.git.runner import GitError
from crook.actors.services.comments import attaching
from crook.actors.services.comments.anchors import Anchor, comparable
from crook.actors.services.comments.comment import Comment, LineComment, Shown, shown
from crook.actors.services.comments.following import follow
from crook.actors.services.comments.store import CHANGED, DELETED, UNSENT, CommentStore
from crook.actors.services.comments.tree import Tree
from crook.actors.support.errors import Busy, Conflict
from crook.actors.support.threads import DiskTimeout
from crook.bus import Bus
from crook.bus.facts.git import Repo

NO_TREE = ""
MAX_READING = 4
MAX_OTHER_TREES = 30
TREE_GONE = "That work tree is no longer there."


@attrs.frozen
class Batch:
    """Comments that are about to be sent together, placed in their work tree as it is now."""

    directory: str  # Their work tree's root.
    branch: str  # Empty on a detached HEAD.
    comments: list[LineComment]


class Comments:
    """Every method raises StorageError, GitError or DiskTimeout."""

    def __init__(self, bus: Bus, git: GitReader, store: CommentStore) -> None:
        self._bus = bus
        self._git = git
        self.store = store
        self._reading = trio.CapacityLimiter(MAX_READING)

    def directories_in(self, root: str) -> list[str]:
        """The panes' directories that lie in this work tree."""
        repos = self._bus.repos.items()
        return [where for where, repo in repos if isinstance(repo, Repo) and repo.root == root]

    async def of_tree(self, root: str) -> tuple[list[LineComment], list[LineComment]]:
        """A work tree's comments, and the strays that could be placed in it. Raises Conflict."""
        stored = await self.store.unsent(root, NO_TREE)
        own: list[LineComment] = []
        if here := [comment for comment in stored if comment.root == root]:
            async with self._open(root) as tree:
                own = await _own(tree, here)
        own_ids = {comment.id for comment in own}
        return own, [shown(comment) for comment in stored if comment.id not in own_ids]

    async def add(self, comment: Comment, screen: Shown) -> None:
        """Keep a new comment. Raises Conflict or Busy.

        A repeat, after a lost reply, may bring newer words for it. They replace those of an earlier
        try, but not those of an edit.
        """

        def reword(old: Comment) -> Comment:
            if old.edited and old.text != comment.text:
                raise Conflict(CHANGED)
            return attrs.evolve(old, text=comment.text)

        async with self._open(comment.root) as tree:
            attached = await attaching.attach(tree, comment, screen)
        if not await self.store.add(attached):
            await self.store.update(comment.id, None, reword)

    async def edit(self, comment_id: str, version: int, text: str) -> None:
        """Raises Conflict."""

        def reword(old: Comment) -> Comment:
            return old if old.text == text else attrs.evolve(old, text=text, edited=True)

        await self.store.update(comment_id, version, reword)

    async def delete(self, comment_id: str, version: int) -> None:
        """Raises Conflict, unless it was deleted already."""
        if await self.store.outcome_of(comment_id) != DELETED:
            await self.store.end({comment_id: version}, DELETED)

    async def place(self, comment_id: str, version: int, root: str) -> None:
        """Give a stray to a work tree. Raises Conflict or Busy."""
        stray = await self.store.get(comment_id, version)
        if stray.root not in (NO_TREE, root):
            raise Conflict("This comment belongs to another work tree.")
        async with self._open(root) as tree:
            adopted = await attaching.adopt(tree, stray)
        await self.store.update(comment_id, version, lambda _: adopted)

    async def carry_over(
        self, *, pane: str, directory: str | None, path: str, line: int, signed: str, text: str
    ) -> None:
        """Keep, once, a comment that a browser held by its pane's id. Raises Busy.

        `signed` is its line, after the sign that a diff gives it. It goes to the tree that the pane
        is in now only if it fits that tree's diff, and that of no other tree that a pane is in.
        """
        identity = json.dumps([pane, path, line, signed, text]).encode()
        sign, code = (signed[0], signed[1:]) if signed[:1] in ("+", "-", " ") else (" ", signed)
        stray = Comment(
            id=hashlib.sha256(identity).hexdigest()[:32],
            text=text,
            root=NO_TREE,
            path=path,
            anchor=Anchor(number=line, text=comparable(code)),
            deleted=sign == "-",
        )
        if await self.store.outcome_of(stray.id) is not None:
            return
        with contextlib.suppress(GitError, DiskTimeout, Busy):  # It is then kept as a stray.
            async with self._reading:
                tree = await Tree.open(self._git, directory) if directory else None
                if tree and await self._fits_only(tree, stray, sign):
                    await self.store.add(await attaching.adopt(tree, stray))
        await self.store.add(stray)

    async def _fits_only(self, tree: Tree, stray: Comment, sign: str) -> bool:
        repos = self._bus.repos.items()
        others = {repo.root: where for where, repo in repos if isinstance(repo, Repo)}
        others.pop(tree.root, None)
        if len(others) > MAX_OTHER_TREES or not await attaching.could_be_from(tree, stray, sign):
            return False
        for directory in others.values():
            other = await Tree.open(self._git, directory)
            if other and await attaching.could_be_from(other, stray, sign):
                return False
        return True

    async def to_send(self, root: str, versions: Mapping[str, int]) -> Batch:
        """These comments of a work tree, if each is still as it was seen. Raises Conflict."""
        stored = [one for one in await self.store.unsent(root) if one.id in versions]
        if len(stored) != len(versions):
            raise Conflict("One of these comments has been sent or deleted. Nothing was sent.")
        if any(one.version != versions[one.id] for one in stored):
            raise Conflict("One of these comments has just been changed. Nothing was sent.")
        return await self._batch(root, stored)

    async def held_by(self, review_id: str) -> Batch:
        """The comments of a review that is not delivered yet. Raises Conflict."""
        if not (stored := await self.store.held_by(review_id)):
            raise Conflict("This review no longer has its comments.")
        return await self._batch(stored[0].root, stored)

    async def _batch(self, root: str, stored: list[Comment]) -> Batch:
        async with self._open(root) as tree:
            if len(placed := await _own(tree, stored)) != len(stored):
                raise Conflict("These comments were written on another repo. Nothing was sent.")
        return Batch(tree.repo.location.root, tree.branch, placed)

    async def review_that_took(self, comment_ids: Collection[str]) -> str | None:
        """The id of the one review that all of these were sent in, if there is one."""
        outcomes = {await self.store.outcome_of(comment_id) for comment_id in comment_ids}
        return outcomes.pop() if len(outcomes) == 1 and not outcomes & {UNSENT, DELETED} else None

    @contextlib.asynccontextmanager
    async def _open(self, root: str) -> AsyncIterator[Tree]:
        async with self._reading:
            # Clients cannot spell a root whose name is not UTF-8, but a pane leads to it.
            for directory in (root, *self.directories_in(root)[:1]):
                if (tree := await Tree.open(self._git, directory)) and tree.root == root:
                    yield tree
                    return
        raise Conflict(TREE_GONE)


async def _own(tree: Tree, comments: list[Comment]) -> list[LineComment]:
    """Follow those that were written on this repo, and not on an earlier one in its folder."""
    known = {
        (head, ancestor)
        for head, ancestor in {(comment.head, comment.ancestor) for comment in comments}
        if not head or await tree.has_commit(head) or (ancestor and await tree.has_commit(ancestor))
    }
    placed = await follow(tree, [one for one in comments if (one.head, one.ancestor) in known])
    if not (early := [comment for comment in comments if tree.head and not comment.head]):
        return placed
    # These name no commit. If the history is older than they are, only their lines can vouch.
    began_at = await tree.began_at()
    unproven = {comment.id for comment in early if began_at < comment.attached_at}
    return [one for one in placed if not (one.outdated and one.id in unproven)]
