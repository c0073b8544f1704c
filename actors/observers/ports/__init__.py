"""The web servers that panes run."""
