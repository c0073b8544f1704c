"""crook answers "what is worth doing to this pane right now?" from events, never TTLs."""

__version__ = "0.1.0"
