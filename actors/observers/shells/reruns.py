"""Deciding whether a job that has ended is one to run again, and by which command. No I/O."""

import shlex
from collections.abc import Sequence, Set

import attrs

from crook.actors.observers.shells.inspection import Inspection
from crook.actors.observers.shells.programs import runs_tests
from crook.actors.observers.shells.syntax import PIPES, Command, parse
from crook.actors.observers.shells.typed import (
    ECHO_SIGNS,
    Entered,
    Screen,
    is_package_manager,
    last_entered,
    words_of,
)
from crook.actors.support.secrets import may_hold_secret
from crook.bus.facts.jobs import NoJob

MAX_COMMAND = 1000
CHANGES_DIRECTORY = ("cd", "pushd", "popd", "z")
RESUMES = ("fg", "%")

NEITHER = NoJob("its last job was neither a server nor a test run.")
MOVED = NoJob("the shell has changed directory since its last job.")
STOPPED = NoJob("its last job was stopped or put in the background, so crook did not see it end.")
UNKNOWN_LINE = NoJob(
    "the line that started its last job is not on the screen, and its processes do not tell it all."
)


@attrs.define(kw_only=True)
class SeenJob:
    """What was learned about a job while it had the terminal."""

    group: int
    inspection: Inspection = attrs.Factory(Inspection)
    line: str = ""  # As typed. Until it has ended, only one that its processes confirm.
    screen: Screen | None = None  # As it was then, if it showed no such line.
    port: int | None = None

    @property
    def is_test_run(self) -> bool:
        processes = map(words_of, self.inspection.commands)
        return any(map(runs_tests, processes)) or ends_in_tests(self.line)

    def echoes_like(self, prompt: str) -> bool:
        """Whether its output has rows that look like commands at this prompt."""
        return prompt in ECHO_SIGNS and any(map(is_package_manager, self.inspection.commands))


def ends_in_tests(line: str) -> bool:
    """Whether the line's last pipeline has a test runner."""
    for count, command in enumerate(reversed(parse(line))):
        if count and command.ended_by not in PIPES:
            break
        if runs_tests(command.texts):
            return True
    return False


def line_of(job: SeenJob, prompt: str, previous: SeenJob | None, earlier: Entered | None) -> str:
    """The line that started the job, now that the shell's prompt is known. Empty if none is known.

    `earlier` is the last line that was entered before it. A job that is just like the `previous`
    one has that one's line, if its own does not show. If its variables are hidden, they may
    differ, so the screen must agree.
    """
    if line := job.line or _unconfirmed_line(job, prompt, earlier):
        return line
    if not previous or not job.inspection.is_like(previous.inspection):
        return ""
    if job.inspection.variables is None:
        return previous.line if _unconfirmed_line(job, prompt, None) == previous.line else ""
    return previous.line


def _unconfirmed_line(job: SeenJob, prompt: str, earlier: Entered | None) -> str:
    """A line that no process confirms is an alias, a function, or a script that ended in `exec`."""
    if job.screen is None or not prompt or job.echoes_like(prompt):
        return ""
    entered = last_entered(job.screen, prompt)
    if not entered or not entered.is_whole or (earlier and earlier.text == entered.text):
        return ""
    names = [command.texts[0] for command in parse(entered.text)]
    return entered.text if names and not any(name.startswith(RESUMES) for name in names) else ""


def command_for(job: SeenJob, exported: Set[int]) -> str | NoJob:
    """What to type to run the job again. `exported` are variables that the shell is known to set.

    With no line, a variable that the shell is not known to set may have been typed on it.
    """
    if job.line:
        return _repeatable(job.line)
    words, variables = job.inspection.plain_words, job.inspection.variables
    if not words or variables is None or not variables <= exported:
        return UNKNOWN_LINE
    # Shells differ in what a backslash means inside quotes.
    return UNKNOWN_LINE if "\\" in "".join(words) else _repeatable(shlex.join(words))


def command_for_unseen(entered: Entered, *, has_moved: bool) -> str | NoJob:
    """What to type to repeat a test run that began and ended between two samples."""
    if not ends_in_tests(entered.text) or entered.did_not_run:
        return MOVED if has_moved else NEITHER
    if not entered.is_whole:
        return NoJob("its last job was too short to see, and its line is wider than the pane.")
    if has_moved and not _changes_directory(parse(entered.text)[0]):
        return MOVED
    return _repeatable(entered.text)


def _repeatable(line: str) -> str | NoJob:
    """The line without the `cd` at its front, which has already taken the shell there."""
    if not (commands := parse(line)) or not line.isprintable() or len(line) > MAX_COMMAND:
        return UNKNOWN_LINE
    if commands[-1].ended_by == "&":
        return STOPPED
    rest = _after_moves(commands)
    if not rest or any(map(_changes_directory, rest)):
        return NoJob("its last line changed directory half-way, so it would not work from here.")
    if len(rest) < len(commands):
        line = line[rest[0].start :].strip().removeprefix("and ")
    if may_hold_secret(line):
        return NoJob("its last line may hold a secret, which crook does not repeat.")
    return line if parse(line) else UNKNOWN_LINE


def _after_moves(commands: Sequence[Command]) -> Sequence[Command]:
    while commands and _changes_directory(commands[0]) and commands[0].ended_by in ("&&", ";"):
        commands = commands[1:]
    return commands


def _changes_directory(command: Command) -> bool:
    name = next((text for text in command.texts if text not in ("and", "or", "builtin")), "")
    return name in CHANGES_DIRECTORY and not command.in_subshell
