"""Everything between the bus and HTTP, filed by role as docs/architecture.md describes."""
