"""What is read from a forge only when someone asks: failed checks with their logs, and reviews."""

from typing import NamedTuple

import attrs


@attrs.frozen(kw_only=True)
class FailedCheck:
    name: str
    url: str
    fails_on_base: bool = False
    output: str = ""  # The end of its log, or else what it says of itself.
    why_no_log: str = ""


class Comment(NamedTuple):
    author: str
    body: str


@attrs.frozen(kw_only=True)
class Discussion:
    """An unresolved thread on a file or, with no `path`, a review that asks for changes."""

    url: str
    comments: tuple[Comment, ...]
    left_out: int = 0  # Replies after the first comment.
    path: str = ""
    line: int = 0
    code: str = ""  # The last lines of the diff that it was written on.
    is_outdated: bool = False
