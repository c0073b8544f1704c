"""The command line. Each command imports what it needs when it runs, so that all start quickly."""

import io
import os
import sys
from collections.abc import Sequence
from typing import Annotated, Literal

from cyclopts import App, Parameter

from crook import __version__
from crook.ops.errors import UserError

app = App(
    name="crook",
    help="Tells your phone what is worth doing to each Herdr pane.",
    version=__version__,
    default_parameter=Parameter(negative=()),
)
app.register_install_completion_command()
devices = App(name="devices", help="List the paired devices, or revoke one.")
app.command(devices)
service = App(name="service", help="Run crook as a service that starts by itself.")
app.command(service)

Manager = Annotated[
    Literal["systemd", "launchd", "rc.d"] | None, Parameter(help="If not this system's usual one.")
]
Hidden = Annotated[bool, Parameter(show=False)]
Json = Annotated[bool, Parameter(help="Print JSON, for scripts.")]


@app.command
def setup(
    *,
    yes: Annotated[bool, Parameter(name=("--yes", "-y"))] = False,
    undo: bool = False,
    no_service: bool = False,
) -> None:
    """Get HTTPS on your tailnet, install the service and the agents' hooks, and pair a phone.

    Parameters
    ----------
    yes
        Do not ask first.
    undo
        Remove all that it added. Paired devices and your work are kept.
    no_service
        Leave it to you to keep `crook serve` running.
    """
    from crook.ops.commands import setup

    if undo:
        setup.undo(ask=not yes)
    else:
        setup.run(ask=not yes, with_service=not no_service)


@app.command
def serve(
    *,
    addr: str | None = None,
    panes: Literal["auto", "herdr", "builtin"] | None = None,
    public_url: str | None = None,
    log_format: Literal["text", "json"] | None = None,
    nudge: bool = False,
) -> None:
    """Run the daemon.

    Parameters
    ----------
    addr
        HOST:PORT to listen on, or `tailscale`. The default is 127.0.0.1:8787.
    panes
        Where panes come from. `auto` uses Herdr if it is installed or running.
    public_url
        The URL at which phones reach crook, if a proxy stands in front of it.
    log_format
        How to write logs.
    nudge
        Also serve Nudge's extension, on 127.0.0.1:8791.
    """
    from crook.ops.daemon.imports import prepare_imports

    prepare_imports()

    from crook.ops.daemon.settings import load_settings
    from crook.ops.folders import Folders
    from crook.ops.log_file import keep_small

    folders = Folders.find()
    keep_small(folders.log_file)
    flags = {"addr": addr, "panes": panes, "public_url": public_url, "log_format": log_format}
    settings = load_settings(folders.config_file, flags | {"nudge": nudge or None})

    from crook.ops.daemon.serve import run_daemon
    from crook.ops.lifetime import run_until_signalled
    from crook.ops.logs import configure_logs

    configure_logs(settings.log_format)
    run_until_signalled(lambda: run_daemon(settings, folders))


@app.command
def host(
    *, socket: str | None = None, shell_in: str | None = None, tethered: Hidden = False
) -> None:
    """Run the built-in pane host, which stands in for Herdr.

    Parameters
    ----------
    socket
        Where to listen. The default is where `crook serve --panes builtin` looks.
    shell_in
        Open one shell in this directory at the start.
    """
    from crook.ops.commands.host import run

    run(socket, shell_in, tethered=tethered)


@app.command
def watch(*panes: str, json: Json = False) -> None:
    """Show each pane's chips as they change.

    Parameters
    ----------
    panes
        Only these panes.
    """
    from crook.ops.commands.watch import run

    run(panes, as_json=json)


@app.command
def suggestions(pane: str, /, *, json: Json = False) -> None:
    """Show one pane's chips."""
    from crook.ops.commands.reads import show_suggestions

    show_suggestions(pane, as_json=json)


@app.command
def explain(pane: str, /, *, json: Json = False) -> None:
    """Say why each kind of chip is or is not in a pane's row."""
    from crook.ops.commands.reads import show_explanation

    show_explanation(pane, as_json=json)


