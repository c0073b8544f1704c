"""Reading an agent's screen. No I/O, and no input is an error."""

import hashlib
import re

import attrs

MAX_LINES = 80
_RULE = re.compile(r"\s*[╭╰]?[─━╌]{6,}[╮╯]?\s*")
_OPTION = re.compile(r"\s*([❯›>]?)\s*([0-9]{1,2})\.\s+(\S.*)")
_FRAME = re.compile(r"^\s*│ ?|\s*│\s*$")
_HOT_KEY = re.compile(r"\s*\((?:[a-z]|esc|shift\+tab)\)$")
_ASKING = re.compile(r"\?$|do you want to|would you like to|allow this", re.IGNORECASE)
_FOOTER = re.compile(r"esc to |enter to |tab to |ctrl\+\w to |esc dismiss", re.IGNORECASE)
_DIALOG_KEYS = re.compile(r"esc to (cancel|decline)|enter to (confirm|select)", re.IGNORECASE)
MODES = {
    "manual mode on": "default",
    "default mode on": "default",
    "accept edits on": "acceptEdits",
    "plan mode on": "plan",
    "auto mode on": "auto",
    "bypass permissions on": "bypassPermissions",
}


@attrs.frozen(kw_only=True)
class Option:
    """One choice in an agent's menu."""

    index: int  # 0 for one that has only a key.
    label: str
    selected: bool = False  # It is what Enter accepts.
    key: str = ""


@attrs.frozen(kw_only=True)
class Question:
    """What a blocked agent asks, with the text that explains it and its menu."""

    text: str = ""
    detail: str = ""
    options: tuple[Option, ...] = ()

    @property
    def fingerprint(self) -> str:
        """A hash that tells two questions apart when Herdr saw no change of status between them."""
        return hashlib.sha256(ascii(self).encode()).hexdigest()[:16]


def lines_of(screen: str) -> list[str]:
    """The screen's last lines that are not blank, without the sides of any box."""
    lines = [_FRAME.sub("", line).rstrip() for line in screen.splitlines()]
    return [line for line in lines if line.strip()][-MAX_LINES:]


def text_lines(screen: str) -> list[str]:
    """As `lines_of`, but unindented and without horizontal rules."""
    return [line.strip() for line in lines_of(screen) if not _RULE.fullmatch(line)]


def permission_mode(screen: str) -> str | None:
    """The mode that Claude Code's footer shows, if any."""
    footer = "\n".join(lines_of(screen)[-6:]).lower()
    found = re.findall("|".join(MODES), footer)
    return MODES[found[-1]] if found else None


def ends_in_dialog(screen: str, kind: str) -> bool:
    """Whether Claude Code shows a dialog, going by the keys that its last line names.

    It gains dialogs faster than Herdr gains rules for them, and each ends by naming its keys.
    """
    return kind == "claude" and any(map(_DIALOG_KEYS.search, lines_of(screen)[-1:]))


def _menu(lines: list[str]) -> tuple[int, tuple[Option, ...]]:
    """Find the last numbered menu: where it starts, and its options.

    The lines between options describe them, and are skipped.
    """
    matches = [(at, match) for at, line in enumerate(lines) if (match := _OPTION.fullmatch(line))]
    start = max((at for at, match in matches if match[2] == "1"), default=len(lines))
    options: list[Option] = []
    for at, match in matches:
        if at >= start and int(match[2]) == len(options) + 1:
            label = _HOT_KEY.sub("", match[3])
            options.append(Option(index=int(match[2]), label=label, selected=bool(match[1])))
    return start, tuple(options)


def _joined(lines: list[str]) -> str:
    return "\n".join(line.strip() for line in lines if not _RULE.fullmatch(line))


def _cursor_menu(lines: list[str]) -> tuple[int, tuple[Option, ...]]:
    """Find a menu with no numbers: where its cursor is, and the option there.

    Only that option is one key away.
    """
    at = max((at for at, line in enumerate(lines) if line.lstrip().startswith("❯ ")), default=0)
    if not at or "enter to " not in lines[-1].lower() or any(map(_RULE.fullmatch, lines[at:])):
        return len(lines), ()
    return at, (Option(index=0, label=lines[at].lstrip()[1:].strip(), selected=True),)


