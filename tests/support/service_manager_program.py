"""The program behind the stand-ins of service_managers.py: `STATE-FOLDER NAME ARGUMENTS...`.

A job gets only the environment and directory that its file gives, and is not started again when
it ends. launchctl follows launchd's published source (842) and users' reports of later ones:

- `bootout` sends SIGTERM and returns. The job is listed until it has ended.
- `bootstrap` fails with error 5 while the job is listed, once more after that, when the label is
  disabled, and when the group may write the file. It succeeds whatever becomes of the program.
- With no desktop session, all of gui/UID answers error 125.
"""

import contextlib
import os
import plistlib
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path


class Job:
    """The one service, whose state is a folder of small files."""

    def __init__(self, folder):
        self.folder = Path(folder)

    def has(self, name):
        return (self.folder / name).exists()

    def read(self, name):
        with contextlib.suppress(FileNotFoundError):
            return (self.folder / name).read_text()
        return ""

    def write(self, name, text=""):
        (self.folder / name).write_text(text)

    def clear(self, *names):
        for name in names:
            (self.folder / name).unlink(missing_ok=True)

    @property
    def pid(self):
        return int(self.read("pid") or 0) or None

    def spawn(self, command, environment, directory, log):
        """Start the command under a parent that stays to note how it ends."""
        self.clear("status")
        started, starting = os.pipe()
        if os.fork():
            os.close(starting)
            os.read(started, 1)
            return
        try:
            os.setsid()
            for descriptor in range(3):
                os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
            status = 78  # launchd's, for a job that it could not run.
            with contextlib.suppress(OSError), open(log, "ab") as output:
                options = {"stdout": output, "stderr": output, "start_new_session": True}
                process = subprocess.Popen(command, env=environment, cwd=directory, **options)
                self.write("pid", str(process.pid))
                os.close(starting)
                status = process.wait()
            self.write("status", str(status))
            self.clear("pid")
        finally:
            os._exit(0)

    def terminate(self):
        if pid := self.pid:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)

    def stop(self):
        self.terminate()
        while self.pid:
            time.sleep(0.02)


def fail(status, message):
    print(message, file=sys.stderr)
    sys.exit(status)


def systemctl(job, arguments):
    if job.has("no-session"):
        fail(1, "Failed to connect to bus: No medium found")
    # The manager does not share the shell's XDG_CONFIG_HOME, but follows a linked unit.
    unit = Path(job.read("linked") or Path.home() / ".config/systemd/user/crook.service")
    match arguments:
        case ["--user", "show-environment"]:
            print(f"HOME={Path.home()}")
        case ["--user", "daemon-reload"]:
            job.write("unit", unit.read_text() if unit.exists() else "")
        case ["--user", "enable", name]:
            if os.path.isabs(name):
                job.write("linked", name)
                job.write("unit", Path(name).read_text())
            elif not unit.exists():
                fail(1, "Failed to enable unit: Unit file crook.service does not exist.")
            job.write("enabled")
        case ["--user", "restart", "crook"]:
            job.stop()
            start_unit(job)
        case ["--user", "stop", "crook"] | ["--user", "disable", "--now", "crook"]:
            job.clear(*(("enabled", "linked") if "disable" in arguments else ()))
            job.stop()
        case ["--user", "is-active", "crook"]:
            print("active" if job.pid else "inactive")
            sys.exit(0 if job.pid else 3)
        case _:
            fail(1, f"The stand-in does not know {arguments}.")


def start_unit(job):
    """Run the unit as it was last loaded, and wait for READY=1 as for `Type=notify`."""
    lines = [line.partition("=") for line in job.read("unit").replace("%%", "%").splitlines()]
    unit = {key: value for key, _, value in lines}
    variables = [shlex.split(value)[0] for key, _, value in lines if key == "Environment"]
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as folder,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices,
    ):
        notices.bind(f"{folder}/notify")
        notices.settimeout(0.05)
        job.spawn(
            shlex.split(unit["ExecStart"].replace("$$", "$")),
            dict(pair.split("=", 1) for pair in variables) | {"NOTIFY_SOCKET": f"{folder}/notify"},
            unit.get("WorkingDirectory", Path.home()),
            job.folder / "journal",
        )
        while job.pid:
            with contextlib.suppress(TimeoutError):
                if notices.recv(100) == b"READY=1":
                    return
    fail(1, "Job for crook.service failed because the control process exited with error code.")


def journalctl(job, _):
    print(job.read("journal"), end="")


def launchctl(job, arguments):
    if job.has("no-session"):
        fail(125, "Could not print domain: 125: Domain does not support specified action")
    if job.has("leaving") and not job.pid:
        job.clear("label", "leaving")
    domain = f"gui/{os.getuid()}"
    loaded = f"{domain}/{job.read('label')}"
    match arguments:
        case ["print", target] if target == domain:
            print(f"{domain} = {{\n\ttype = login\n}}")
        case ["print", target] if target == loaded:
            print(f"{target} = {{\n\tstate = {'running' if job.pid else 'not running'}")
            print(f"\tlast exit code = {job.read('status') or '(never exited)'}\n}}")
        case ["print", _]:
            fail(113, "Bad request.\nCould not find service in domain for user gui")
        case ["enable", _]:
            job.clear("disabled")
        case ["bootout", target] if target == loaded:
            job.write("leaving")
            job.write("settling")
            job.terminate()
        case ["bootout", _]:
            fail(3, "Boot-out failed: 3: No such process")
        case ["bootstrap", target, path] if target == domain:
            bootstrap(job, Path(path))
        case _:
            fail(64, f"The stand-in does not know {arguments}.")


def bootstrap(job, path):
    is_refused = any(map(job.has, ("label", "settling", "disabled"))) or path.stat().st_mode & 0o22
    if not job.has("label"):
        job.clear("settling")
    if is_refused:
        advice = "Try re-running the command as root for richer errors."
        fail(5, f"Bootstrap failed: 5: Input/output error\n{advice}")
    agent = plistlib.loads(path.read_bytes())
    job.write("label", agent["Label"])
    job.spawn(
        agent["ProgramArguments"],
        {"PATH": "/usr/bin:/bin:/usr/sbin:/sbin"} | agent.get("EnvironmentVariables", {}),
        agent.get("WorkingDirectory", "/"),
        agent.get("StandardErrorPath", os.devnull),
    )


if __name__ == "__main__":
    state, program, *given = sys.argv[1:]
    with open(f"{state}/calls", "a") as calls:
        print(program, *given, file=calls)
    {"systemctl": systemctl, "journalctl": journalctl, "launchctl": launchctl}[program](
        Job(state), given
    )
