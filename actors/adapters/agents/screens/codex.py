"""Codex's dialogs. They have no edge, so each is known by its heading."""

import re

from crook.actors.adapters.agents.screens.diffs import diff_lines
from crook.actors.adapters.agents.screens.excerpt import bottom_of, excerpt
from crook.actors.adapters.agents.screens.lines import block, paragraphs, sentence, trimmed, widest
from crook.actors.adapters.agents.screens.menus import CANCEL, Menu, effect_of, numbered_menu
from crook.actors.adapters.agents.screens.shown import Dialog, MenuItem

_ENTER = re.compile(r"\benter (?:to )?(?:confirm|continue|select|submit)\b", re.IGNORECASE)
_ESCAPE = re.compile(r"\besc (?:to )?(?:cancel|back|go back|skip)\b", re.IGNORECASE)
_HEADING = re.compile(r"  (?:Would you like to |Folder access$|Hooks need review$)")
_CUT = re.compile(r"\[… [0-9]+ lines?\]|…$")
_PATCH = re.compile(r"• (?:Edited|Added|Deleted) (.+) \(\+([0-9]{1,9}) -([0-9]{1,9})\)")
_PATCHED_FILE = re.compile(r"  └ (.+) \(\+[0-9]+ -[0-9]+\)")
_PREVIEW_ROWS = 3  # Of each file. Its last may be only the start of a wrapped line.
_MARGIN = "  "


def read_dialog(lines: list[str]) -> Dialog | None:
    """The dialog that ends the screen, going by the keys that its last lines name."""
    footer = sentence(paragraphs(lines[-2:])[-1]) if lines else ""
    if not _ENTER.search(footer) or not any(line.startswith("›") for line in lines):
        return None
    cancel = [CANCEL] if _ESCAPE.search(footer) else []
    menu = numbered_menu(lines)
    if menu is None or len(trimmed(menu.below)) > 2:
        return bottom_of(lines, *cancel)
    # Each entry of the conversation starts in the first column, and the dialog comes after them.
    after = max((at for at, line in enumerate(menu.above) if line[:1].strip()), default=0)
    headings = [at for at in range(after, len(menu.above)) if _HEADING.match(lines[at])]
    if not headings:
        return bottom_of(lines, *cancel)
    content = trimmed(menu.above[headings[0] :])
    before = trimmed(lines[after : headings[0]])
    # With two headings, one is in the model's words, and either may be.
    is_whole = len(headings) == 1 and menu.is_whole and not any(map(_CUT.search, content))
    if is_whole and (dialog := _read(before, content, menu, widest(lines))):
        return dialog
    start = after if _PATCH.fullmatch(lines[after]) else headings[0]
    return excerpt(lines[start:], *cancel, title=sentence(paragraphs(content)[0]))


def _read(before: list[str], content: list[str], menu: Menu, width: int) -> Dialog | None:
    heading = paragraphs(content)[0]
    title, rest = sentence(heading), content[len(heading) :]
    if not title.startswith("Would"):  # Trust in a folder or in hooks. Digits do not pick trust.
        items = _items(menu, width, by_digit=False)
        return Dialog(kind="other", title=content[0].strip(), body=block(content[1:]), items=items)
    items = _items(menu, width, by_digit=True)
    start = next((at for at, line in enumerate(rest) if line.startswith("  $ ")), None)
    if title.endswith("the following command?") and start is not None:
        context = "\n".join(map(sentence, paragraphs(rest[:start])))
        body = "\n".join(line.removeprefix(_MARGIN) for line in rest[start:]).removeprefix("$ ")
        return Dialog(kind="command", title=title, context=context, body=body, items=items)
    if title.endswith("the following edits?") and (diff := _patch(before)):
        return Dialog(kind="edit", title=title, context=block(rest), body=diff, items=items)
    return None


def _items(menu: Menu, width: int, *, by_digit: bool) -> tuple[MenuItem, ...]:
    """A short pane drops the last entries without a sign, so Esc may have to stand for No."""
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


def _patch(entry: list[str]) -> str | None:
    """The patch in the conversation's last entry, if it has as many changed lines as it says.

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
    lines = []
    for path, rows in files[1:] or files:
        if len(rows) >= _PREVIEW_ROWS or (diff := diff_lines(rows)) is None:
            return None
        lines += [f"@@ {path}", *diff]
    return "\n".join(lines)
