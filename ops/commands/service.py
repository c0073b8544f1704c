"""`crook service`."""

from crook.ops import service
from crook.ops.commands.output import show
from crook.ops.daemon.settings import load_settings
from crook.ops.daemon.state import find_daemon
from crook.ops.folders import Folders
from crook.ops.service.environment import withheld_secrets
from crook.ops.service.managers import RcD


def install(manager: str | None, addr: str | None, *, only_print: bool) -> None:
    """Write the service file and start the service, stopping an earlier one first."""
    # Check the settings now: the service would fail on them where nobody is looking.
    settings = load_settings(Folders.find().config_file, {"addr": addr})
    described = service.describe(manager, addr)
    if only_print:
        print(described.content, end="")
        return
    if isinstance(described.manager, RcD):
        service.write(described)
        show(f"Wrote {described.path}\n{described.next_step}")
    else:
        service.start(described)
        show(f"Wrote {described.path}\ncrook is started. {described.next_step}".strip())
    for sentence in (*settings.ignored, *withheld_secrets()):
        show(sentence)


def uninstall(manager: str | None) -> None:
    """Stop the service and remove its file."""
    described = service.describe(manager)
    if not described.path.exists() and not service.is_active(described):
        return show("The service is not installed.")
    service.remove(described)
    if isinstance(described.manager, RcD):
        show(RcD.LAST_STEP)
    return show(f"Removed {described.path}. Your settings and devices are kept.")


def status(manager: str | None) -> None:
    """Print whether the service is installed, and whether a daemon is running."""
    described, daemon = service.describe(manager), find_daemon(Folders.find())
    if described.path.exists():
        state = "active" if service.is_active(described) else "not active"
        show(f"Installed at {described.path}: {state}.")
    else:
        show("The service is not installed.")
    show(f"crook is running at {daemon.url}." if daemon else "crook is not running.")
