"""Taking a typed line apart into its commands, as far as the common shells agree. No I/O."""

import re
import shlex
from typing import NamedTuple

_TOKEN = re.compile(
    r"""\s*(?:
      (?P<comment>\#.*)
    | (?P<copy>\d?>&[\d-])
    | (?P<redirect>&>>?|\d?(?:>>?|<(?!<)))
    | (?P<operator>&&|\|\||\|&|&\||[;|&()])
    | (?P<word>(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|\$\([^()]*\)|`[^`]*`|[^\s'"`\\;|&()<>])++)
    )""",
    re.VERBOSE,
)
_SINGLE_QUOTED = re.compile(r"\\.|'[^']*'")
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""")
_HISTORY = re.compile(r"![^\s=(\"]|\A\^")
ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
PIPES = ("|", "|&", "&|")
_OPEN_ENDED = ("&&", "||", *PIPES)


class Word(NamedTuple):
    """A word without its quotes."""

    text: str
    expands: bool  # The shell may have made anything of it, even no words or several.


class Command(NamedTuple):
    """One simple command in a line, without its redirections."""

    words: tuple[Word, ...]  # From the first that is no assignment.
    start: int  # Its offset in the line.
    in_subshell: bool
    ended_by: str  # The operator after it. Empty for the last.

    @property
    def texts(self) -> list[str]:
        return [word.text for word in self.words]


def parse(line: str) -> list[Command]:
    """The line's commands. None at all if it is unfinished, or refers to the shell's history."""
    if _HISTORY.search(_SINGLE_QUOTED.sub("", line)):
        return []
    commands: list[Command] = []
    words: list[Word] = []
    at = start = depth = 0
    previous = operator = ""
    while at < len(line := line.rstrip()):
        if (token := _TOKEN.match(line, at)) is None:
            return []
        at, kind = token.end(), token.lastgroup or ""
        if kind == "operator":
            operator = token[kind]
            if words:
                commands.append(Command(tuple(words), start, depth > 0, operator))
            elif commands and commands[-1].ended_by == ")":
                commands[-1] = commands[-1]._replace(ended_by=operator)
            words, start = [], at
            depth += {"(": 1, ")": -1}.get(operator, 0)
        elif kind == "word" and previous != "redirect":
            is_assignment = not words and ASSIGNMENT.match(token[kind])
            if not is_assignment:
                words.append(_word(token[kind]))
        previous = kind
    if depth or previous == "redirect" or (previous == "operator" and operator in _OPEN_ENDED):
        return []
    return [*commands, Command(tuple(words), start, False, "")] if words else commands


def _word(written: str) -> Word:
    has_variable = re.search(r"[$`]", _SINGLE_QUOTED.sub("", written))
    has_pattern = re.search(r"[*?\[{~]", _QUOTED.sub("", written))
    try:
        return Word(" ".join(shlex.split(written)), bool(has_variable or has_pattern))
    except ValueError:  # A quote inside a substitution.
        return Word(written, expands=True)
