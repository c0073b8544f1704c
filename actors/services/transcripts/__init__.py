"""Agents' own records of their conversations. They are only ever read."""
