"""Telling phones that an agent needs someone, and that it no longer does."""
