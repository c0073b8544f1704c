"""Where crook keeps its settings and its state."""

import hashlib
import os
import tempfile
from pathlib import Path
from typing import Self

import attrs
import platformdirs

from crook.ops.errors import UserError
from crook.ops.typed_paths import expand_path

MAX_SOCKET_PATH = 100  # macOS allows 104 bytes, and Linux 108.


@attrs.frozen(kw_only=True)
class Folders:
    """The folder of config.toml, and the folder of everything that crook writes."""

    config: Path
    state: Path

    @classmethod
    def find(cls) -> Self:
        """Use CROOK_HOME for both if it is set, and otherwise the platform's usual folders."""
        if home := os.environ.get("CROOK_HOME"):
            path = Path(os.path.abspath(expand_path(home, "", "CROOK_HOME")))
            return cls(config=path, state=path)
        return cls(
            config=platformdirs.user_config_path("crook"),
            state=platformdirs.user_state_path("crook"),
        )

    @property
    def config_file(self) -> Path:
        return self.config / "config.toml"

    @property
    def database(self) -> Path:
        return self.state / "crook.db"

    @property
    def tailnet_certificate(self) -> Path:
        """The certificate for the tailnet name, with its key."""
        return self.state / "tailnet.pem"

    @property
    def log_file(self) -> Path:
        """Where launchd sends the daemon's output. systemd and rc.d use the system's log."""
        return self.state / "crook.log"

    def make_state(self) -> None:
        """Create the state folder, readable by its owner only."""
        try:
            self.state.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"Cannot make {self.state}: {error.strerror}.") from None

    def host_socket(self) -> str:
        """Return the path of the built-in host's socket.

        It is used with its links resolved, which on macOS puts /private before /tmp and /var.
        """
        return self._socket(Path(os.path.realpath(self.state), "host.sock"))

    def hook_socket(self) -> str:
        """Return the path of the socket that agents' hooks call."""
        return self._socket(self.state / "hooks.sock")

    def _socket(self, path: Path) -> str:
        """Return a private place for a socket.

        It is in the state folder, or in a private temporary one if that path would be too long.
        """
        if len(os.fsencode(path)) <= MAX_SOCKET_PATH:
            return str(path)
        digest = hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
        folder = Path(tempfile.gettempdir(), f"crook-{digest}")
        folder.mkdir(mode=0o700, exist_ok=True)
        if folder.lstat().st_uid != os.getuid():
            raise UserError(f"{folder} belongs to someone else. Use a shorter CROOK_HOME.")
        return str(folder / path.name)
