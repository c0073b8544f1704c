"""Finds the linked work trees that are finished and can be removed."""
