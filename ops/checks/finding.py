"""The result of one check, and how it is printed."""

from typing import NamedTuple

from rich.text import Text

from crook.ops.commands.output import sanitised, show

OK, NOTE, BROKEN = "ok", "note", "broken"
STYLES = {OK: "green", NOTE: "yellow", BROKEN: "bold red"}
RAISE_WATCHES = "Raise it: sudo sysctl fs.inotify.max_user_watches=524288"


class Finding(NamedTuple):
    """What was found, and what to do about it."""

    level: str
    text: str
    fix: str = ""

    def show(self) -> None:
        show(Text.assemble(sanitised(f"{self.level:8}", STYLES[self.level]), sanitised(self.text)))
        if self.fix:
            show(sanitised(f"{'':8}{self.fix}", "dim"))
