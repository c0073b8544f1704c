"""One pane's shell, while it is sampled, and the fact that a sample makes."""

import attrs
import trio

from crook.actors.adapters.system.processes import Foreground, Process, ShellProbe
from crook.actors.adapters.system.shells import is_shell
from crook.actors.observers.shells.cues import Cues
from crook.actors.support.paths import relative
from crook.bus import Flag
from crook.bus.facts.herdr import Pane
from crook.bus.facts.shells import Shell


@attrs.define(eq=False)
class Sampled:
    """A pane's shell that is being sampled."""

    pane: Pane
    process: Process
    probe: ShellProbe
    scripted: bool  # Then it is never at a prompt.
    cues: Cues = attrs.field(init=False)
    last: Foreground | None = None
    left_cwd: str | None = None  # The directory before that of `last`.
    answered_at: float = attrs.Factory(trio.current_time)
    is_heard: bool = False  # Its terminal is watched.
    exited: Flag = attrs.Factory(Flag)

    def has_been_under(self, directory: str) -> bool:
        """Whether it is there, or has just left: a sample may find a move before its signal."""
        places = filter(None, (self.last and self.last.cwd, self.left_cwd))
        return any(relative(place, directory) is not None for place in places)

    def fact(self, seen: Foreground) -> Shell:
        is_in_front = seen.group == self.process.pid
        return Shell(
            terminal_id=self.pane.terminal_id,
            pid=self.process.pid,
            started=self.process.started,
            foreground_group=seen.group,
            at_prompt=is_in_front and is_shell(seen.shell_name) and not self.scripted,
            cwd=seen.cwd,
        )
