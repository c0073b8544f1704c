"""Cleaning up a finished work tree: showing what would go, and then removing just that."""
