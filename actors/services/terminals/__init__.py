"""Showing a pane's terminal to a client, and typing into it."""
