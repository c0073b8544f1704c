"""Finding on a screen the line that was typed to start a job. No I/O.

A job's processes cannot say that: npm rewrites its arguments, and they know nothing of `a && b`
or of which variables were set on the line. They can confirm a line that the screen shows.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from crook.actors.adapters.system.prompts import (
    is_bare,
    is_same_prompt,
    readings,
    split_prompt,
    width_of,
)
from crook.actors.observers.shells.programs import (
    FRAMEWORK_PYTHON,
    PACKAGE_MANAGERS,
    prints_text,
    program_name,
)
from crook.actors.observers.shells.syntax import Command, Word, parse

Arguments = Sequence[str]

MAX_INTERPRETER_WORDS = 4  # As in `env node --flag script`.
PROMPT_START = 6  # Characters by which a prompt is known in the middle of a row.
ECHO_SIGNS = ("$", ">")  # Package managers print the script that they run after one of these.
ECHO_WITHIN = {"$": 2, ">": 3}  # Rows below their own line.
_DID_NOT_RUN = re.compile(
    r"not found|unknown command|no such file|permission denied|missing script|no rule to make"
    r"|no module named",
    re.IGNORECASE,
)


class Screen(NamedTuple):
    """Rows of plain text, and the width at which they wrap."""

    rows: Sequence[str]
    columns: int
    has_scrolled: bool = False  # The rows fill the pane, so what is above them led up to them.

    @property
    def prompt(self) -> str:
        """The prompt in the last row. Empty if there is none."""
        found = split_prompt(self.rows[-1], self.columns) if self.rows else None
        return found.prompt if found else ""


class Entered(NamedTuple):
    """What follows a prompt that is no longer the last row."""

    text: str
    is_whole: bool  # Otherwise it may go on in the next row.
    did_not_run: bool  # There is no such command, or this may be a line of a file.


def confirmed_line(screen: Screen, processes: Sequence[Arguments]) -> str:
    """The last line entered, if it has a command for each of these processes. Otherwise empty."""
    echoes = any(map(is_package_manager, processes))
    later: set[str] = set()
    for at in reversed(range(len(screen.rows))) if processes else ():
        if (row := split_prompt(screen.rows[at], screen.columns)) is None:
            if _may_have_started(screen.rows[at], screen.columns, processes):
                break
            continue
        lines = readings(screen.rows, at, screen.columns)
        if fitting := [line for line in lines if _accounts_for(parse(line), processes)]:
            is_stale = any(is_same_prompt(row.prompt, other) for other in later)
            return fitting[0] if len(fitting) == 1 and not is_stale else ""
        if not (echoes and row.prompt in ECHO_SIGNS):
            later.add(row.prompt)
    return ""


def last_entered(screen: Screen, prompt: str, known: str = "") -> Entered | None:
    """The last line on these rows that follows such a prompt, with no process to confirm it.

    `known` was the last when the shell was last seen at its prompt. If a later one printed a file,
    what looks like further lines at a bare prompt may be that file's.
    """
    found: Entered | None = None
    echoes_end, after_text = -1, False
    for at, text in enumerate(screen.rows):
        row = split_prompt(_as_before_redraw(text, prompt), screen.columns)
        if row is None or not is_same_prompt(row.prompt, prompt):
            found = None if _may_be_garbled_line(text, prompt) else found
            continue
        if at <= echoes_end or not row.typed or row.typed.endswith("^C"):
            continue
        after = " ".join(screen.rows[at + 1 : at + 2])
        commands = [command.texts for command in parse(row.typed)]
        did_not_run = after_text or bool(_DID_NOT_RUN.search(after))
        found = Entered(row.typed, not row.may_wrap, did_not_run)
        after_text |= is_bare(prompt) and any(map(prints_text, commands[:1]))
        after_text &= row.typed != known
        if any(map(is_package_manager, commands)):
            echoes_end = at + ECHO_WITHIN.get(row.prompt, 0)
    return found


def _as_before_redraw(row: str, prompt: str) -> str:
    """Undo what bash does to a pasted line after `^C`: it draws it again, two cells to the left."""
    start = f"^C{prompt} "[:-2]
    is_redrawn = row.startswith(start) and len(row) >= len(start) + 4 and row[-4:-2] == row[-2:]
    return f"{prompt} {row[len(start) : -2]}" if is_redrawn else row


def _may_be_garbled_line(row: str, prompt: str) -> bool:
    """bash draws over its own prompt if that follows output with no line end, such as `^C`."""
    has_prompt = len(prompt) >= PROMPT_START and prompt[:PROMPT_START] in row
    return has_prompt or _follows_interrupt(row)


def _may_have_started(row: str, columns: int, processes: Sequence[Arguments]) -> bool:
    """Whether a row after `^C` may be their garbled line, and not what they said as they ended."""
    words = (word for one in processes for word in words_of(one)[:MAX_INTERPRETER_WORDS])
    names = {"npx", *map(program_name, words)} - {""}
    may_wrap = width_of(row) >= columns - 1
    return _follows_interrupt(row) and (may_wrap or any(name in row for name in names))


def _follows_interrupt(row: str) -> bool:
    return row.startswith("^C") and row.strip("^C") != ""


def words_of(arguments: Arguments) -> Arguments:
    """A process's arguments, or the words of the title that npm has put in their place."""
    is_title = bool(arguments) and arguments[0].partition(" ")[0] == "npm"
    return " ".join(arguments).split() if is_title else arguments


