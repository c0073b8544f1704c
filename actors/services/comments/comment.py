"""A comment as it is stored, and as it is shown."""

import attrs

from crook.actors.services.comments.anchors import Anchor
from crook.actors.support.shapes import OMITTED, Omittable, shape


@attrs.frozen(kw_only=True)
class Comment:
    """A person's words on one line. These fields are a stored format."""

    id: str
    version: int = 1  # Rises with each change.
    text: str
    edited: bool = False  # By an edit, and not by a repeat of the request that added it.
    # Its work tree. Empty for one from a browser, until it is known where that belongs.
    root: str
    branch: str = ""
    # HEAD when it was written, and a commit far behind that. A repo that lacks both is another.
    head: str = ""
    ancestor: str = ""
    attached_at: int = 0  # Unix time. With no `head`, a repo that began before this may be another.
    path: str
    revision: str = ""  # The commit that its line is numbered in. Empty for the work tree.
    anchor: Anchor
    deleted: bool = False
    # For a deleted line: its file's name in `revision` if that was another, the line that it came
    # after, and how many lines with its text were left.
    old_path: str = ""
    neighbour: Anchor | None = None
    copies_left: int = 0


@attrs.frozen(kw_only=True)
class Shown:
    """What the screen showed when a line was tapped. None stands for what the tree has now."""

    revision: str = ""  # The new side of the diff. Empty for the work tree.
    branch: str | None = None
    head: str | None = None


@shape
class WrittenOn:
    """The line that a comment was written on. It is numbered in `revision`, or in the work tree.

    `above` and `below` are the lines that were around it, trimmed, the nearest first.
    """

    path: str
    line: int
    code: str
    above: list[str]
    below: list[str]
    deleted: bool
    revision: Omittable[str] = OMITTED


@shape
class LineComment:
    """An unsent comment. `path` and `line` say where its line is in the work tree now.

    There is no `line` for one that is `outdated`, nor for a deleted line, which may have `after`:
    the line that it came after. `other_branch` is where it was written, if that is not checked out.
    Nor is there a `line` for one that is `unchecked`: its file is too large, or is not text.
    """

    id: str
    version: int
    text: str
    written_on: WrittenOn
    path: str
    line: Omittable[int] = OMITTED
    after: Omittable[int] = OMITTED
    outdated: bool = False
    unchecked: bool = False
    other_branch: Omittable[str] = OMITTED


def shown(comment: Comment) -> LineComment:
    """The comment, with nothing said of where its line is now."""
    written_on = WrittenOn(
        path=comment.old_path or comment.path,
        line=comment.anchor.number,
        code=comment.anchor.text,
        above=list(comment.anchor.context.above),
        below=list(comment.anchor.context.below),
        deleted=comment.deleted,
        revision=comment.revision or OMITTED,
    )
    return LineComment(
        id=comment.id,
        version=comment.version,
        text=comment.text,
        written_on=written_on,
        path=comment.path,
    )
