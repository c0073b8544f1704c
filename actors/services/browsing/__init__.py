"""Listing directories, so that a client can pick one to open."""