def claude_question(screen: str) -> Question:
    """Read one of Claude Code's dialogs."""
    lines = lines_of(screen)
    start, options = _menu(lines)
    if not any(option.selected for option in options):  # A numbered list in its prose.
        start, options = _cursor_menu(lines)
    above = [line for line in lines[:start] if options or not _FOOTER.search(line)]
    while above and _RULE.fullmatch(above[-1]):
        above.pop()
    rules = (at + 1 for at, line in enumerate(above) if _RULE.fullmatch(line) and "╌" not in line)
    dialog = above[max(rules, default=max(0, len(above) - 12)) :]
    # The question ends the dialog, or else heads it.
    asking = next((at for at in (-1, 0) if dialog and _ASKING.search(dialog[at].strip())), None)
    asked = "" if asking is None else dialog.pop(asking).strip()
    if len(options) == 1 and re.search("esc to (cancel|decline)", screen, re.IGNORECASE):
        options += (_escape("No"),)
    return Question(text=asked, detail=_joined(dialog), options=options)


def codex_question(screen: str) -> Question:
    """Read one of Codex's dialogs."""
    lines = lines_of(screen)
    start, options = _menu(lines)
    if not any(option.selected for option in options):
        return plain_question(screen)
    asking = [at for at in range(start) if _ASKING.search(lines[at].strip())]
    # Its reason is often a question too, and comes after the real one.
    at = next((at for at in reversed(asking) if not lines[at].strip().startswith("Reason:")), None)
    if at is None:
        return Question(detail=_joined(lines[max(0, start - 6) : start]), options=options)
    return Question(text=lines[at].strip(), detail=_joined(lines[at + 1 : start]), options=options)


def opencode_question(screen: str) -> Question:
    """Read one of opencode's dialogs, which have a bar down their left side."""
    runs: list[list[str]] = [[]]
    for line in screen.splitlines():
        if line.lstrip().startswith("┃"):
            runs[-1] += filter(str.strip, [line.lstrip()[1:].rstrip()])
        elif runs[-1]:
            runs.append([])
    # Tool output has the same bar, so a run counts only with the dialog's own words.
    for run in reversed(runs):
        words = _joined(run).lower()
        start, options = _menu(run)
        if "permission required" in words:
            choices = (Option(index=0, label="Allow once", selected=True), _escape("Reject"))
            detail = [line for line in run[1:] if "allow once" not in line.lower()]
            return Question(text="Permission required", detail=_joined(detail), options=choices)
        if options and start and "esc dismiss" in words:
            dismiss = _escape("Dismiss")
            return Question(
                text=run[0].strip(), detail=_joined(run[1:start]), options=(*options, dismiss)
            )
    return plain_question(screen)


def _escape(label: str) -> Option:
    return Option(index=0, label=label, key="esc")


def plain_question(screen: str) -> Question:
    """Guess at any agent's question: the last line with a question mark."""
    lines = text_lines(screen)[-12:]
    asked = next((line for line in reversed(lines) if "?" in line), "")
    return Question(text=asked, detail="\n".join(lines))


PARSERS = {"claude": claude_question, "codex": codex_question, "opencode": opencode_question}


def question_on(screen: str, kind: str) -> Question:
    """Read the question on the screen of this kind of agent."""
    return PARSERS.get(kind, plain_question)(screen)


def last_message(screen: str) -> str:
    """What an agent last said, going by the bullets that Claude Code and Codex put before it."""
    lines = lines_of(screen)
    start = max(
        (at for at, line in enumerate(lines) if line.startswith(("⏺", "●", "•"))), default=None
    )
    if start is None:
        return ""
    said = [lines[start][1:]]
    for line in lines[start + 1 :]:
        if not line.startswith("  "):
            break
        said.append(line)
    return _joined(said)
