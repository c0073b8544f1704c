"""Reading a foreground job from the process table. It blocks, so use a thread."""

import os
import shutil
from collections.abc import Mapping, Sequence

import attrs

from crook.actors.adapters.herdr.kinds import recognise
from crook.actors.adapters.system.processes import Process, ProcessTable
from crook.actors.observers.shells.programs import FRAMEWORK_PYTHON
from crook.actors.observers.shells.typed import Arguments, words_of

# Shells set these by themselves, or every start-up file does.
_ALWAYS_DIFFER = frozenset(
    {"_", "PWD", "OLDPWD", "SHLVL", "PATH", "PS1", "LS_COLORS", "LINES", "COLUMNS", "LOGNAME"}
    | {"USER", "VIRTUAL_ENV", "VIRTUAL_ENV_PROMPT"}
)
MAX_DEPTH = 64


@attrs.frozen(kw_only=True)
class Inspection:
    """What a job's processes say about it."""

    children: Sequence[Process] = ()  # The shell's own. The job has ended once they have.
    commands: Sequence[Arguments] = ()  # Of those that the shell or a subshell of it started.
    directory: str | None = None  # The shell's, while the job runs.
    is_agent: bool = False
    # Of the variables that the shell did not start with. Hashes, so that no value is kept.
    # None if the job's cannot be read. If the shell's cannot, these are all of the job's.
    variables: frozenset[int] | None = frozenset()
    plain_words: Arguments = ()  # What starts it again, if it is one process that can say.

    def is_like(self, other: "Inspection") -> bool:
        """Whether both jobs ran the same commands, in one place and showing the same variables."""
        ours, theirs = ((one.commands, one.directory, one.variables) for one in (self, other))
        return bool(self.commands) and ours == theirs


def inspect_job(processes: ProcessTable, shell_pid: int, group: int) -> Inspection:
    """Read the job whose process group this is."""
    members = list(filter(None, map(processes.describe, processes.pids_in_group(group))))
    arguments = {member.pid: processes.arguments(member.pid) for member in members}
    shells_own = processes.arguments(shell_pid)
    shells = {shell_pid} | {pid for pid, words in arguments.items() if words == shells_own}
    started = [p for p in members if p.parent in shells and p.pid not in shells]
    started = [p for p in started if arguments[p.pid]]
    directory = processes.cwd_name(shell_pid)
    environment = processes.environment(started[0].pid) if started else {}
    inherited = processes.environment(shell_pid)
    added = environment.items() - inherited.items()
    variables = frozenset(hash(item) for item in added if item[0] not in _ALWAYS_DIFFER)
    is_plain = len(started) == 1 and started[0].pid == group and bool(environment)
    stays_here = all(processes.cwd_name(p.pid) in (directory, None) for p in members)
    return Inspection(
        children=[member for member in members if member.parent == shell_pid],
        commands=[arguments[process.pid] for process in started],
        directory=directory,
        is_agent=any(recognise(member.name, arguments[member.pid]) for member in members),
        variables=variables if environment else None,
        plain_words=_plain_words(arguments[group], environment) if is_plain and stays_here else (),
    )


def _plain_words(arguments: Arguments, environment: Mapping[str, str]) -> Arguments:
    """The words that start this process again. None if it has replaced them with a title."""
    words = list(words_of(arguments))
    if words[0] == "npm":
        return words if words[1:] in (["start"], ["test"], ["run", words[-1]]) else ()
    if not all(words) or words[-1].endswith(")"):  # A padded title, or one like `node (vitest)`.
        return ()
    path = environment.get("PATH", "")
    for at in (1, 0):  # A script's name is what was typed, and its interpreter was not.
        name = os.path.basename(words[at]) if at < len(words) else ""
        if name and shutil.which(name, path=path) == words[at]:
            return [name, *words[at + 1 :]]
    if words[0].endswith(FRAMEWORK_PYTHON):  # Started by that path, it would be in no venv.
        return ()
    return words if shutil.which(words[0], path=path) else ()


def has_stopped_child(processes: ProcessTable, shell_pid: int) -> bool:
    """Whether the shell has a job that was stopped, as by Ctrl-Z."""
    described = map(processes.describe, processes.pids())
    return any(one and one.parent == shell_pid and one.stopped for one in described)


def belongs_to(processes: ProcessTable, pid: int, group: int) -> bool:
    """Whether a process is in this job, or descends from one that is. It does not block."""
    for _ in range(MAX_DEPTH):
        if pid <= 1 or (process := processes.describe(pid)) is None:
            break
        if process.group == group:
            return True
        pid = process.parent
    return False
