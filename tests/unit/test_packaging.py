import subprocess
import sys
from pathlib import Path

from tests.support.repos import git

ROOT = Path(__file__).parents[2]


def test_the_http_folder_does_not_shadow_the_standard_library():
    assert not (ROOT / "http/__init__.py").exists()
    code = "import http.client, crook.http.server.wire; print(http.client.OK)"
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout == "200\n"


def test_lock_files_hold_no_download_addresses():
    tracked = git(ROOT, "ls-files", "requirements", "*package-lock.json").split()
    assert "http/web/package-lock.json" in tracked
    for name in tracked:
        text = (ROOT / name).read_text()
        assert '"resolved"' not in text
        assert "index-url" not in text