@app.command
def ports(pane: str = "", *, json: Json = False) -> None:
    """List the web servers on this machine, or in one pane."""
    from crook.ops.commands.reads import show_ports

    show_ports(pane, as_json=json)


@app.command
def pair(*, for_app: Annotated[bool, Parameter(name="--app")] = False, url: str = "") -> None:
    """Show a QR code that pairs a phone.

    Parameters
    ----------
    for_app
        Make the code for gothalo's app, not for the phone's camera.
    url
        The URL at which the phone reaches crook, if not `public_url`.
    """
    from crook.ops.commands.pairing import show_code

    show_code(for_app=for_app, url=url)


@app.command
def demo(*, addr: str = "127.0.0.1:0") -> None:
    """Take a tour, with scratch repos, real shells and a scripted agent.

    Parameters
    ----------
    addr
        HOST:PORT to listen on, or `tailscale` to take the tour on a phone.
    """
    from crook.ops.demo.tour import run

    run(addr)


@app.command
def extension(*, token: bool = False) -> None:
    """Print the folder of the Chrome extension for commenting on pages.

    Parameters
    ----------
    token
        Print a new token for it instead, which is good for reviews only.
    """
    from crook.ops.commands.pairing import show_extension

    show_extension(token=token)


@devices.default
def list_devices(*, json: Json = False) -> None:
    from crook.ops.commands.pairing import show_devices

    show_devices(as_json=json)


@devices.command
def revoke(device_id: str, /) -> None:
    """Lock a device out at once."""
    from crook.ops.commands.pairing import revoke_device

    revoke_device(device_id)


@app.command
def status(*, json: Json = False) -> None:
    """Show the daemon's sessions and actors."""
    from crook.ops.commands.inside import show_status

    show_status(as_json=json)


@app.command
def facts(*, follow: bool = False) -> None:
    """Print the facts on the bus, one JSON object a line.

    Parameters
    ----------
    follow
        Go on, printing each one that changes.
    """
    from crook.ops.commands.inside import show_facts

    show_facts(keep_following=follow)


@app.command
def integrate(*, remove: bool = False) -> None:
    """Install Claude Code's hooks, so that its questions reach the phone whole.

    Parameters
    ----------
    remove
        Take them out again.
    """
    from crook.ops.commands.integrate import run

    run(remove=remove)


@app.command
def doctor() -> None:
    """Check the set-up, and say how to mend what is wrong."""
    from crook.ops.commands.doctor import run

    run()


@app.command
def import_gothalo(folder: str | None = None, /) -> None:
    """Carry gothalo's devices, server id and address over, so that paired phones keep working."""
    from crook.ops.commands.import_gothalo import run

    run(folder)


@service.command
def install(
    *,
    addr: str | None = None,
    manager: Manager = None,
    only_print: Annotated[bool, Parameter(name="--print")] = False,
) -> None:
    """Install and start the service, with this shell's PATH.

    Parameters
    ----------
    addr
        As for `crook serve`. Without it, config.toml decides.
    only_print
        Print the service file, and change nothing.
    """
    from crook.ops.commands import service

    service.install(manager, addr, only_print=only_print)


@service.command
def uninstall(*, manager: Manager = None) -> None:
    """Stop and remove the service. Settings and devices are kept."""
    from crook.ops.commands import service

    service.uninstall(manager)


@service.command(name="status")
def service_status(*, manager: Manager = None) -> None:
    """Say whether the service is installed and running."""
    from crook.ops.commands import service

    service.status(manager)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. A UserError becomes one line on standard error, and exit status 1."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # Chips hold arrows, and a locale may be ASCII.
        sys.stdout.reconfigure(errors="replace")
    failure: BaseException | None = None
    is_interrupted = False
    try:
        app(arguments)
    except* UserError as errors:
        failure = errors
    except* BrokenPipeError:  # As in `crook watch --json | head -1`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except* KeyboardInterrupt:  # cyclopts sees one only if no nursery has put it in a group.
        is_interrupted = True
    if is_interrupted:
        sys.exit(130)
    if failure:  # Not inside `except*`, where Python 3.11.2 would wrap the exit in a group.
        from crook.bus.errors import first_cause

        sys.exit(f"crook: {first_cause(failure)}")
