"""Working out the command that starts an agent again, from the one that started it. No I/O.

A first prompt that went again would be acted on again. So a word is kept only if it is known to
be an option or an option's value, and one that could be either makes the restart refuse.
"""

import re
from collections import deque
from collections.abc import Sequence

from crook.actors.services.control.options import SYNTAXES, Fate, Option, Syntax, Takes
from crook.actors.support.errors import Conflict
from crook.actors.support.text import one_line

CONVERSATION_ID = re.compile(r"\w[\w-]{0,199}", re.ASCII)
_OPTION = re.compile(r"--?[A-Za-z][\w-]*(=.*)?", re.DOTALL)
# In a kind that crook does not know, an option so named may hold a prompt or pick a conversation.
_SUSPECT = re.compile("prompt|message|query|resume|continue|restore|session|fork|worktree|^-[^-]")
_UNKNOWN_KIND = Syntax(options={}, resume="")


class CannotRestart(Conflict):
    """The agent could not be started again as it was, so it is left running."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"{reason} It was left running: restart it in the terminal.")


def arguments_for_restart(kind: str, old: Sequence[str], conversation: str = "") -> list[str]:
    """The arguments for a new agent, which resumes `conversation` if one is given.

    `old` is what came after the program's name. Raises CannotRestart.
    """
    syntax = SYNTAXES.get(kind, _UNKNOWN_KIND)
    kept = _kept(kind, syntax, deque(old))
    if not conversation:
        return kept
    if not syntax.resume or not CONVERSATION_ID.fullmatch(conversation):
        raise CannotRestart(f"crook does not know how to make {kind} resume this conversation.")
    return [syntax.resume, conversation, *kept]


def _kept(kind: str, syntax: Syntax, words: deque[str]) -> list[str]:
    """The options with their values, less those that must not be given twice."""
    kept: list[str] = []
    positionals: list[str] = []
    while words and (word := words.popleft()) != "--":
        if not _is_option(word):
            positionals.append(word)
            continue
        option, word = _look_up(kind, syntax, word, words)
        name, has_value, _ = word.partition("=")
        if option.fate is Fate.REFUSE:
            raise CannotRestart(f"crook cannot start {kind} again with {name}.")
        is_whole = has_value or (not word.startswith("--") and len(word) > 2)
        values = [] if is_whole else _take_values(name, option.takes, words)
        if option.fate is Fate.KEEP_IF_NAMED and not (is_whole or values):
            raise CannotRestart(f"crook cannot take {kind} back to the work tree that {name} made.")
        if option.fate is not Fate.DROP:
            kept += [word, *values]
    if positionals and (positionals[0] in syntax.other_commands or syntax is _UNKNOWN_KIND):
        raise _unclear(kind, positionals[0])
    if words and not (syntax.takes_prompt and syntax.options):  # What follows "--".
        raise _unclear(kind, words[0])
    return kept if syntax.takes_prompt else [*positionals, *kept]


def _is_option(word: str) -> bool:
    return word.startswith("-") and word != "-"


def _look_up(kind: str, syntax: Syntax, word: str, rest: deque[str]) -> tuple[Option, str]:
    """The option that a word begins with, and the word. The rest of a cluster goes to `rest`."""
    name = word.partition("=")[0]
    if name in syntax.options:
        return syntax.options[name], word
    if short := syntax.options.get(word[:2]):
        if short.takes is not Takes.NOTHING:  # As in -mopus.
            return short, word
        rest.appendleft(f"-{word[2:]}")  # As in -cd.
        return short, word[:2]
    # Newer versions have more options. One that stands alone, or has its value after =, is whole.
    if not _OPTION.fullmatch(word) or _SUSPECT.search(name):
        raise _unclear(kind, name)
    if name == word and rest and not _is_option(rest[0]):
        raise CannotRestart(
            f"crook cannot tell whether the word after {name} is its value or a first prompt."
        )
    return Option(Takes.NOTHING, Fate.KEEP), word


def _take_values(name: str, takes: Takes, words: deque[str]) -> list[str]:
    """Remove an option's values from the front of `words`, as the agent's own parser did."""
    values = []
    if takes in (Takes.ONE, Takes.MANY):
        if not words:  # The process table does not show an empty last argument.
            raise CannotRestart(f"crook cannot read the value that the agent's {name} had.")
        values.append(words.popleft())
    elif takes is Takes.MAYBE_ONE and words and not _is_option(words[0]):
        values.append(words.popleft())
    while takes is Takes.MANY and words and not _is_option(words[0]):
        values.append(words.popleft())
    return values


def _unclear(kind: str, word: str) -> CannotRestart:
    return CannotRestart(f"crook cannot tell what {one_line(word, 40)!r} meant to {kind}.")