def is_package_manager(arguments: Arguments) -> bool:
    """Whether it is npm or one like it, perhaps under `node`."""
    return any(program_name(word) in PACKAGE_MANAGERS for word in words_of(arguments)[:2])


def _accounts_for(commands: Sequence[Command], processes: Sequence[Arguments]) -> bool:
    return all(any(_started(one, arguments) for one in commands) for arguments in processes)


def _started(command: Command, arguments: Arguments) -> bool:
    """Whether typing this may have left a process with these arguments.

    A wrapper such as `env` is gone from their front, and a script's interpreter is added there.
    """
    words = words_of(arguments)
    if words[0] == "npm":
        return _fits_npm_title(command, words[1:])
    paths = (at for at, word in enumerate(words[:MAX_INTERPRETER_WORDS]) if at and "/" in word)
    starts = (0, next(paths, 0))  # The program, or the script that it interprets.
    return any(
        _names(word, words[at]) and _expands_to(command.words[typed_at + 1 :], words[at + 1 :])
        for typed_at, word in enumerate(command.words)
        for at in starts
    )


def _names(word: Word, program: str) -> bool:
    """Whether a typed word is this program. A path must agree whole: a redraw may have cut it."""
    is_as_typed = not word.expands and not program.endswith(FRAMEWORK_PYTHON)
    if "/" in word.text and "/" in program and is_as_typed:
        return f"/{program}".endswith(f"/{word.text.lstrip('./')}")
    return program_name(word.text) == program_name(program)


def _expands_to(words: Sequence[Word], arguments: Arguments) -> bool:
    """Whether the shell may have made these arguments of these words."""
    ends = {0}  # How many of the arguments the words so far may have made.
    for word in words:
        if word.expands and ends:
            ends = set(range(min(ends), len(arguments) + 1))
        else:
            ends = {end + 1 for end in ends if [*arguments[end : end + 1]] == [word.text]}
    return len(arguments) in ends


def _fits_npm_title(command: Command, title: Arguments) -> bool:
    """npm's title has its arguments unquoted, less its own options, and `exec` for `npx`."""
    names = [program_name(text) for text in command.texts]
    if (at := next((n for n, name in enumerate(names) if name in ("npm", "npx")), None)) is None:
        return False
    words = [Word("exec", expands=False)] if names[at] == "npx" else []
    has_options, previous = True, ""
    for word in command.words[at + 1 :]:
        if has_options and word.text == "--":
            has_options = False
        elif has_options and (word.text.startswith("-") or previous.startswith("-")):
            words.append(Word(word.text, expands=True))  # An option or its value: in it or not.
        else:
            words += [Word(part, word.expands) for part in word.text.split()]
        previous = word.text
    return not title or _expands_to(words, title)  # For a moment it is `npm` alone.
