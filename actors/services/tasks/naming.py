"""Names for a task's branch and its folder. No I/O."""

import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable

MAX_READ = 400  # Characters of a prompt.
MAX_WORDS = 5
MAX_LENGTH = 40  # At four bytes each, this is still a file name.
FALLBACK = "task"
FILLERS = frozenset({"a", "an", "the", "please", "can", "could", "would", "you", "i", "we", "lets"})
LOOSE_ENDS = frozenset(
    {"and", "or", "to", "of", "in", "on", "for", "with", "so", "that", "when", "is", "at", "from"}
)
_URL = re.compile(r"https?://\S*?/?([^\s/?#]+)/?(?:[?#]\S*)?(?!\S)")


def _words(text: str) -> list[str]:
    """The runs of letters and digits, in any script. Many scripts write vowels as marks."""
    words, word = [], ""
    for char in f"{unicodedata.normalize('NFKC', text).lower()} ":
        if char.isalnum() or (word and unicodedata.category(char) in ("Mn", "Mc")):
            word += "" if "VARIATION SELECTOR" in unicodedata.name(char, "") else char
        elif word and char not in "'\u2019\u200c\u200d":
            words.append(word)
            word = ""
    return words


def branch_for(prompt: str) -> str:
    """A valid name made of the prompt's first words. Of a link, only the last part counts."""
    words = _words(_URL.sub(r"\1", prompt.strip()[:MAX_READ]))
    words = [word for word in words if word not in FILLERS][:MAX_WORDS]
    while len(words) > 1 and (words[-1] in LOOSE_ENDS or len("-".join(words)) > MAX_LENGTH):
        words.pop()
    return "-".join(words)[:MAX_LENGTH] or FALLBACK


def folder_for(branch: str) -> str:
    """A folder's name. Herdr's own choice keeps only ASCII, so other scripts would all collide."""
    return "-".join(_words(branch))[:MAX_LENGTH].rstrip("-") or FALLBACK


def first_free(name: str, is_taken: Callable[[str], object]) -> str:
    """The name, or else the first of name-2, name-3 and so on that is not taken."""
    numbered = (f"{name}-{number}" for number in itertools.count(2))
    return next(one for one in itertools.chain([name], numbered) if not is_taken(one))


def folded(name: str) -> str:
    """A name as a disk that ignores case sees it."""
    return unicodedata.normalize("NFC", name).casefold()


def clash(branch: str, names: Iterable[str]) -> str:
    """The name that rules this one out, or "". git cannot have both `fix` and `fix/vat`."""
    own = f"{folded(branch)}/"
    others = ((f"{folded(name)}/", name) for name in names)
    return next(
        (name for other, name in others if own.startswith(other) or other.startswith(own)), ""
    )
