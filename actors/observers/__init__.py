"""Actors that watch something outside and publish facts. None imports another."""
