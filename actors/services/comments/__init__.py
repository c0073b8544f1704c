"""Unsent comments on the lines of a work tree: keeping them, and following their lines."""
