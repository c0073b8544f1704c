"""Codex's dialogs. They have no edge, so each is known by its heading."""

import re

from crook.actors.adapters.agents.screens.diffs import diff_lines
from crook.actors.adapters.agents.screens.excerpt import bottom_of, excerpt
from crook.actors.adapters.agents.screens.lines import (
    block,
    is_in_margin,
    paragraphs,
    sentence,
    trimmed,
    widest,
)
from crook.actors.adapters.agents.screens.menus import CANCEL, Menu, effect_of, numbered_menu
from crook.actors.adapters.agents.screens.shown import Dialog, MenuItem

_ENTER = re.compile(r"\benter (?:to )?(?:confirm|continue|select|submit)\b", re.IGNORECASE)
_ESCAPE = re.compile(r"\besc (?:to )?(?:cancel|back|go back|skip)\b", re.IGNORECASE)
_HEADING = re.compile(r"  (?:Would you like to |Folder access$|Hooks need review$)")
_QUESTION = re.compile(r"  Question [0-9]+/[0-9]+")
_STARTUP = ("  Folder access", "  Hooks need review")
_AT_MENU = re.compile(r"› [0-9]\. |[↑↓]$")
_CUT = re.compile(r"\[… [0-9]+ lines?\]|…$")
_PATCH = re.compile(r"• (?:Edited|Added|Deleted) (.+) \(\+([0-9]{1,9}) -([0-9]{1,9})\)")
_PATCHED_FILE = re.compile(r"  └ (.+) \(\+[0-9]+ -[0-9]+\)")
_PREVIEW_ROWS = 3  # Of each file. Its last may be only the start of a wrapped line.
_MARGIN = "  "
_TIMER = re.compile(r"\((?:[0-9]+[hm] )*[0-9]+s • ")
_QUEUE = re.compile(r"• (?:Queued follow-up|Messages to be submitted)")


def is_working(lines: list[str]) -> bool:
    """Whether the last entry is a running timer, as in "• Working (2s • esc to interrupt)"."""
    entries = [line for line in lines if line[:1].strip("›─ ") and not _QUEUE.match(line)]
    return any(map(_TIMER.search, entries[-1:]))


def read_dialog(lines: list[str]) -> Dialog | None:
    """The dialog that ends the screen, going by the keys that its last lines name."""
    last = paragraphs(lines[-2:])[-1] if lines else []
    # With a line in the margin last, it is a shell's below what a dead agent left.
    footer = "" if any(map(is_in_margin, last[-1:])) else sentence(last)
    if not _ENTER.search(footer) or not any(line.startswith(("›", "  ›")) for line in lines):
        return _without_footer(trimmed(lines))
    cancel = [CANCEL] if _ESCAPE.search(footer) else []
    menu = numbered_menu(lines)
    if menu is None or len(trimmed(menu.below)) > 2:
        return bottom_of(lines, *cancel)
    # Each entry of the conversation starts in the first column, and the dialog comes after them.
    after = max((at for at, line in enumerate(menu.above) if is_in_margin(line)), default=0)
    headings = [at for at in range(after, len(menu.above)) if _HEADING.match(lines[at])]
    if not headings:
        own = (at for at in range(after, len(menu.above)) if _QUESTION.match(lines[at]))
        return bottom_of(lines[next(own, 0) :], *cancel)
    content = trimmed(menu.above[headings[0] :])
    before = trimmed(lines[after : headings[0]])
    # With two headings, one is in the model's words, and either may be.
    is_whole = len(headings) == 1 and menu.is_whole and not any(map(_CUT.search, content))
    # The true heading has a blank row above it, in a pane of any height.
    is_whole = is_whole and headings[0] > 0 and not lines[headings[0] - 1]
    if is_whole and (dialog := _read(before, content, menu, widest(lines))):
        return dialog
    start = after if _PATCH.fullmatch(lines[after]) else headings[0]
    return excerpt(lines[start:], *cancel, title=_title(content))


def _title(content: list[str]) -> str:
    return content[0].strip() if content[0] in _STARTUP else sentence(paragraphs(content)[0])


