"""Where Herdr's sessions keep their sockets."""

import os
import re
from collections.abc import Mapping
from typing import Self

import attrs

from crook.actors.adapters.herdr.ids import DEFAULT_SESSION
from crook.actors.support.paths import lineage

SOCKET_NAME = "herdr.sock"
SESSION_NAME = re.compile(r"[A-Za-z0-9._-]{1,64}")
# No real session can have this name. See `sockets`.
DISPLACED_DEFAULT = "default~"


def host_program(socket_path: str) -> str:
    """Where the built-in host on this socket keeps its stand-in for the `herdr` program."""
    return f"{socket_path}.cli"


def is_named(session: str) -> bool:
    """Whether Herdr's command line must be given this session's name to reach it."""
    return session != DEFAULT_SESSION and bool(SESSION_NAME.fullmatch(session))


@attrs.frozen(kw_only=True)
class SessionPaths:
    """The places where sessions' sockets may be."""

    base: str | None  # Herdr's directory. None follows `named_socket` alone.
    named_socket: str | None = None  # It may lie anywhere.

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> Self:
        """Find Herdr's directory as Herdr does. Reads the disk, so call it at start-up."""
        config = environment.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        named = environment.get("HERDR_SOCKET_PATH")
        return cls(
            base=os.path.realpath(os.path.join(config, "herdr")),
            named_socket=os.path.realpath(named) if named else None,
        )

    def sockets(self) -> dict[str, str]:
        """Where each session's socket is or would be, by session name. Reads the disk.

        Like Herdr's own command line, it takes a socket named by the environment as the default.
        """
        sockets = {}
        if self.base:
            sockets[DEFAULT_SESSION] = os.path.join(self.base, SOCKET_NAME)
            try:
                names = sorted(os.listdir(self._sessions))
            except OSError:
                names = []
            for name in filter(SESSION_NAME.fullmatch, names):
                sockets.setdefault(name, os.path.join(self._sessions, name, SOCKET_NAME))
        if self.named_socket and self.named_socket not in sockets.values():
            if self.base:
                sockets[DISPLACED_DEFAULT] = sockets[DEFAULT_SESSION]
            sockets[DEFAULT_SESSION] = self.named_socket
        return sockets

    def session_paths(self, sockets: Mapping[str, str]) -> set[str]:
        """Each path whose coming or going can start or end a session."""
        ends = [*sockets.values(), *([self._sessions] if self.base else [])]
        return {path for end in ends for path in lineage(end)}

    def directories_to_watch(self, sockets: Mapping[str, str]) -> set[str]:
        """The nearest existing directory at or above each place where a session can appear.

        Reads the disk.
        """
        places = [*map(os.path.dirname, sockets.values()), *([self._sessions] if self.base else [])]
        return {next(filter(os.path.isdir, lineage(place))) for place in places}

    def is_session_directory(self, path: str) -> bool:
        return self.base is not None and os.path.dirname(path) == self._sessions

    @property
    def _sessions(self) -> str:
        return os.path.join(self.base or "", "sessions")
