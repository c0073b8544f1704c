"""Failures that are the user's to fix."""


class UserError(Exception):
    """The command line prints its text, which is one sentence, and no traceback."""
