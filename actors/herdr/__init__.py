"""Herdr: its socket client, and the actor that follows its sessions."""
