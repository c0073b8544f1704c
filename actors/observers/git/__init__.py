"""Publishes the state of each repo that a pane is in."""
