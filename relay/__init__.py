"""A streaming proxy that carries a loopback dev server to the phone."""
