"""The note for comments on the lines of a work tree. No I/O."""

from collections.abc import Iterator

from crook.actors.reactors.reviews.note import PREAMBLE, data, file_name, quoted, request
from crook.actors.services.comments.comment import LineComment
from crook.actors.services.comments.service import Batch
from crook.actors.support.text import counted

SHORT_ID = 12


def _heading(comment: LineComment) -> str:
    name = file_name(comment.path)
    if comment.outdated:
        return f"{name} (outdated)"
    if comment.unchecked:
        return f"{name} (present line not known)"
    return f"{name}:{comment.line}" if comment.line else f"{name} (a deleted line)"


def _facts(comment: LineComment) -> Iterator[str]:
    then = comment.written_on
    commit = f" in commit {then.revision[:SHORT_ID]}" if then.revision else ""
    origin = f"line {then.line} of {file_name(then.path)}{commit}"
    yield f"Text of the line: {data(then.code)}"
    if then.deleted and comment.outdated:
        yield f"Outdated: this was written on the deletion of {origin}, and the line is back."
    elif then.deleted:
        gap = f" It came after what is now line {comment.after}." if comment.after else ""
        yield f"This line was deleted. It was {origin}.{gap}"
    elif comment.outdated:
        yield f"Outdated: this was written on {origin}, which has since changed or gone."
    elif comment.unchecked:
        yield f"This was written on {origin}, and may have moved: the file could not be searched."
    elif then.revision or then.path != comment.path:
        yield f"This was written on {origin}."
    if comment.other_branch:
        yield f"This was written on another branch: {data(comment.other_branch)}"


def write_note(batch: Batch) -> str:
    """The text of note.md."""
    branch = data(batch.branch) if batch.branch else "none, as HEAD is detached"
    parts = ["# Review of your changes", f"Project: {data(batch.directory)}", f"Branch: {branch}"]
    parts += [PREAMBLE, "A heading's line number is that of the work tree when this was delivered."]
    for number, comment in enumerate(batch.comments, 1):
        facts = "\n".join(f"- {fact}" for fact in _facts(comment))
        parts += [f"## {number}. {_heading(comment)}", quoted(comment.text), facts]
    return "\n\n".join(filter(None, parts)) + "\n"


def first_prompt(count: int, note_path: str) -> str:
    """The line that announces it, which holds nothing from the repo."""
    return f"I left a review with {counted(count, 'comment')} on your changes. {request(note_path)}"