def _without_footer(lines: list[str]) -> Dialog | None:
    """A dialog of the start that has the screen to itself, and no room for its last lines."""
    is_alone = all(_AT_MENU.match(line) for line in lines if is_in_margin(line))
    is_there = bool(lines) and lines[0] in _STARTUP and is_alone
    return excerpt(lines, title=lines[0].strip()) if is_there else None


def _read(before: list[str], content: list[str], menu: Menu, width: int) -> Dialog | None:
    title, rest = _title(content), content[len(paragraphs(content)[0]) :]
    if content[0] in _STARTUP:  # Trust in a folder or in hooks. Digits do not pick trust.
        if menu.below[:1] != [""] or "…" in block(content):
            return None  # A short pane drops the blank rows, and then the paths, without a sign.
        items = _items(menu, width, by_digit=False)
        return Dialog(kind="other", title=title, body=block(content[1:]), items=items)
    if not menu.entries[-1].lines[-1].endswith("(esc)"):
        return None  # A short pane cuts the menu without a sign, even within a grant's scope.
    items = _items(menu, width, by_digit=True)
    # A wrapped reason may have a row that starts in the same way, but no blank one before it.
    starts = (at for at, line in enumerate(rest) if line.startswith("  $ ") and not rest[at - 1])
    start = next(starts, None)
    if title.endswith("the following command?") and start is not None:
        context = "\n".join(map(sentence, paragraphs(rest[:start])))
        body = "\n".join(line.removeprefix(_MARGIN) for line in rest[start:]).removeprefix("$ ")
        return Dialog(kind="command", title=title, context=context, body=body, items=items)
    if title.endswith("the following edits?") and (diff := _patch(before, _destinations(rest))):
        return Dialog(kind="edit", title=title, context=block(rest), body=diff, items=items)
    return None


def _items(menu: Menu, width: int, *, by_digit: bool) -> tuple[MenuItem, ...]:
    items = []
    for entry in menu.entries:
        label = entry.label(width)
        opens_a_list = label == "Review hooks"
        effect = "choose" if opens_a_list else effect_of(label)
        is_escape = entry.lines[-1].endswith("(esc)") or (effect == "decline" and not by_digit)
        items.append(
            MenuItem(
                label=label,
                effect=effect,
                digit=entry.number if by_digit else 0,
                escape=is_escape,
                needs_desk=opens_a_list,
                selected=entry.selected,
            )
        )
    return (*items, *([] if any(item.escape for item in items) else [CANCEL]))


def _destinations(content: list[str]) -> list[str]:
    """The files that an edit's dialog names, without spaces, since a path may wrap."""
    return "".join("".join(content).split()).split("Destination:")[1:]


def _patch(entry: list[str], destinations: list[str]) -> str | None:
    """The patch in the conversation's last entry, if it is whole and is of these files.

    The dialog itself names only the files, and the entry folds a longer patch away.
    """
    summary = _PATCH.fullmatch(entry[0]) if entry else None
    if summary is None:
        return None
    files: list[tuple[str, list[str]]] = [(summary[1], [])]
    for row in entry[1:]:
        if named := _PATCHED_FILE.fullmatch(row):
            files.append((named[1], []))
        elif row and row.strip() != "+ Show details":
            files[-1][1].append(row)
    signs = "".join(re.findall(r"^ +[0-9]+ ([+-])", "\n".join(entry), re.MULTILINE))
    if (signs.count("+"), signs.count("-")) != (int(summary[2]), int(summary[3])):
        return None
    files, lines = files[1:] or files, []
    endings = ["/" + path.replace(" ", "").lstrip("/") for path, _ in files]
    if len(files) != len(destinations) or not all(map(str.endswith, destinations, endings)):
        return None  # It is an earlier patch, as when a subagent asks.
    for path, rows in files:
        if len(rows) >= _PREVIEW_ROWS or (diff := diff_lines(rows)) is None:
            return None
        lines += [f"@@ {path}", *diff]
    return "\n".join(lines)
