"""Hears Codex as a second client of the app-server that its terminals share."""
