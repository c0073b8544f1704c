"""Telling one install of crook from another, as the version cannot between two releases."""

import hashlib
import os
from pathlib import Path

import crook

NOT_CODE = ("__pycache__", "node_modules")


def code_stamp() -> str:
    """Return a digest that changes whenever crook's Python files are edited or installed again."""
    root = Path(crook.__file__).parent
    paths: list[Path] = []
    for folder, inner, names in os.walk(root, followlinks=True):  # A clone's folders are links.
        inner[:] = [name for name in inner if name not in NOT_CODE]
        paths += [Path(folder, name) for name in names if name.endswith(".py")]
    # An editor's lock is a link to nothing.
    found = [(path.relative_to(root), path.stat().st_mtime_ns) for path in paths if path.exists()]
    return hashlib.sha256(ascii(sorted(found)).encode()).hexdigest()
