"""Publishes Herdr's sessions, panes and snapshots."""
