"""Stand-ins for systemctl, journalctl and launchctl, which really run the service's command.

    managers = ServiceManagers(home / "bin")  # A folder on PATH.
    cleanup.callback(managers.stop)

What they imitate is described in service_manager_program.py.
"""

import contextlib
import os
import shlex
import signal
import sys
from pathlib import Path

from tests.support import service_manager_program
from tests.support.service_manager_program import Job
from tests.support.waiting import eventually_sync


class ServiceManagers:
    def __init__(self, folder):
        self._state = Path(folder, ".service-managers")
        self._state.mkdir(parents=True)
        self._job = Job(self._state)
        for name in ("systemctl", "journalctl", "launchctl"):
            words = [sys.executable, "-IS", service_manager_program.__file__, self._state, name]
            program = Path(folder, name)
            program.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n')
            program.chmod(0o755)

    @property
    def pid(self):
        """The service's process, or None if it is not running."""
        return self._job.pid

    @property
    def calls(self):
        """Each command line so far, such as "systemctl --user restart crook"."""
        return self._job.read("calls").splitlines()

    @property
    def is_enabled(self):
        """Whether systemd would start the unit at the next login."""
        return self._job.has("enabled")

    def end_session(self):
        """From now on there is no user bus, as under su, and no desktop session, as over ssh."""
        self._job.write("no-session")

    def disable_label(self):
        """Do as `launchctl disable` or `launchctl unload -w` does."""
        self._job.write("disabled")

    def stop(self):
        """End whatever the stand-ins started."""
        if pid := self.pid:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
            try:
                eventually_sync(lambda: not self.pid)
            finally:
                if self.pid:
                    os.killpg(pid, signal.SIGKILL)
