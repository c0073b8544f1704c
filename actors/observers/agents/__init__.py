"""Follows what each pane's agent is doing."""
