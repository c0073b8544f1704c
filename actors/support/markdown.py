"""Markdown as one line of plain text. No I/O."""

import functools
import re

from crook.actors.support.text import one_line

MAX_QUOTED = 240
MAX_PARSED = 2000
# Agents write __init__.py far more often than they mean bold by it.
_KEPT = {"softbreak": " ", "hardbreak": " ", "__": "__"}
_TICK = re.compile(r"\A\[[ xX]\] ")


@functools.lru_cache(256)
def _plain(markdown: str) -> str:
    from markdown_it import MarkdownIt  # A daemon with nothing to quote need not load it.

    parser = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
    blocks = []
    for token in parser.parse(markdown):
        parts = (_KEPT.get(one.markup or one.type, one.content) for one in token.children or ())
        blocks.append(_TICK.sub("", "".join(parts)) if token.children else token.content)
    return one_line(" ".join(blocks), MAX_QUOTED)


def plain_start(markdown: str) -> str:
    """The start of a message, without its Markdown marks."""
    return _plain(markdown[:MAX_PARSED]) if markdown else ""
