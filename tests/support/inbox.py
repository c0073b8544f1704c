"""A client of /inbox/stream."""


class InboxClient:
    """Keeps the panes and the count as the frames tell them."""

    def __init__(self, daemon):
        self.socket = daemon.socket("/inbox/stream")
        first = self.socket.until("snapshot")
        self.panes, self.count = first["panes"], first["count"]

    def until(self, condition):
        try:
            while not condition():
                self._take(self.socket.next())
        except TimeoutError:
            raise AssertionError(f"count {self.count}, panes {self.panes}") from None

    def shows(self, pane_id, **fields):
        """Wait for a summary with these fields, and return it. None stands for one left out."""

        def matches():
            summary = self.panes.get(pane_id)
            return summary and all(summary.get(name) == value for name, value in fields.items())

        self.until(matches)
        return self.panes[pane_id]

    def _take(self, frame):
        self.count = frame.get("count", self.count)
        if frame["type"] == "pane":
            assert frame["summary"] != self.panes.get(frame["pane"])
            self.panes[frame["pane"]] = frame["summary"]
        elif frame["type"] == "gone":
            del self.panes[frame["pane"]]
