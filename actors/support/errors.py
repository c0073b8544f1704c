"""Failures that several parts raise. The text of each is one sentence for the user."""


class Invalid(Exception):
    """The request makes no sense."""


class UnknownPane(LookupError):
    """There is no such pane, session or agent."""


class Conflict(Exception):
    """The pane is not in a state for the command."""


class Busy(Exception):
    """Too many commands are waiting."""


class ScanFailed(Exception):
    """The listening ports cannot be read."""
