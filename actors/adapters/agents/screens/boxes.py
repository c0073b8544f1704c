"""Agents' input boxes, and whether keys would reach them."""

import re
from collections.abc import Sequence

from crook.actors.adapters.agents.screens.lines import is_in_margin
from crook.actors.adapters.agents.screens.shown import InputBox
from crook.actors.adapters.agents.screens.styled import Row

_TEXT_COLUMN = 2
# A session's name may be set into it, and a long one takes the place of all the dashes before it.
_RULE = re.compile(r"─{3}.*─|─{0,2} \S.* ─+")
_SCROLLED = re.compile(r"^─+ ([↑↓] \d+ more) ")  # Set into a rule: rows that are out of sight.
# Under Claude Code's box: the list of sessions or of subagents has the keys, or a search does.
_CLAUDE_ELSEWHERE = re.compile(
    r"enter to (?:return|open|view|confirm|select)|↑/↓ to |search prompts:"
    r"|esc to (?:cancel|close)|^ +◯ main\b",
    re.IGNORECASE,
)
_CLAUDE_MODE = re.compile(r"-- (?:NORMAL|VISUAL)")
_CLAUDE_STASH = re.compile(r"\bstashed(?: +│.*)?$|draft stashed", re.IGNORECASE)
_BEFORE_HINT = re.compile(r"(. /\S+ ) ")
_CODEX_ELSEWHERE = re.compile(r"reverse-i-search|^ +Browsing\b")
_CODEX_MODE = re.compile(r"\b(?:NORMAL|Vim: Normal|Waiting for startup)\b|\? / esc close")
_CODEX_LOADING = re.compile(r">_ OpenAI Codex .*\n +loading\b")
_CODEX_FOOTER_ROWS = 3


def is_box_rule(line: str) -> bool:
    """Whether it could be the rule above or below a box. So could a line that the model wrote."""
    return bool(_RULE.fullmatch(line.rstrip()))


def find_claude_box(lines: Sequence[str]) -> range | None:
    """The rows of Claude Code's box, which are between the last two rules."""
    return _between_rules(lines, "❯>!")


def _between_rules(lines: Sequence[str], prompts: str) -> range | None:
    rules = [at for at, line in enumerate(lines) if is_box_rule(line)]
    box = range(rules[-2] + 1, rules[-1]) if len(rules) > 1 else None
    if not box:
        return None
    if _out_of_sight(lines[box.start - 1]):  # The row with the prompt is among them.
        prompts += " "
    return box if _is_input([lines[at] for at in box], prompts) else None


def _is_input(lines: Sequence[str], prompts: str) -> bool:
    first, *rest = (line[:_TEXT_COLUMN].rstrip() for line in lines)
    return (first or " ") in set(prompts) and not any(rest)


def claude_box(rows: list[Row]) -> InputBox | None:
    """Its cursor says nothing of the focus: it is also hidden while the terminal has none."""
    box = find_claude_box([row.text for row in rows])
    if box is None or 0 in rows[box.stop].dim:  # The list of sessions has a dim box of its own.
        return None
    footer = [row.text for row in rows[box.stop + 1 :]]
    inside = rows[box.start : box.stop]
    is_empty = _is_placeholder(inside)
    is_for_subagent = is_empty and inside[0].text.startswith("Message @", _TEXT_COLUMN)
    if is_for_subagent or _has_keys_elsewhere(footer, _CLAUDE_ELSEWHERE):
        return None
    notices = rows[max(0, box.start - 2)].text.rstrip()
    above, below = (_out_of_sight(rows[at].text) for at in (box.start - 1, box.stop))
    return InputBox(
        draft="" if is_empty else "\n".join([*above, _typed(_without_hint(inside)), *below]),
        has_command=_has_command(inside[0]),
        has_stash=bool(_CLAUDE_STASH.search(notices)),
        is_inserting=any("-- INSERT" in line for line in footer),
        is_ready=inside[0].text[:1] != "!" and not any(map(_CLAUDE_MODE.search, footer)),
    )


