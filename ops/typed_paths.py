"""Paths as people type them where no shell reads them: in config.toml, and in CROOK_HOME."""

import os
import re

from crook.ops.errors import UserError

# A variable, or the start of something that only a shell could work out.
_DOLLAR = re.compile(r"\$(?:(?P<bare>[A-Za-z_]\w*)|\{(?P<braced>[A-Za-z_]\w*)\}|[({])", re.ASCII)


def expand_path(written: str, base: str | os.PathLike[str], where: str) -> str:
    """Expand `~`, `$NAME` and `${NAME}`, and take a relative path from `base`.

    A path that exists as it is written is left so, since a folder's name may hold a `$`.
    Raises UserError, which begins with `where`.
    """

    def value_of(match: re.Match[str]) -> str:
        if not (name := match["bare"] or match["braced"]):
            raise UserError(f"{where} has {written!r}, but only ~, $NAME and ${{NAME}} are known.")
        if not (value := os.environ.get(name)):
            raise UserError(f"{where} has {written!r}, but ${name} is not set.")
        return value

    if os.path.lexists(literal := os.path.join(base, os.path.expanduser(written))):
        return literal
    # Dragging a file into a terminal puts a backslash before each space.
    expanded = os.path.expanduser(_DOLLAR.sub(value_of, written.replace("\\ ", " ")))
    if expanded.startswith("~"):
        user = expanded[1:].partition("/")[0]
        raise UserError(f"{where} has {written!r}, but there is no user {user!r}: use ~/ for home.")
    return os.path.join(base, expanded)


def variables_in(written: str) -> list[str]:
    """Return the names of the variables that a path uses."""
    return [bare or braced for bare, braced in _DOLLAR.findall(written) if bare or braced]
