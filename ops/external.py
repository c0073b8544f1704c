"""Running the system's programs from a command, which may block."""

import shlex
import subprocess
from typing import NamedTuple

from crook.ops.errors import UserError

DEADLINE = 120.0  # `systemctl restart` waits for the old daemon, and then for the new.


class Outcome(NamedTuple):
    """How a command ended, and all that it printed."""

    command: str
    ok: bool
    output: str

    @property
    def summary(self) -> str:
        """The first line. launchctl's second advises root, which is wrong for an agent."""
        return self.output.strip().partition("\n")[0].rstrip(".") or "no reason given"

    def check(self, fix: str = "") -> None:
        """Raise UserError if the command failed."""
        if not self.ok:
            raise UserError(f"`{self.command}` failed: {self.summary}. {fix}".strip())


def run_command(*command: str, within: float = DEADLINE) -> Outcome:
    """Run a program with no input. One that is missing or hangs has simply failed."""
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=within,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return Outcome(shlex.join(command), False, str(error))
    return Outcome(shlex.join(command), done.returncode == 0, done.stderr + done.stdout)
