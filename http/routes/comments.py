"""/comments: unsent comments on the lines of a work tree."""

import contextlib
import re
from collections.abc import Awaitable, Callable, Iterator
from typing import Literal, Never

import attrs
import trio

from crook.actors.adapters.herdr import ids
from crook.actors.projectors.suggestions.inputs import AGENT, REPO
from crook.actors.reactors.reviews.review import MAX_COMMENT
from crook.actors.reactors.reviews.targets import ReviewTarget
from crook.actors.services.comments.anchors import Anchor, Context
from crook.actors.services.comments.comment import Comment, LineComment, Shown, shown
from crook.actors.services.comments.store import MAX_IN_TREE
from crook.actors.support.errors import Invalid
from crook.actors.support.shapes import OMITTED, Omittable, shape
from crook.bus import wait_until
from crook.http.server.polling import Tagged, long_poll
from crook.http.server.queries import HeldQuery
from crook.http.server.routing import Resource, get, post, websocket_route
from crook.http.server.services import Services
from crook.http.server.sockets import Socket
from crook.http.server.wire import Ok

ID = re.compile(r"[A-Za-z0-9_-]{1,100}")
COMMIT = re.compile(r"([0-9a-f]{40}|[0-9a-f]{64})?")
MAX_PATH = 4096
MAX_LINE = 10**9
SIGNAL_GAP = 0.25


@shape
class RootQuery:
    """Names a work tree, by the `git.root` of its diff."""

    root: str


@shape
class CommentsQuery(HeldQuery):
    """Names a work tree, by the `git.root` of its diff."""

    root: str


@shape
class TreeComments:
    """A work tree's comments. `strays` may or may not be its own, and must be placed to be sent."""

    comments: list[LineComment]
    strays: list[LineComment]


@shape
class StoredComments:
    """One work tree's comments, with no present lines. `root` is empty for those of no tree."""

    root: str
    comments: list[LineComment]


@shape
class AllComments:
    """Every unsent comment, also of trees that no pane is in or that have gone."""

    trees: list[StoredComments]


@shape
class NewComment:
    """Words on a line, under an `id` that the client makes up, so that a repeat adds nothing.

    `code` is the line's text. `above` and `below` are the lines around it, the nearest first, which
    find it if the file has changed since it was shown. `revision` is the commit that is shown, if
    it is not the work tree. A `deleted` line is numbered in `old_path` at `old_revision`.
    `branch` and `head` are what was checked out when the line was shown. By default, what is now.
    """

    id: str
    root: str
    path: str
    line: int
    text: str
    code: str = ""
    above: list[str] = attrs.Factory(list)
    below: list[str] = attrs.Factory(list)
    revision: str = ""
    deleted: bool = False
    old_path: str = ""
    old_revision: str = ""
    branch: Omittable[str] = OMITTED
    head: Omittable[str] = OMITTED


@shape
class SeenComment:
    """A comment, at the version that the person saw."""

    id: str
    version: int


@shape
class EditedComment(SeenComment):
    """New words for a comment."""

    text: str


@shape
class PlacedComment(SeenComment):
    """A stray, and the work tree to give it to."""

    root: str


@shape
class BrowserComment:
    """A comment that an older page kept by its pane's id. `code` begins with the line's sign."""

    pane: str
    path: str
    line: int
    code: str = ""
    text: str = ""


@shape
class TreeAgents:
    """The agents that work in a work tree, the likeliest first."""

    agents: list[ReviewTarget]


@shape
class SendComments:
    """Comments of one work tree, and the `pane` of its agent. A working one needs `confirm`."""

    root: str
    pane: str
    comments: list[SeenComment]
    confirm: bool = False


@shape
class SentComments:
    """The id of the review that they went in, for /review/pick."""

    review: str


@shape
class CommentsChanged:
    """Sent at once, and then whenever the comments or their lines may have changed."""

    type: Literal["changed"] = "changed"


