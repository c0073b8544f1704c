"""Deciding how each caller gets to each server, and opening and closing the relays for it."""
