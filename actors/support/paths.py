"""Comparing paths as text. Nothing here reads the disk."""

import os


def lineage(path: str) -> list[str]:
    """A path and each directory above it, nearest first."""
    paths = [path]
    while (parent := os.path.dirname(paths[-1])) != paths[-1]:
        paths.append(parent)
    return paths


def relative(path: str, directory: str) -> str | None:
    """`path` as seen from `directory`: empty for the directory itself, None if outside it."""
    prefix = directory.rstrip("/") + "/"
    return "" if path == directory else path[len(prefix) :] if path.startswith(prefix) else None
