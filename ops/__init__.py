"""The command line, settings, wiring and the built-in pane host."""
