"""Running git to read a repo, without ever changing it."""
