"""The Herdr plugin's commands, run as Herdr runs them. No package is downloaded."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from crook.ops import service
from tests.support.daemon import CROOK

ROOT = Path(__file__).parents[2]
MANIFEST = tomllib.loads((ROOT / "herdr-plugin.toml").read_text())
TOOLS = ("sh", "grep", "ln", "mkdir", "rm", "readlink")
# Stands for ops/bootstrap.py. Its pip installs a crook that says what it was asked.
BOOTSTRAP = """
import pathlib, sys
folder = pathlib.Path(sys.argv[1], "bin")
folder.mkdir(parents=True)
for name, body in {"python": 'echo "$*" >>~/pip.log', "crook": 'echo "new crook $*"'}.items():
    (folder / name).write_text(f"#!/bin/sh\\n{body}\\n")
    (folder / name).chmod(0o755)
"""


class Plugin:
    """A checkout, on a machine whose PATH has no Python and no crook."""

    def __init__(self, home):
        self.folder, self.bin = home / "checkout", home / "tools"
        self._environment = {"HOME": str(home), "PATH": str(self.bin)}
        self._environment |= {"HERDR_PLUGIN_STATE_DIR": str(home), "HERDR_BIN_PATH": "herdr"}
        shutil.copytree(ROOT / "ops/plugin", self.folder / "ops/plugin")
        (self.folder / "ops/bootstrap.py").write_text(BOOTSTRAP)
        self.bin.mkdir()
        for name in TOOLS:
            (self.bin / name).symlink_to(shutil.which(name))
        self.add_program("herdr", 'echo "herdr $*"')

    def add_program(self, name, body):
        (self.bin / name).write_text(f"#!/bin/sh\n{body}\n")
        (self.bin / name).chmod(0o755)

    def run(self, kind, name=None, **variables):
        (command,) = (entry["command"] for entry in MANIFEST[kind] if entry.get("id") == name)
        options = {"cwd": self.folder, "env": self._environment | variables, "input": "\n"}
        # In a session of its own, it has no terminal to write to.
        return subprocess.run(
            command, capture_output=True, text=True, start_new_session=True, **options
        )


@pytest.fixture
def plugin(home):
    return Plugin(home)


def test_crook_is_installed_outside_the_checkout_and_an_update_renews_it(plugin, home):
    plugin.add_program("python3", "exit 1")  # Too old, as a Mac's own is.
    (plugin.bin / "python3.12").symlink_to(sys.executable)
    assert "action invoke crook.setup" in plugin.run("build").stdout
    assert (home / ".local/bin/crook").resolve() == home / ".local/share/crook/venv/bin/crook"
    plugin.folder = plugin.folder.rename(home / "moved")
    assert "new crook setup" in plugin.run("panes", "setup").stdout
    assert plugin.run("build").returncode == 0
    assert (home / "pip.log").read_text().count("pip install") == 2


def test_an_installed_crook_is_used_even_where_herdrs_server_has_another_path(plugin, home):
    plugin.add_program("crook", 'echo "own crook $*; it knows setup"')
    assert "Using the crook that is installed" in plugin.run("build").stdout
    assert not (home / ".local/share/crook").exists()
    (home / "server").mkdir()
    for name in TOOLS:
        (home / "server" / name).symlink_to(plugin.bin / name)
    assert "own crook pair" in plugin.run("panes", "pair", PATH=str(home / "server")).stdout


def test_a_crook_that_is_too_old_or_missing_is_named(plugin):
    assert "crook is not installed" in plugin.run("panes", "setup").stderr
    plugin.add_program("crook", "echo serve pair doctor")
    refused = plugin.run("build")
    assert (refused.returncode, "too old" in refused.stderr) == (1, True)


def test_herdrs_start_offers_the_set_up_once_and_not_if_the_service_is_there(plugin, home):
    def start_herdr():
        return plugin.run("startup", HERDR_PLUGIN_EVENT="startup").stdout

    (plugin.bin / "crook").symlink_to(CROOK)
    opening = "herdr plugin pane open --plugin crook --entrypoint setup\n"
    assert [start_herdr(), start_herdr()] == [opening, ""]
    assert plugin.run("actions", "setup").stdout == opening

    os.unlink(home / "opened-setup")
    service.write(service.describe())
    assert start_herdr() == ""
