"""Splitting and trimming what `git diff` prints. No I/O."""

import os
import re

TRUNCATED = "… (truncated)"
BINARY = "Binary file, not shown."
_ESCAPES = {
    ord(c): f"\\{e}".encode() for c, e in zip('\a\b\t\n\v\f\r"\\', 'abtnvfr"\\', strict=True)
}
_NEEDS_ESCAPE = re.compile(rb'[\x00-\x1f"\\\x7f]')
_SECTION_START = re.compile(rb"^(?=diff --git )", re.MULTILINE)


def _quoted(path: str) -> bytes:
    """Quote a name as git does with core.quotePath off."""
    raw = os.fsencode(path)
    escaped = _NEEDS_ESCAPE.sub(lambda m: _ESCAPES.get(m[0][0], b"\\%03o" % m[0][0]), raw)
    return raw if escaped == raw else b'"%s"' % escaped


def header(old_path: str, path: str) -> bytes:
    """Build the first line of a file's section.

    Names with spaces make that line ambiguous to parse, so it is built and looked up instead.
    """
    return b"diff --git %s %s" % (_quoted(f"a/{old_path}"), _quoted(f"b/{path}"))


def split_sections(patch: bytes) -> dict[bytes, bytes]:
    """Split a patch into each file's section, by its first line.

    A file that changed type has two sections under the same line, and they are joined.
    """
    sections: dict[bytes, bytes] = {}
    for section in filter(None, _SECTION_START.split(patch)):
        first_line = section.partition(b"\n")[0]
        sections[first_line] = sections.get(first_line, b"") + section
    return sections


def parse_numstat(listing: str) -> dict[str, tuple[int, int]]:
    """Lines added and deleted, by new path. A binary file has none."""
    counts = {}
    fields = iter(listing.split("\0"))
    for field in fields:
        if field.count("\t") < 2:
            continue
        added, deleted, path = field.split("\t", 2)
        if not path:  # A rename: its two names follow.
            _, path = next(fields, ""), next(fields, "")
        counts[path] = (_number(added), _number(deleted))
    return counts


def _number(text: str) -> int:
    return int(text) if text.isascii() and text.isdigit() and len(text) < 18 else 0


def trimmed(patch: bytes, limit: int, *, cut: bool = False) -> tuple[str, bool]:
    """Cut a patch to `limit` bytes. Returns its text, and whether it was cut.

    The text has no final newline, and a cut one ends in a notice that says so.
    """
    if not cut and len(patch) <= limit:
        return patch.decode(errors="replace").removesuffix("\n"), False
    kept = patch[:limit]
    whole_lines = kept[: kept.rfind(b"\n") + 1]
    if len(whole_lines) < len(kept) // 2:  # One enormous line, as in a minified file.
        whole_lines = kept + b"\n"
    return whole_lines.decode(errors="ignore") + TRUNCATED, True
