"""The files that make crook a service. No I/O."""

import plistlib
import shlex
from collections.abc import Mapping, Sequence

LABEL = "dev.crook.daemon"


def _systemd_quote(word: str) -> str:
    """Quote one word for a systemd unit file."""
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("%", "%%")
    return f'"{escaped}"'


def systemd_unit(command: Sequence[str], environment: Mapping[str, str]) -> str:
    """Return a systemd user unit that runs `command`."""
    variables = "\n".join(
        f"Environment={_systemd_quote(f'{k}={v}')}" for k, v in environment.items()
    )
    return f"""\
[Unit]
Description=crook: what is worth doing to each Herdr pane
# At boot the tailnet address may take a while to appear, so never stop trying.
StartLimitIntervalSec=0

[Service]
Type=notify
ExecStart={" ".join(_systemd_quote(word).replace("$", "$$") for word in command)}
{variables}
Restart=on-failure
RestartSec=5

[Install]
WantedBy=default.target
"""


def launchd_plist(command: Sequence[str], environment: Mapping[str, str], log: str) -> str:
    """Return a launchd agent that runs `command`, with its output in the file `log`."""
    job = {
        "Label": LABEL,
        "ProgramArguments": list(command),
        "EnvironmentVariables": dict(environment),
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ProcessType": "Interactive",  # Stops macOS from stretching the sampling timer.
        "StandardOutPath": log,
        "StandardErrorPath": log,
    }
    return plistlib.dumps(job).decode()


def rc_script(command: Sequence[str], environment: Mapping[str, str], user: str) -> str:
    """Return a FreeBSD rc.d script that runs `command` as `user`."""
    variables = [f"{name}={value}" for name, value in environment.items()]
    supervised = shlex.join(
        ["-R", "5", "-S", "-T", "crook", "-u", user, "/usr/bin/env", *variables, *command]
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

pidfile=/var/run/crook.pid
command=/usr/sbin/daemon
command_args={shlex.quote(f"-f -P /var/run/crook.pid {supervised}")}

run_rc_command "$1"
"""
