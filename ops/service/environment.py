"""What the service takes from the environment of the shell that installs it.

A service starts with almost no variables, and some decide what crook finds. Its file is shown by
the manager and lands in backups, so no secret goes in.
"""

import contextlib
import os
import shutil
from pathlib import Path

from crook.actors.adapters.herdr.discovery import SessionPaths
from crook.ops.daemon.settings import path_variables
from crook.ops.errors import UserError
from crook.ops.folders import Folders

PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "https_proxy", "http_proxy", "all_proxy")
INHERITED = (
    *("CROOK_ADDR", "CROOK_PUBLIC_URL", "CROOK_BACKEND", "CROOK_LOG_FORMAT", "CROOK_TAILSCALE"),
    *("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "LANG", "LC_ALL", "LC_CTYPE", "SHELL"),
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "OPENCODE_DATA_DIR", "HERDR_CONFIG_PATH"),
    *("GH_CONFIG_DIR", "GH_HOST", "GLAB_CONFIG_DIR", "GIT_CONFIG_GLOBAL"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NO_PROXY", "no_proxy", *PROXIES),
)
# Each secret that crook or `gh` would use, and how to do without it.
SECRETS = {
    "CROOK_ADMIN_TOKEN": "set admin_token in config.toml",
    **dict.fromkeys(
        ("GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"),
        "store a login with `gh auth login`",
    ),
}


def service_environment(folders: Folders) -> dict[str, str]:
    """Return the variables for the service's file."""
    names = list(INHERITED)
    with contextlib.suppress(UserError):  # A broken config.toml must not prevent an uninstall.
        names += path_variables(folders.config_file)
    withheld = _withheld()
    environment = {n: os.environ[n] for n in names if os.getenv(n) and n not in withheld}
    environment |= {"PATH": _search_path(), "HOME": str(Path.home())}
    if os.getenv("CROOK_HOME"):
        environment["CROOK_HOME"] = str(folders.state)
    if socket_path := _unusual_herdr_socket(folders):
        environment["HERDR_SOCKET_PATH"] = socket_path
    return environment


def withheld_secrets() -> list[str]:
    """Return a sentence for each variable that is set here, and is kept from the service."""
    return [
        f"The service does not get {name}, which holds a secret. If it needs that, {fix}."
        for name, fix in _withheld().items()
    ]


def _withheld() -> dict[str, str]:
    secrets = {name: fix for name, fix in SECRETS.items() if os.getenv(name)}
    with_password = [name for name in PROXIES if "@" in os.getenv(name, "")]
    return secrets | dict.fromkeys(with_password, "use a proxy that asks for no password")


def _search_path() -> str:
    """Return PATH's absolute folders, with Herdr's own if a pane names one that PATH lacks."""
    folders = os.get_exec_path()
    if not shutil.which("herdr"):
        folders.append(os.path.dirname(os.getenv("HERDR_BIN_PATH", "")))
    return os.pathsep.join(dict.fromkeys(filter(os.path.isabs, folders)))


def _unusual_herdr_socket(folders: Folders) -> str | None:
    """Return HERDR_SOCKET_PATH if crook would not find that socket by itself.

    Every pane has the variable, those of crook's own host too, so it is seldom the user's choice.
    """
    paths = SessionPaths.from_environment(os.environ)
    if not paths.named_socket:
        return None
    usual = SessionPaths(base=paths.base).sockets().values()
    is_known = paths.named_socket in (*usual, os.path.realpath(folders.host_socket()))
    return None if is_known else paths.named_socket
