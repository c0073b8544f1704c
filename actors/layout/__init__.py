"""Herdr's layout as the bridge API shows it: one merged snapshot, and events about it."""
