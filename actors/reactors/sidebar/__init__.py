"""Showing chips in Herdr's own sidebar."""
