"""Markdown as one line of plain text. No I/O."""

import functools
import re
from typing import TYPE_CHECKING

from crook.actors.support.text import one_line

if TYPE_CHECKING:
    from markdown_it.rules_inline import StateInline

MAX_QUOTED = 240
MAX_PARSED = 2000
# Agents write __init__.py far more often than they mean bold by it.
_KEPT = {"softbreak": " ", "hardbreak": " ", "__": "__"}
_TICK = re.compile(r"\A\[[ xX]\] ")
_STAR = re.compile(r"(?:\*\*/)?\*(?=\.\w|\d)")


def _keep_star(state: "StateInline", silent: bool) -> bool:
    """A rule for the parser: the stars of `*.ts` and `2*3` stress nothing."""
    if star := _STAR.match(state.src, state.pos, state.posMax):
        state.pending += "" if silent else star[0]
        state.pos = star.end()
    return bool(star)


@functools.lru_cache(256)
def _plain(markdown: str) -> str:
    from markdown_it import MarkdownIt  # A daemon with nothing to quote need not load it.

    parser = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
    parser.inline.ruler.before("emphasis", "star", _keep_star)
    blocks = []
    for token in parser.parse(markdown):
        parts = (_KEPT.get(one.markup or one.type, one.content) for one in token.children or ())
        blocks.append(_TICK.sub("", "".join(parts)) if token.children else token.content)
    return one_line(" ".join(blocks), MAX_QUOTED)


def plain_start(markdown: str) -> str:
    """The start of a message, without its Markdown marks."""
    return _plain(markdown[:MAX_PARSED]) if markdown else ""
