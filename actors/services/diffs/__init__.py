"""Diffs for the diff screen, read afresh for each request."""
