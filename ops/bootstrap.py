"""Creates .venv from the pinned requirements. The Makefile runs it with the system's python3.

Given a folder and no requirements, as by the Herdr plugin, it makes an environment with pip alone.

Standard library only. Debian and Ubuntu ship python3 without pip or ensurepip, so this also
knows how to get the pinned pip by itself.
"""

import hashlib
import importlib.util
import os
import re
import subprocess
import sys
import urllib.parse
import urllib.request
import venv
from pathlib import Path

PIP_WHEEL = "pip-26.3.1-py3-none-any.whl"
PIP_SHA256 = "5a08f47025d7d2502ca1434017098ba9ad26ab253cbfde8065aa4accc0d22afb"
DOWNLOAD_TIMEOUT = 60


def download_pip(folder: Path) -> Path:
    """Download the pinned pip wheel into `folder`, after checking its hash."""
    index = os.environ.get("PIP_INDEX_URL", "https://pypi.org/simple").rstrip("/") + "/pip/"
    with urllib.request.urlopen(index, timeout=DOWNLOAD_TIMEOUT) as page:
        link = re.search(f'href="([^"]*{re.escape(PIP_WHEEL)})[#"]', page.read().decode())
    if link is None:
        sys.exit(f"{index} does not offer {PIP_WHEEL}. Install python3-venv and try again.")
    address = urllib.parse.urljoin(index, link[1])
    with urllib.request.urlopen(address, timeout=DOWNLOAD_TIMEOUT) as download:
        content = download.read()
    if hashlib.sha256(content).hexdigest() != PIP_SHA256:
        sys.exit(f"{PIP_WHEEL} does not match its pinned checksum.")
    wheel = folder / PIP_WHEEL
    wheel.write_bytes(content)
    return wheel


def create_environment(folder: Path) -> None:
    """Make a virtual environment that has pip, with or without ensurepip."""
    has_ensurepip = importlib.util.find_spec("ensurepip") is not None
    venv.create(folder, with_pip=has_ensurepip, symlinks=True)
    if not has_ensurepip:
        wheel = download_pip(folder)
        pip = [f"{folder}/bin/python", f"{wheel}/pip"]
        subprocess.run([*pip, "install", "--quiet", "--no-index", str(wheel)], check=True)


def main(folder: Path, requirements: str) -> None:
    """Install the requirements, what the bundle needs, and crook itself as editable."""
    if sys.version_info[:2] < (3, 11):  # noqa: UP036 - this runs before anything checks it.
        sys.exit("crook needs Python 3.11 or newer. Name one with: make PYTHON=python3.11")
    if not (folder / "bin/pip").exists():
        create_environment(folder)
    pip = [str(folder / "bin/python"), "-m", "pip", "install", "--quiet", "--no-deps"]
    subprocess.run([*pip, "--requirement", requirements], check=True)
    hook = [str(folder / "bin/python"), "-I", "ops/build_hook.py", "--needs"]
    if needs := subprocess.run(hook, check=True, stdout=subprocess.PIPE, text=True).stdout.split():
        subprocess.run([*pip, *needs], check=True)
    subprocess.run([*pip, "--no-build-isolation", "--editable", "."], check=True)


if __name__ == "__main__":
    try:
        if requirements := sys.argv[2:]:
            main(Path(sys.argv[1]), *requirements)
        else:
            create_environment(Path(sys.argv[1]))
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"Setting up {sys.argv[1]} failed: {error}")
