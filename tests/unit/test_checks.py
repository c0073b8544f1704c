"""What `crook doctor` makes of the git that it finds."""

import pytest

from crook.ops.checks.programs import check_git


@pytest.mark.parametrize(
    ("script", "level", "text"),
    [
        ("echo 'git version 2.39.5 (Apple Git-154)'", "ok", "git version 2.39.5 (Apple Git-154)"),
        ("echo 'git version 2.9.0'", "broken", "git version 2.9.0 is too old."),
        (
            "echo 'xcode-select: note: No developer tools' >&2; exit 1",
            "broken",
            "git is not installed.",
        ),
    ],
)
def test_git_is_judged_by_what_it_says(home, monkeypatch, script, level, text):
    (home / "git").write_text(f"#!/bin/sh\n{script}\n")
    (home / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(home))
    assert check_git()[:2] == (level, text)
