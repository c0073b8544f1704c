"""The built-in pane host: real shells on real PTYs, behind a part of Herdr's socket API."""
