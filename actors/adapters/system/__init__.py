"""The seams to the operating system: processes, listening sockets and file changes."""
