"""Where Herdr puts new work trees."""

import os
import tomllib

DEFAULT_DIRECTORY = "~/.herdr/worktrees"


def trees_directory() -> str:
    """The folder of all repos' work trees, by `worktrees.directory` in Herdr's settings.

    Reads the disk. Like Herdr, it takes the default if the settings cannot be read.
    """
    config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    path = os.environ.get("HERDR_CONFIG_PATH") or os.path.join(config, "herdr", "config.toml")
    try:
        with open(path, encoding="utf-8-sig") as file:
            directory = os.path.expanduser(tomllib.loads(file.read())["worktrees"]["directory"])
    except (OSError, ValueError, KeyError, TypeError):
        directory = os.path.expanduser(DEFAULT_DIRECTORY)
    return os.path.normpath(os.path.join(os.path.expanduser("~"), directory))
