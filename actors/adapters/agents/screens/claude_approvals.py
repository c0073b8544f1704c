"""The dialogs in which Claude Code asks for leave.

Each reader takes the lines between the dialog's top edge and its menu, the menu, and the dialog's
width. It returns None unless the dialog is its own and nothing of it is cut.
"""

import re

import attrs

from crook.actors.adapters.agents.screens.diffs import diff_lines
from crook.actors.adapters.agents.screens.lines import (
    block,
    indent_of,
    is_rule,
    paragraphs,
    sentence,
    trimmed,
)
from crook.actors.adapters.agents.screens.menus import CANCEL, Menu, effect_of
from crook.actors.adapters.agents.screens.shown import Dialog, MenuItem

_CUT = re.compile(r"(?:…| [↑↓])$|… ?[(\[]?\+?[0-9]|[0-9] more (?:line|char)s?\b", re.MULTILINE)
_WITHHELD = re.compile(r"cannot be (?:shown in full|reviewed)|truncated\W*$")
_ADMITS_A_CUT = re.compile(r"n.t (?:be )?show|\b(?:truncated|omitted|hidden)\b")
_ASKING = re.compile(r" +(?:Do you want to|Would you like to)")
_PLAIN_NO = re.compile(r"No(?:, and tell Claude what to do different(?:ly|l?…))?")
_SETTINGS = re.compile(r"Trust this (?:folder|repository)\?|Make auto mode your default")
_EDITS = ("Edit file", "Create file", "Overwrite file")
_LIST_ITEM = re.compile(r" *(?:[-*]|[0-9]+\.) ")
_SIDE_BAR = " │"


def read_permission(content: list[str], menu: Menu, width: int) -> Dialog | None:
    """A tool's use: a heading, what it would do between dashed rules, notes, and the question."""
    asking = max((at for at, line in enumerate(content) if _ASKING.match(line)), default=0)
    items = _permission_items(menu, width)
    if not asking or not items:
        return None
    heading, _, place = content[0].strip().partition("  ")  # Such as "1 of 2", at the right.
    between = content[1:asking]
    tool, _, asker = heading.partition(" · ")
    rules = [at for at, line in enumerate(between) if line.startswith("╌")]
    if len(rules) == 2:
        about, notes = between[: rules[0]], between[rules[1] + 1 :]
        subject = between[rules[0] + 1 : rules[1]]
    elif not rules and tool == "Bash command":  # As older versions draw it.
        about, subject, notes = [], between, []
    else:
        return None
    if not trimmed(subject) or _CUT.search("\n".join(subject + notes)):
        return None
    if _WITHHELD.search(sentence(subject)) or _ADMITS_A_CUT.search(sentence(notes)):
        return None
    title = sentence(content[asking:])
    remarks = [*map(_unbarred_sentence, paragraphs(notes)), asker, place.strip()]
    if tool in _EDITS:
        diff = diff_lines(subject, is_new_file=tool == "Create file")
        path = "".join(line.strip() for line in about)
        context = _lines(path, *remarks)
        body = "\n".join(diff or ())
        return (
            Dialog(kind="edit", title=title, context=context, body=body, items=items)
            if diff and "…" not in path
            else None
        )
    if tool == "Bash command":
        context = _lines(_unbarred_sentence(about), *remarks)
        return Dialog(
            kind="command", title=title, context=context, body=_text(subject), items=items
        )
    context = _lines(tool, _unbarred_sentence(about), *remarks)
    return Dialog(kind="other", title=title, context=context, body=_text(subject), items=items)


