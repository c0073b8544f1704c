"""Why a command was not carried out. The text of each is one sentence for the user."""


class Invalid(Exception):
    """The command makes no sense."""


class Conflict(Exception):
    """The pane is not in a state for it."""


class Busy(Exception):
    """Too many commands are waiting."""
