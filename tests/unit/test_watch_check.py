"""What `doctor` says of how repos are watched."""

import pytest

from crook.ops.checks import repos
from crook.ops.checks.finding import NOTE, OK
from crook.ops.daemon.settings import Settings


@pytest.mark.parametrize(
    ("platform", "backend", "limit", "level", "words"),
    [
        ("darwin", "auto", None, OK, "FSEvents tells crook"),
        ("freebsd14", "auto", None, OK, "read at intervals"),
        ("linux", "auto", 65536, OK, "65536 directories, and crook takes at most a quarter"),
        ("linux", "auto", 8192, NOTE, "8192 directories"),
        ("linux", "portable", 65536, OK, "ignored or not"),
        ("linux", "auto", None, OK, "inotify tells crook"),
    ],
)
def test_it_is_true_of_each_system(home, monkeypatch, platform, backend, limit, level, words):
    monkeypatch.setattr(repos, "WATCH_LIMIT", home / "limit")
    if limit:
        repos.WATCH_LIMIT.write_text(f"{limit}\n")
    finding = repos.check_watching(Settings(backend=backend), platform)
    assert finding.level == level and words in finding.text
