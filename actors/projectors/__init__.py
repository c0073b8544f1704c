"""Actors that derive facts from other facts, with no I/O. None imports another."""