def _permission_items(menu: Menu, width: int) -> tuple[MenuItem, ...]:
    """Empty if the desk is amending the Yes or the No, since Enter would send its words along."""
    labels = [entry.label(width) for entry in menu.entries]
    if "Yes" not in labels or not any(map(_PLAIN_NO.fullmatch, labels)):
        return ()
    if not all(
        _PLAIN_NO.fullmatch(label) or re.match(r"Yes\b.*(?<!…)$", label) for label in labels
    ):
        return ()
    chosen = next(
        label for label, entry in zip(labels, menu.entries, strict=True) if entry.selected
    )
    in_field = chosen.startswith("No, and") or "ask again for:" in chosen
    return tuple(
        MenuItem(
            label=label,
            effect=effect_of(label),
            digit=0 if in_field else entry.number,
            escape=effect_of(label) == "decline",
            selected=entry.selected,
        )
        for label, entry in zip(labels, menu.entries, strict=True)
    )


def read_plan(content: list[str], menu: Menu, width: int) -> Dialog | None:
    """A plan. One that scrolls loses a dashed rule, and has an arrow in its margin."""
    margin = indent_of(content[0])
    rules = [at for at, line in enumerate(content) if line[:margin].endswith("╌")]
    if content[0].strip() != "Ready to code?" or len(rules) != 2 or len(menu.entries) < 2:
        return None
    if any(line.endswith(("↑", "↓")) for line in content):
        return None
    *answers, feedback = menu.entries
    if not all(entry.lines[0].startswith("Yes") for entry in answers):
        return None
    items = [
        MenuItem(
            label=entry.label(width),
            effect=effect_of(entry.label(width)),
            digit=0 if feedback.selected else entry.number,
            selected=entry.selected,
        )
        for entry in answers
    ]
    tell = MenuItem(label="Tell Claude what to change", effect="decline", needs_desk=True)
    *notes, asked = paragraphs(["" if is_rule(line) else line for line in content[rules[1] :]]) or [
        []
    ]
    return Dialog(
        kind="plan",
        title=sentence(asked),
        context=_lines(*map(sentence, notes)),
        body=_as_markdown(block(content[rules[0] + 1 : rules[1]])),
        items=(*items, attrs.evolve(tell, selected=feedback.selected), CANCEL),
    )


def _as_markdown(drawn: str) -> str:
    """Fence the tables and the indented code, which Markdown would run together."""
    parts = []
    for run in paragraphs(drawn.split("\n")):
        text = "\n".join(run)
        is_code = not any(map(_LIST_ITEM.match, run)) and any(map(indent_of, run))
        parts.append(f"````\n{text}\n````" if is_code or "│" in text else text)
    return "\n\n".join(parts)


def read_setting(content: list[str], menu: Menu, width: int) -> Dialog | None:
    """Trust in a folder, or the offer of auto mode. Digits do nothing in these."""
    heading = paragraphs(content)[0]
    # A short pane leaves no blank row under the question.
    heading = heading[: next((n for n, line in enumerate(heading, 1) if "?" in line), None)]
    if not _SETTINGS.match(sentence(heading)) or _CUT.search("\n".join(content)):
        return None
    items = tuple(
        MenuItem(
            label=(label := entry.label(width)),
            effect="decline" if effect_of(label) == "decline" else "grant",
            escape=effect_of(label) == "decline",
            selected=entry.selected,
        )
        for entry in menu.entries
    )
    if {item.effect for item in items} != {"grant", "decline"}:
        return None  # A short pane shows only the entry that the cursor is on.
    body = block([line.removeprefix(_SIDE_BAR) for line in content[len(heading) :]])
    return Dialog(kind="other", title=sentence(heading), body=body, items=items)


def _text(lines: list[str]) -> str:
    """Without the bar beside a text of several rows. A wrap cannot be told from a line break."""
    if all(line.startswith(_SIDE_BAR) for line in lines):
        return "\n".join(line[len(_SIDE_BAR) + 1 :] for line in lines)
    return block(lines)


def _unbarred_sentence(lines: list[str]) -> str:
    return sentence([line.removeprefix(_SIDE_BAR) for line in lines])


def _lines(*texts: str) -> str:
    return "\n".join(filter(None, texts))
