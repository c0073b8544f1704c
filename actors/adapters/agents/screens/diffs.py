"""The numbered lines in which agents draw an edit, as the lines of a unified diff."""

import re
from collections.abc import Sequence

_NUMBER = re.compile(r" *+[0-9]+(?: |$)")
_GAPS = ("...", "⋮")


def diff_lines(rows: Sequence[str], *, is_new_file: bool = False) -> list[str] | None:
    """Each row without its number, or None if one is not understood.

    A wrapped line stays wrapped, each part with its sign: the screen does not keep the spaces at
    the break. A new file is drawn with no signs.
    """
    lines: list[str] = []
    gutter = 0
    for row in rows:
        if gutter and not row[:gutter].strip():
            rest = row[gutter if is_new_file else gutter + 1 :]
            lines += [lines[-1][0] + rest] if rest else []
        elif number := _NUMBER.match(row):
            gutter = len(number[0].rstrip()) + 1
            lines.append(f"+{row[gutter:]}" if is_new_file else row[gutter:] or " ")
            if lines[-1][0] not in " +-":
                return None
        elif row.strip() in _GAPS:
            gutter = 0
            lines.append("@@")
        else:
            return None
    return lines or None
