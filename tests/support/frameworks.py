"""Projects for panes to run: the frameworks' own defaults, and those in tests/frameworks."""

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

from playwright.sync_api import expect

from tests.support import needs, network
from tests.support.repos import commit, git

FRAMEWORKS = Path(__file__).parents[1] / "frameworks"
APPS_VENV = FRAMEWORKS / ".venv"
NO_TELEMETRY = (
    "NEXT_TELEMETRY_DISABLED=1 NUXT_TELEMETRY_DISABLED=1 STORYBOOK_DISABLE_TELEMETRY=1 "
    "GRADIO_ANALYTICS_ENABLED=False HF_HUB_DISABLE_TELEMETRY=1"
)
COLD_START = 120  # Seconds, for a framework that compiles everything on a busy machine.


def _shared_modules():
    modules = FRAMEWORKS / "node_modules"
    if not all((modules / name).exists() for name in ("create-vite", "express", "webpack")):
        needs.missing("Vite, webpack and Express are not installed: run `make frameworks`")
    return modules


def _link_modules(folder):
    # Links and not one link, so that the caches in node_modules are this project's own.
    (folder / "node_modules").mkdir()
    for package in _shared_modules().iterdir():
        (folder / "node_modules" / package.name).symlink_to(package)


def _make_repo(folder):
    git(folder, "init", "--quiet", "--initial-branch=main")
    (folder / ".git/info").mkdir(exist_ok=True)
    (folder / ".git/info/exclude").write_text("node_modules\n")
    commit(folder, {})
    return folder


def _link_or_copy(source, target):
    """Packages are large and are only read. A project's own files get edited."""
    if "node_modules" in source and os.stat(source).st_dev == os.stat(Path(target).parent).st_dev:
        os.link(source, target)
    else:
        shutil.copy2(source, target)


def vite_project(folder, template):
    generator = [needs.program("node"), _shared_modules() / "create-vite/index.js", folder.name]
    options = ["--template", template, "--no-interactive"]
    subprocess.run([*generator, *options], cwd=folder.parent, check=True, capture_output=True)
    _link_modules(folder)
    return _make_repo(folder)


def project(home, name):
    """A repo made from this folder of tests/frameworks, with its own packages or the shared."""
    folder = home / name
    shutil.copytree(FRAMEWORKS / name, folder, symlinks=True, copy_function=_link_or_copy)
    if not (folder / "package.json").exists():
        _link_modules(folder)
    elif not (folder / "node_modules").exists():
        needs.missing(f"{name} is not installed: run `make test-apps`")
    return _make_repo(folder)


def start_app(herdr, folder, command):
    """Run a command in a new pane, with the Node and the Python of `make test-apps`."""
    if not (APPS_VENV / "bin/node").exists():
        needs.missing("Gradio and Node are not installed: run `make test-apps`")
    path = shlex.quote(f"{folder}/node_modules/.bin:{APPS_VENV}/bin")
    pane = herdr.open(folder)
    pane.run(f'PATH={path}:"$PATH" {NO_TELEMETRY} {command}')
    return pane


class Api:
    """Express on localhost:8000, in a pane of its own and in this project's work tree."""

    def __init__(self, herdr, daemon, project):
        self._folder = shutil.copytree(FRAMEWORKS / "api", project / "api")
        _link_modules(self._folder)
        self.pane = herdr.open(self._folder)
        self.pane.run(f"{needs.program('node')} server.cjs")
        first_link(daemon, self.pane)

    def saw(self, method, path):
        """The headers of each such request so far."""
        requests = map(json.loads, (self._folder / "seen.jsonl").read_text().splitlines())
        return [r["headers"] for r in requests if (r["method"], r["path"]) == (method, path)]


def first_link(daemon, pane):
    """The first link that the pane's row offers, the moment that it does."""
    watcher = daemon.watch(host=network.NAME)

    def links():
        return [c for c in watcher.rows.get(pane.id, ()) if c["kind"].startswith("dev_server")]

    try:
        return watcher.until(links, within=COLD_START)[0]["params"]["url"]
    except AssertionError as error:
        raise AssertionError(f"no link for this pane:\n{pane.screen()}") from error


def open_chip(phone, daemon, pane):
    phone.goto(first_link(daemon, pane), timeout=COLD_START * 1000)
    assert phone.url.startswith(f"http://{network.NAME}:")
    assert "crook_preview" not in phone.url


def expect_picture(image):
    """It has loaded: a broken one is visible too."""
    expect(image).to_have_js_property("naturalWidth", 40)


def replace_in(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))
