"""Whose a review is, for a sender that cannot wait until it has been typed. No I/O."""

import attrs

from crook.actors.reactors.reviews.pick import Pick
from crook.actors.support.errors import Busy


@attrs.define
class Handover:
    """Shared by a request and the task that sends its review, so that exactly one of them keeps it.

    If the sender stops waiting before the review is accepted, it is never typed, and may be sent
    again. If it stops afterwards, the review is crook's to deliver.
    """

    accepted: Pick | None = None
    sender_has_left: bool = False

    def accept(self, pick: Pick) -> None:
        """Take the review on. Raises Busy if its sender has been told that nothing was sent."""
        if self.sender_has_left:
            raise Busy("The review's sender stopped waiting. Nothing was sent.")
        self.accepted = pick
