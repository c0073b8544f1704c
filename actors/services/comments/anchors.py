"""Finding a line again in a file that has changed. No I/O.

A line is known by its text and by the lines around it. Only a long line that has no twin is known
by its text alone, since a short one, such as `return None`, may be written anew anywhere. When any
doubt is left the line is not found, because a comment that is marked outdated does less harm than
one on the wrong line.
"""

import bisect
import difflib
import hashlib
import heapq
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

import attrs

MAX_TEXT = 2000  # Lines are compared by this many characters.
MAX_CONTEXT_TEXT = 200
CONTEXT_LINES = 6
MAX_COPIES = 2000  # The nearest of them are looked at.
MAX_COMPARED = 20
MAX_DIFFED = 1000
LOOKALIKES = 3
ENOUGH_CONTEXT = 0.4  # A little less than is left when the line next to it has been edited.
DISTINCTIVE_WORDS, DISTINCTIVE_LETTERS = 4, 30


@attrs.frozen
class Context:
    """The lines on each side of a line, the nearest first."""

    above: tuple[str, ...] = ()
    below: tuple[str, ...] = ()

    @classmethod
    def of(cls, above: Iterable[str], below: Iterable[str]) -> "Context":
        def kept(lines: Iterable[str]) -> tuple[str, ...]:
            return tuple(line.strip()[:MAX_CONTEXT_TEXT] for line in lines)[:CONTEXT_LINES]

        return cls(kept(above), kept(below))

    def worded_lines(self) -> set[str]:
        return set(filter(has_words, (*self.above, *self.below)))

    def begins_with(self, part: "Context") -> bool:
        """Whether each side starts with the lines that `part` has on that side."""
        return part == Context(self.above[: len(part.above)], self.below[: len(part.below)])


@attrs.frozen(kw_only=True)
class Anchor:
    """A line as it was when it was commented on. These fields are a stored format."""

    number: int
    text: str
    context: Context = Context()
    digest: str = ""  # Of its file. Empty if the line could not be found there.
    copies: int = 0  # The lines of that file with this text, itself among them.
    rank: int = 0  # How many of those came before it.
    rivals: tuple[Context, ...] = ()  # Of those that it is most easily taken for.


def comparable(text: str) -> str:
    """A line's text as it is stored and compared. A change of line ending is no change."""
    return text[:MAX_TEXT].rstrip("\r")


def has_words(text: str) -> bool:
    """Whether a line says anything of its own. Blanks and brackets are everywhere."""
    return any(map(str.isalnum, text))


def _is_distinctive(text: str) -> bool:
    """Whether a line says so much that it is unlikely to be written twice by chance."""
    words = re.findall(r"[^\W_]+", text)
    return len(words) >= DISTINCTIVE_WORDS and sum(map(len, words)) >= DISTINCTIVE_LETTERS


