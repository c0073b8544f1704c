"""Owned by Approvals: questions that Herdr's status does not announce."""

import attrs


@attrs.frozen(kw_only=True)
class NewQuestion:
    """An agent asked again straight after an answer, so its status never left "blocked"."""

    answered_seq: int  # While the pane still has this seq, it is due a new one.
