"""What a person said in a review, read back from its note. No I/O.

The note is the one record that every review has, whichever release wrote it. A page cannot forge
a heading or a quote there, because its text is always on one line and in double quotes.
"""

import re
from collections.abc import Iterator

from crook.actors.support.shapes import shape
from crook.actors.support.text import shortened

MAX_SUMMARY = 200
_FOLLOW_UP = re.compile(r"Follow-up [0-9]+")


@shape
class Remark:
    """A comment of a review or a reply to it, with any edits that were tried on the page."""

    heading: str
    text: str
    edits: list[str]
    reply: bool


def remarks_in(note: str) -> Iterator[Remark]:
    for section in note.split("\n## ")[1:]:
        heading, *lines = section.split("\n")
        if heading != "Console errors":
            yield Remark(
                heading=heading,
                text="\n".join(line[2:] for line in lines if line.startswith(">")),
                edits=[line[2:] for line in lines if line.startswith("- Change ")],
                reply=bool(_FOLLOW_UP.fullmatch(heading)),
            )


def summary_of(note: str) -> str:
    """The start of its words, on one line."""
    said = (one.text or " ".join(one.edits) for one in remarks_in(note) if not one.reply)
    text = " · ".join(filter(None, (" ".join(one[: MAX_SUMMARY + 1].split()) for one in said)))
    return shortened(text, MAX_SUMMARY)