class Text:
    """A file's lines, indexed by their text."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.lines = [comparable(line) for line in lines]
        content = "\n".join(self.lines).encode(errors="surrogatepass")
        self.digest = hashlib.blake2b(content, digest_size=12).hexdigest()
        self._numbers: dict[str, list[int]] = defaultdict(list)
        for number, line in enumerate(self.lines, 1):
            self._numbers[line].append(number)

    def numbers_of(self, text: str) -> Sequence[int]:
        """The numbers of the lines with this text, in order."""
        return self._numbers.get(text, ())

    def context_of(self, number: int) -> Context:
        above = self.lines[max(0, number - 1 - CONTEXT_LINES) : number - 1]
        return Context.of(reversed(above), self.lines[number : number + CONTEXT_LINES])


def likeness(one: Context, other: Context) -> float:
    """How alike two contexts are. A shared line counts for less the further away it is."""
    return sum(
        1 / (max(block.a, block.b) + offset + 1)
        for ours, theirs in ((one.above, other.above), (one.below, other.below))
        for block in difflib.SequenceMatcher(None, ours, theirs).get_matching_blocks()
        for offset in range(block.size)
        if has_words(ours[block.a + offset])
    )


def _ranked(file: Text, text: str, near: int, context: Context) -> list[tuple[float, int]]:
    """The likeness and number of the lines with this text that best fit a context, best first."""
    known = {*context.above, *context.below} - {""}

    def shared(number: int) -> int:
        around = file.context_of(number)
        return len(known.intersection((*around.above, *around.below)))

    copies = file.numbers_of(text)
    middle = bisect.bisect(copies, near)
    window = copies[max(0, middle - MAX_COPIES // 2) : middle + MAX_COPIES // 2]
    likely = heapq.nlargest(MAX_COMPARED, window, key=lambda n: (shared(n), -abs(n - near)))
    return sorted(((likeness(context, file.context_of(n)), n) for n in likely), reverse=True)


def anchor_at(file: Text, number: int) -> Anchor:
    """Describe a line of a file, so that `find` knows it later."""
    text, context = file.lines[number - 1], file.context_of(number)
    copies = file.numbers_of(text)
    rank = copies.index(number)
    alike = [other for _, other in _ranked(file, text, number, context) if other != number]
    rivals = {*copies[max(0, rank - 1) : rank + 2], *alike[:LOOKALIKES]} - {number}
    return Anchor(
        number=number,
        text=text,
        context=context,
        digest=file.digest,
        copies=len(copies),
        rank=rank,
        rivals=tuple(file.context_of(rival) for rival in sorted(rivals)),
    )


def anchor_as_seen(file: Text | None, number: int, text: str, context: Context) -> Anchor:
    """Describe the line that a person saw, in a file that may have changed while they wrote."""
    seen = Anchor(number=number, text=comparable(text), context=context)
    if file is None or not (copies := file.numbers_of(seen.text)):
        return seen
    if number in copies and file.context_of(number).begins_with(context):
        return anchor_at(file, number)
    found = find(seen, file)
    return anchor_at(file, found) if found else seen


def find(anchor: Anchor, file: Text) -> int | None:
    """The number that the line has in this file, or None if it is gone or cannot be told."""
    if anchor.digest == file.digest:
        return anchor.number
    if not (copies := file.numbers_of(anchor.text)):
        return None
    if anchor.copies <= len(copies) == 1 and _needs_no_context(anchor, copies[0]):
        return copies[0]
    ranked = _ranked(file, anchor.text, anchor.number, anchor.context)
    score = ranked[0][0]
    best = [number for other, number in ranked if other == score]
    if not _is_enough(score, anchor):
        return None
    if len(best) > 1:  # In repeated blocks, only the count can tell.
        same_rank = copies[anchor.rank] if anchor.copies == len(copies) else None
        return same_rank if same_rank in best else None
    context = file.context_of(best[0])
    is_a_rival = any(likeness(rival, context) >= score for rival in anchor.rivals)
    return None if is_a_rival else best[0]


def _needs_no_context(anchor: Anchor, number: int) -> bool:
    """Whether the only line with the anchor's text is its line, whatever is around it now."""
    return has_words(anchor.text) and (
        number == anchor.number or _is_distinctive(anchor.text) or not anchor.context.worded_lines()
    )


def has_left(anchor: Anchor, file: Text) -> bool:
    """Whether most of the lines around it are gone from the file, as after a move to another."""
    around = anchor.context.worded_lines()
    kept = around.intersection(line.strip()[:MAX_CONTEXT_TEXT] for line in file.lines)
    return 2 * len(kept) < len(around)


def find_elsewhere(anchor: Anchor, file: Text) -> int | None:
    """As `find`, in a file that is not known to be the line's own, so its context must match."""
    number = find(anchor, file)
    if number is None or anchor.digest == file.digest:
        return number
    return number if _is_enough(likeness(anchor.context, file.context_of(number)), anchor) else None


def _is_enough(score: float, anchor: Anchor) -> bool:
    """Whether a likeness is that of a large enough share of the anchor's context."""
    return score > ENOUGH_CONTEXT * likeness(anchor.context, anchor.context)


def line_before_gap(old: Text, number: int, new: Text) -> int:
    """The line of `new` that a deleted line of `old` came after. 0 if that is not known."""
    pairs = zip(old.lines[: number - 1], new.lines, strict=False)
    start = sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))
    if number - start > MAX_DIFFED:
        return 0
    ours, theirs = (file.lines[start : start + MAX_DIFFED] for file in (old, new))
    blocks = difflib.SequenceMatcher(None, ours, theirs).get_matching_blocks()
    ends = (b.b + b.size for b in blocks if b.size and b.a + b.size < number - start)
    return start + max(ends, default=0)
