import os
import shutil
import tempfile
from pathlib import Path

import hypothesis
import pytest

hypothesis.settings.register_profile("crook", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("crook")

GIT_CONFIG = """\
[user]
name = Test
email = test@example.invalid
[gc]
auto = 0
[maintenance]
auto = false
"""
# These two choose what the tests run against. Anything else could lead to a real session.
KEPT = {"HERDR_BIN", "HERDR_SCHEMA"}


@pytest.fixture(autouse=True)
def home(monkeypatch):
    """A scratch HOME. Its path is short because a Unix socket's may not exceed about 100 bytes."""
    path = Path(tempfile.mkdtemp(prefix="crook-", dir="/tmp")).resolve()
    for name in list(os.environ):
        if name.startswith(("HERDR_", "CROOK_", "GOTHALO_", "XDG_", "GIT_")) and name not in KEPT:
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(path))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    (path / ".gitconfig").write_text(GIT_CONFIG)
    yield path
    shutil.rmtree(path, ignore_errors=True)