def _out_of_sight(rule: str) -> list[str]:
    """A mark for any rows beyond this rule, so that a part of a draft never passes for all."""
    return [f"[{count}]" for count in _SCROLLED.findall(rule)]


def codex_box(rows: list[Row]) -> InputBox | None:
    """It is shaded if the terminal told Codex its colours, and otherwise between rules."""
    lines = [row.text.rstrip() for row in rows]
    box = _shaded_box(rows) or _between_rules(lines, "›!")
    if box is None or 0 in rows[box.start].dim:  # It is dim while it takes no input.
        return None
    footer = [line for line in lines[box.stop + 1 :] if line]
    if len(footer) > _CODEX_FOOTER_ROWS or _has_keys_elsewhere(footer, _CODEX_ELSEWHERE):
        return None
    # It draws a box at once, with this footer, and may then replace it with a dialog.
    is_starting = [line.strip() for line in footer] in ([], ["? for shortcuts"])
    is_starting |= bool(_CODEX_LOADING.search("\n".join(lines)))
    is_in_mode = lines[box.start][0] == "!" or any(map(_CODEX_MODE.search, footer))
    inside = rows[box.start : box.stop]
    # An empty box always has a placeholder, so one with nothing to see holds spaces.
    draft = "" if _is_placeholder(inside) else _typed(inside) or " " * (lines[box.start] == "›")
    is_ready = not is_starting and not is_in_mode
    return InputBox(draft=draft, has_command=_has_command(inside[0]), is_ready=is_ready)


def _has_keys_elsewhere(footer: list[str], signs: re.Pattern[str]) -> bool:
    """A line in the margin is a list's cursor, or a shell's below the box of a dead agent."""
    return any(is_in_margin(line) or signs.search(line) for line in footer)


def _shaded_box(rows: list[Row]) -> range | None:
    """The last run of rows of one shade, less the blank one at each end."""
    end = max((at for at, row in enumerate(rows) if row.shade), default=0)
    start = max((at + 1 for at in range(end) if rows[at].shade != rows[end].shade), default=0)
    box = range(start + 1, end)
    if not box or rows[start].text.strip() or rows[end].text.strip():
        return None
    if any(is_in_margin(row.text) for row in rows[end:]):  # A prompt in the conversation.
        return None
    return box if _is_input([rows[at].text for at in box], "›!") else None


def _is_placeholder(rows: list[Row]) -> bool:
    """Whether it is all dim, but for the first character, on which the cursor rests."""
    plain = [
        (y, x)
        for y, row in enumerate(rows)
        for x, char in enumerate(row.text)
        if x >= _TEXT_COLUMN and char != " " and x not in row.dim
    ]
    under_cursor = [(0, _TEXT_COLUMN)] if _TEXT_COLUMN in rows[0].inverse else []
    has_dim_text = any(x >= _TEXT_COLUMN and rows[0].text[x] != " " for x in rows[0].dim)
    is_attachment = rows[0].text[_TEXT_COLUMN:].startswith(("[Pasted", "[Image"))
    return has_dim_text and plain in ([], under_cursor) and not is_attachment


def _has_command(row: Row) -> bool:
    """Both agents colour a command that they know."""
    return row.text.startswith("/", _TEXT_COLUMN) and _TEXT_COLUMN in row.coloured


def _without_hint(rows: list[Row]) -> list[Row]:
    """After a command that has no arguments yet, Claude Code names them in grey."""
    if not (typed := _BEFORE_HINT.match(rows[0].text)):
        return rows
    for y, row in enumerate(rows):
        rest = range(0 if y else typed.end(), len(row.text))
        if any(row.text[x] != " " and x not in row.dim | row.coloured for x in rest):
            return rows
    return [rows[0]._replace(text=typed[1])]


def _typed(rows: list[Row]) -> str:
    """Spaces at the end of a row count only as far as the cursor."""
    ends = [max(len(row.text.rstrip()), min(row.inverse, default=0)) for row in rows]
    return "\n".join(row.text[_TEXT_COLUMN:end] for row, end in zip(rows, ends, strict=True))
