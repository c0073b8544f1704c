"""Splitting and trimming the patches that `git diff` prints. No I/O."""

import os
import re

TRUNCATED = "… (truncated)"
BINARY = "Binary file, not shown."
_ESCAPES = {
    ord(c): f"\\{e}".encode() for c, e in zip('\a\b\t\n\v\f\r"\\', 'abtnvfr"\\', strict=True)
}
_NEEDS_ESCAPE = re.compile(rb'[\x00-\x1f"\\\x7f]')
_SECTION_START = re.compile(rb"^(?=diff --git )", re.MULTILINE)
_INDEX_LINE = re.compile(rb"^index [0-9a-f]+\.\.([0-9a-f]+)", re.MULTILINE)
_ESCAPED_BYTE = re.compile(rb"\\x([89a-f][0-9a-f])")


def text_of(content: bytes) -> str:
    r"""Bytes as text. One that is not UTF-8 is spelled out, as `\xe9`, so that it can be seen."""
    return content.decode(errors="backslashreplace")


def shown_path(path: str) -> str:
    """A path from git or the disk, as it is sent to clients."""
    return text_of(os.fsencode(path))


def real_path(shown: str) -> str:
    r"""Undo `shown_path`. A name that really has `\xe9` in it looks the same, so try that first."""
    return os.fsdecode(_ESCAPED_BYTE.sub(lambda m: bytes([int(m[1], 16)]), os.fsencode(shown)))


def lines_of(text: str) -> list[str]:
    """Split text as git does: only a line feed ends a line."""
    return text.removesuffix("\n").split("\n") if text else []


def _quoted(path: str) -> bytes:
    """Quote a name as git does with core.quotePath off."""
    raw = os.fsencode(path)
    escaped = _NEEDS_ESCAPE.sub(lambda m: _ESCAPES.get(m[0][0], b"\\%03o" % m[0][0]), raw)
    return raw if escaped == raw else b'"%s"' % escaped


def header(old_path: str, path: str) -> bytes:
    """Build the first line of a file's section. `old_path` is empty unless it was renamed.

    Names with spaces make that line ambiguous to parse, so it is built and looked up instead.
    """
    return b"diff --git %s %s" % (_quoted(f"a/{old_path or path}"), _quoted(f"b/{path}"))


def split_sections(patch: bytes) -> dict[bytes, bytes]:
    """Split a patch into each file's section, by its first line.

    A file that changed type has two sections under the same line, and they are joined.
    """
    sections: dict[bytes, bytes] = {}
    for section in filter(None, _SECTION_START.split(patch)):
        first_line = section.partition(b"\n")[0]
        sections[first_line] = sections.get(first_line, b"") + section
    return sections


def new_id_in(section: bytes) -> str:
    """The object id of a section's new side. Empty if the contents are the same on both sides."""
    ids = _INDEX_LINE.findall(section)
    return text_of(ids[-1]) if ids else ""


def is_binary(section: bytes) -> bool:
    """Whether git declined to show a section's lines."""
    return b"\nBinary files " in section


def hunks_of(section: bytes) -> bytes:
    """What follows the first `@@` line of a section. For a new file, that is just its lines."""
    return section.partition(b"\n@@ ")[2].partition(b"\n")[2]


def line_counts(section: bytes) -> tuple[int, int]:
    """How many lines a section adds, and how many it deletes."""
    hunks = b"".join(b"\n" + hunks_of(part) for part in _SECTION_START.split(section))
    return hunks.count(b"\n+"), hunks.count(b"\n-")


def as_untracked(path: str, section: bytes) -> bytes:
    """Put a new file's section into the form that gothalo gives an untracked file."""
    if is_binary(section):
        return BINARY.encode()
    name = os.fsencode(path).replace(b"\n", b"\\n")
    return b"--- /dev/null\n+++ b/%s\n%s" % (name, hunks_of(section))


def trimmed(patch: bytes, limit: int, *, cut: bool = False) -> tuple[str, bool]:
    """Cut a patch to `limit` bytes. Returns its text, and whether it was cut.

    The text has no final newline, and a cut one ends in a notice that says so.
    """
    if not cut and len(patch) <= limit:
        return text_of(patch).removesuffix("\n"), False
    end = patch.rfind(b"\n", 0, limit) + 1
    if end >= min(limit, len(patch)) // 2:
        return text_of(patch[:end]) + TRUNCATED, True
    # One enormous line, as in a minified file. Half a character would show as stray bytes.
    end = next((at for at in range(limit, limit - 4, -1) if not _continues(patch, at)), limit)
    return f"{text_of(patch[:end])}\n{TRUNCATED}", True


def lines_not_utf8(patch: bytes, text: str) -> list[int]:
    """The lines of a patch's `trimmed` text that have a byte spelled out, counted from 0."""
    if "\\x" not in text:
        return []
    pairs = zip(patch.split(b"\n"), text.removesuffix(TRUNCATED).split("\n"), strict=False)
    return [at for at, (raw, shown) in enumerate(pairs) if not raw.startswith(shown.encode())]


def _continues(content: bytes, at: int) -> bool:
    """Whether the byte at this offset is inside a UTF-8 character."""
    return b"\x80" <= content[at : at + 1] < b"\xc0"
