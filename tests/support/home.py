"""Cutting a process off from its user's sessions, agents and settings."""

import os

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
PREFIXES = (
    *("HERDR_", "CROOK_", "GOTHALO_", "XDG_", "GIT_", "CLAUDE_", "CODEX_", "OPENCODE_"),
    *("GH_", "GITHUB_"),  # With no token and a scratch HOME, gh sends nothing.
)


def scrub_environment(path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(PREFIXES) and name not in KEPT:
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(path))
    monkeypatch.setenv("CROOK_TAILSCALE", str(path / "no-tailscale"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    (path / ".gitconfig").write_text(GIT_CONFIG)
