"""Failures that are the user's to fix."""


class UserError(Exception):
    """A failure that the user can fix. Its text, one sentence, is printed with no traceback."""
