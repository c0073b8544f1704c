"""Small pieces of wording that several parts need."""


def counted(count: int, noun: str) -> str:
    """A count with its noun, such as "1 file" or "2 files"."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def one_line(words: str, limit: int) -> str:
    """The text on one line, cut to `limit` characters with an ellipsis."""
    line = " ".join(words.split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def shortened(text: str, limit: int) -> str:
    """The first `limit` characters as they are, and an ellipsis if there were more."""
    return text if len(text) <= limit else f"{text[:limit]}…"
