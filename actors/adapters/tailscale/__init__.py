"""Tailscale, through its command line. Nothing here changes how Tailscale is set up."""