class CommentRoutes(Resource):
    """Comments that wait to be sent. A change to one that has changed meanwhile is a 409."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._sending = trio.Lock()  # A repeat must wait to learn whether the first went through.

    @get("/comments")
    async def of_tree(self, query: CommentsQuery) -> Tagged[TreeComments]:
        """A work tree's comments, each with its present line."""
        root = _checked_path(query.root)

        async def read() -> TreeComments:
            comments, strays = await self.services.comments.of_tree(root)
            return TreeComments(comments=comments, strays=strays)

        return await long_poll(read, lambda: _following(self.services, root), query.wait)

    @websocket_route("/comments/stream")
    async def stream(self, query: RootQuery, socket: Socket[CommentsChanged, Never]) -> None:
        """A signal whenever a work tree's comments may have changed."""
        async with socket.open():
            with _following(self.services, query.root) as changed:
                while True:
                    await socket.send(CommentsChanged())
                    await changed()

    @get("/comments/all")
    async def everything(self) -> AllComments:
        """Every unsent comment."""
        by_root: dict[str, list[LineComment]] = {}
        for comment in await self.services.comments.store.unsent():
            by_root.setdefault(comment.root, []).append(shown(comment))
        trees = [StoredComments(root=root, comments=found) for root, found in by_root.items()]
        return AllComments(trees=trees)

    @post("/comments/add")
    async def add(self, body: NewComment) -> Ok:
        """Comment on a line."""
        if not ID.fullmatch(body.id):
            raise Invalid("A comment's id is 1 to 100 letters, digits, dashes or underscores.")
        if not all(map(COMMIT.fullmatch, (body.revision, body.old_revision, body.head or ""))):
            raise Invalid("A revision is a commit's full id.")
        context = Context.of(body.above, body.below)
        comment = Comment(
            id=body.id,
            text=_checked_text(body.text),
            root=_checked_path(body.root),
            path=_checked_path(body.path),
            revision=body.old_revision if body.deleted else body.revision,
            anchor=Anchor(number=_checked_line(body.line), text=body.code, context=context),
            deleted=body.deleted,
            old_path=_checked_path(body.old_path) if body.deleted else "",
        )
        screen = Shown(
            revision=body.revision,
            branch=None if body.branch is OMITTED else _checked_branch(body.branch),
            head=None if body.head is OMITTED else body.head,
        )
        await self.services.comments.add(comment, screen)
        return Ok()

    @post("/comments/edit")
    async def edit(self, body: EditedComment) -> Ok:
        """Change a comment's words."""
        await self.services.comments.edit(body.id, body.version, _checked_text(body.text))
        return Ok()

    @post("/comments/delete")
    async def delete(self, body: SeenComment) -> Ok:
        """Delete a comment."""
        await self.services.comments.delete(body.id, body.version)
        return Ok()

    @post("/comments/place")
    async def place(self, body: PlacedComment) -> Ok:
        """Give a stray to a work tree."""
        await self.services.comments.place(body.id, body.version, _checked_path(body.root))
        return Ok()

    @post("/comments/carry-over")
    async def carry_over(self, body: BrowserComment) -> Ok:
        """Keep a comment from a browser's own store. A repeat adds nothing."""
        bus = self.services.bus
        await self.services.freshness.ensure(needs=[REPO], new_sample=True)
        pane = bus.panes.get(ids.canonical(body.pane))
        await self.services.comments.carry_over(
            pane=body.pane,
            directory=bus.directory_of(pane) if pane else None,
            path=_checked_path(body.path),
            line=_checked_line(body.line),
            signed=body.code,
            text=body.text,
        )
        return Ok()

    @get("/comments/agents")
    async def agents(self, query: RootQuery) -> TreeAgents:
        """The agents that a work tree's comments may be sent to."""
        await self.services.freshness.ensure(needs=[AGENT, REPO], new_sample=True)
        targets = self.services.reviews.targets
        directories = self.services.comments.directories_in(query.root)
        project = await targets.project_at(directories[0]) if directories else None
        return TreeAgents(agents=await targets.candidates(project) if project else [])

    @post("/comments/send")
    async def send(self, body: SendComments) -> SentComments:
        """Send comments as a review, and remove them. A repeat gives the same review."""
        comments = self.services.comments
        versions = {comment.id: comment.version for comment in body.comments}
        if not 0 < len(versions) <= MAX_IN_TREE or not all(map(ID.fullmatch, versions)):
            raise Invalid(f"A review needs the ids of 1 to {MAX_IN_TREE} comments.")

        async def send_once() -> str:
            async with self._sending:
                if earlier := await comments.review_that_took(versions):
                    return earlier
                batch = await comments.to_send(_checked_path(body.root), versions)
                await self.services.freshness.ensure(
                    needs=[AGENT, REPO], new_snapshot=True, new_sample=True
                )
                reviews, pane = self.services.reviews, ids.canonical(body.pane)
                return (await reviews.send_comments(batch, pane, confirmed=body.confirm)).id

        return SentComments(review=await self.services.background.run_detached(send_once))


def _checked_text(text: str) -> str:
    if not text.strip() or len(text) > MAX_COMMENT:
        raise Invalid(f"A comment is 1 to {MAX_COMMENT:,} characters.")
    return text


def _checked_path(path: str) -> str:
    if "\0" in path or len(path) > MAX_PATH:
        raise Invalid("That is not a path.")
    return path


def _checked_branch(name: str) -> str:
    if "\0" in name or len(name) > MAX_PATH:
        raise Invalid("That is not a branch's name.")
    return name


def _checked_line(line: int) -> int:
    if not 0 < line <= MAX_LINE:
        raise Invalid("That is not a line's number.")
    return line


@contextlib.contextmanager
def _following(services: Services, root: str) -> Iterator[Callable[[], Awaitable[None]]]:
    """Gives a function that returns once a comment, or a watched file of the tree, has changed."""
    bus, comments = services.bus, services.comments

    def tree_version() -> object:
        return [(bus.repos.get(at), bus.edits.get(at)) for at in comments.directories_in(root)]

    stored, seen, quiet_until = comments.store.changed, tree_version(), trio.current_time()

    async def changed() -> None:
        nonlocal stored, seen, quiet_until
        async with trio.open_nursery() as nursery:

            async def wait_for_tree() -> None:
                await wait_until(lambda: tree_version() != seen, bus.repos, bus.edits)
                nursery.cancel_scope.cancel()

            nursery.start_soon(wait_for_tree)
            await stored.wait()
            nursery.cancel_scope.cancel()
        await trio.sleep_until(quiet_until)
        stored, seen = comments.store.changed, tree_version()
        quiet_until = trio.current_time() + SIGNAL_GAP

    yield changed
