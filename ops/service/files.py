"""The files that make crook a service. No I/O."""

import plistlib
import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

LABEL = "dev.crook.daemon"
EXIT_TIMEOUT = 20  # Seconds from launchd's SIGTERM to its SIGKILL. Its own default can be 5.


class Job(NamedTuple):
    """What a service runs."""

    command: Sequence[str]
    environment: Mapping[str, str]
    directory: str


def _systemd_quote(word: str) -> str:
    """Quote one word for a systemd unit file."""
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("%", "%%")
    return f'"{escaped}"'


def systemd_unit(job: Job) -> str:
    """Return a systemd user unit that runs the job."""
    variables = "\n".join(
        f"Environment={_systemd_quote(f'{k}={v}')}" for k, v in job.environment.items()
    )
    program, *arguments = map(_systemd_quote, job.command)
    # systemd puts variables into the arguments, but not into the program's path.
    command = " ".join([program, *(word.replace("$", "$$") for word in arguments)])
    return f"""\
[Unit]
Description=crook: what is worth doing to each Herdr pane
# At boot the tailnet address may take a while to appear, so never stop trying.
StartLimitIntervalSec=0

[Service]
Type=notify
ExecStart={command}
WorkingDirectory={job.directory.replace("%", "%%")}
{variables}
Restart=on-failure
RestartSec=5

[Install]
WantedBy=default.target
"""


def launchd_plist(job: Job, log: str) -> str:
    """Return a launchd agent that runs the job, with its output in the file `log`."""
    agent = {
        "Label": LABEL,
        "ProgramArguments": list(job.command),
        "EnvironmentVariables": dict(job.environment),
        "WorkingDirectory": job.directory,
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ExitTimeOut": EXIT_TIMEOUT,
        "ProcessType": "Interactive",  # Stops macOS from stretching the sampling timer.
        "StandardOutPath": log,
        "StandardErrorPath": log,
    }
    return plistlib.dumps(agent).decode()


def rc_script(job: Job, user: str) -> str:
    """Return a FreeBSD rc.d script that runs the job as `user`."""
    variables = [f"{name}={value}" for name, value in job.environment.items()]
    supervised = shlex.join(
        ["-R", "5", "-S", "-T", "crook", "-u", user, "/usr/bin/env", *variables, *job.command]
    )
    return f"""\
#!/bin/sh
# PROVIDE: crook
# REQUIRE: LOGIN
# KEYWORD: shutdown

. /etc/rc.subr

name=crook
rcvar=crook_enable
load_rc_config $name
: "${{crook_enable:=NO}}"

crook_chdir={shlex.quote(shlex.quote(job.directory))}
pidfile=/var/run/crook.pid
command=/usr/sbin/daemon
command_args={shlex.quote(f"-f -P /var/run/crook.pid {supervised}")}

run_rc_command "$1"
"""
