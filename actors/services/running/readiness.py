"""Whether a shell is at an empty prompt, by its screen and its terminal's settings. No I/O."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from crook.actors.adapters.system.prompts import is_same_prompt, split_prompt, width_of
from crook.actors.adapters.system.shells import has_line_editor
from crook.actors.adapters.system.terminals import TerminalState

HALF_TYPED = "Something is already typed at the shell's prompt."
UNFINISHED = "The shell is waiting for the rest of a command."
READING = "The shell is waiting for an answer, or is still running a command."
SEARCHING = "The shell is searching its history."
NO_PROMPT = "The terminal's last line is output, or a prompt that crook does not recognise."
STARSHIP_CONTINUES = "∙"

_SEARCH = re.compile(r"\((?:failed )?(?:reverse-)?i-search\)|(?:failing )?\w+-i-search:|search:")
# bash's and dash's bare sign, and zsh's list of what is open, such as `for dquote>`.
_CONTINUATION = re.compile(
    r"(?:(?:[bd]?quote|cmd(?:and|or|subst)|(?:err)?pipe|heredocd?|for(?:each)?|while|until|repeat"
    r"|select|if|then|else|elif(?:-then)?|case|function|subsh|cursh|array|math(?:subst)?|cond"
    r"|brace(?:param)?|always) ?)*>"
)
_ASKS = ("read>", "#?", "?#")  # fish's `read`, and `select` in bash and zsh.
_READS = re.compile(r"(?:\A|[;&|{] *)(?:(?:while|do|then) )?(?:read|vared|select)\b")
_QUESTION = re.compile(r"\?|[\[(]y(?:es)?/n|pass(?:word|phrase)", re.IGNORECASE)


class Look(NamedTuple):
    """A shell that has its terminal, as it is at one moment."""

    pid: int
    shell: str
    directory: str | None
    terminal: TerminalState
    rows: list[str]

    @property
    def objection(self) -> str:
        return objection(self.rows, self.terminal, self.shell)


def is_waiting(terminal: TerminalState, shell: str) -> bool:
    """Whether the terminal is set as it is while this shell waits for a line."""
    # A line editor leaves raw mode to run a builtin. Without one, only a password is not echoed.
    return terminal.is_raw or (terminal.echoes and not has_line_editor(shell))


def objection(rows: Sequence[str], terminal: TerminalState, shell: str) -> str:
    """Why what is typed now would not be a command by itself. Empty at an empty prompt."""
    last = rows[-1] if rows else ""
    if _SEARCH.match(last):
        return SEARCHING
    if not is_waiting(terminal, shell) or last.startswith(_ASKS):
        return READING
    if (row := split_prompt(last, terminal.columns)) is None:
        return UNFINISHED if last == STARSHIP_CONTINUES else NO_PROMPT
    if _CONTINUATION.fullmatch(row.prompt):
        return UNFINISHED
    if row.typed or _continues_a_line(rows, terminal.columns):
        return HALF_TYPED
    return READING if _is_a_question(row.prompt, rows[:-1], terminal.columns) else ""


def _is_a_question(prompt: str, above: Sequence[str], columns: int) -> bool:
    """Whether a builtin may have printed this prompt, as `read -e -p 'name> '` does."""
    earlier = [row for text in above if (row := split_prompt(text, columns))]
    if any(is_same_prompt(row.prompt, prompt) for row in earlier[-1:]):
        return False
    if earlier and _READS.search(earlier[-1].typed):
        return True
    is_wording = prompt.endswith(">") and not re.search(r"[~/@]", prompt)
    return is_wording and not any(row.prompt == prompt for row in earlier)


def _continues_a_line(rows: Sequence[str], columns: int) -> bool:
    """Whether the last row may be the end of a long line, which happens to end as prompts do."""
    for row in reversed(rows[:-1]):
        if width_of(row) < columns - 1:
            break
        if (above := split_prompt(row, columns)) and above.may_wrap:
            # A line that was entered, and printed nothing, is followed by the same prompt.
            return above.prompt[:2] != rows[-1][:2].rstrip() and not _is_frame(row)
    return False


def _is_frame(row: str) -> bool:
    """Whether it is the upper line of a prompt that is drawn across the pane."""
    return re.search(r"[─·\ue0b0-\ue0bf]| {3}", row) is not None


def may_be_asking(rows: Sequence[str]) -> bool:
    """Whether the last row reads like a question, as a start-up file may ask."""
    return not rows or _QUESTION.search(rows[-1]) is not None


def shows_typed(before: Sequence[str], after: Sequence[str], text: str) -> bool:
    """Whether the text has appeared at the prompt that was the last row, however it wraps.

    Only ASCII is compared, because a shell may spell out other characters or a terminal lose them.
    """
    shown = iter(_visible_ascii(_from_prompt(before, after)))
    return after != before and all(char in shown for char in _visible_ascii(text))


def has_gained(before: Sequence[str], after: Sequence[str], text: str) -> bool:
    """Whether the last row has gained this text and no other, perhaps before a right-hand part."""
    expected = _visible_ascii("".join(before[-1:]) + text)
    return sorted(_visible_ascii(_from_prompt(before, after))) == sorted(expected)


def _from_prompt(before: Sequence[str], after: Sequence[str]) -> str:
    """The rows of `after`, joined, from the one that was the last. The screen may have scrolled."""
    above = list(before[:-1])
    scrolled = next(n for n in range(len(above) + 1) if after[: len(above) - n] == above[n:])
    return "".join(after[len(above) - scrolled :])


def _visible_ascii(text: str) -> str:
    return re.sub(r"[^!-~]", "", text)
