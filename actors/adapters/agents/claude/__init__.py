"""Hearing Claude Code, through its session file, its transcript and its hooks."""
