"""Hearing agents: through their own signals, and failing that from their screens."""
