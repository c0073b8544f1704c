"""Herdr's socket API: the client, its ids, and where its sessions are."""
