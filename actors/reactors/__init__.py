"""Actors that act on facts. None imports another."""
