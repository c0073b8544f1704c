"""Derives the events of /events from the differences between snapshots."""
