"""Default projects, made by the frameworks' own generators."""

import subprocess
from pathlib import Path

from tests.support import needs
from tests.support.repos import commit, git

FRAMEWORKS = Path(__file__).parents[1] / "frameworks"


def vite_project(folder, template):
    modules = FRAMEWORKS / "node_modules"
    if not (modules / "create-vite").exists():
        needs.missing("Vite is not installed: run `make frameworks`")
    generator = [needs.program("node"), modules / "create-vite/index.js", folder.name]
    options = ["--template", template, "--no-interactive"]
    subprocess.run([*generator, *options], cwd=folder.parent, check=True, capture_output=True)
    # Links and not one link, so that Vite's cache in node_modules is this project's own.
    (folder / "node_modules").mkdir()
    for package in modules.iterdir():
        (folder / "node_modules" / package.name).symlink_to(package)
    git(folder, "init", "--quiet", "--initial-branch=main")
    commit(folder, {})
    return folder


def replace_in(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))
