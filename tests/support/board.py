"""A client of /board/stream."""


class BoardClient:
    """Has each field of the board as an attribute, as the frames tell it."""

    BY_PANE = ("panes", "summaries", "rows")

    def __init__(self, daemon):
        self.socket = daemon.socket("/board/stream")
        self._board = dict(self.socket.until("board"))

    def __getattr__(self, name):
        return self._board[name]

    def whole(self):
        return self._board

    def until(self, condition):
        try:
            while not condition():
                self._take(self.socket.next())
        except TimeoutError:
            raise AssertionError(f"still {self._board}") from None

    def shows(self, pane, **fields):
        """Wait for the pane to have these fields, and return its entry."""
        self.until(lambda: pane.id in self.panes and fields.items() <= self.panes[pane.id].items())
        return self.panes[pane.id]

    def _take(self, frame):
        for name in frame.keys() - {"type"}:
            if name in self.BY_PANE:
                assert all(self._board[name].get(id_) != new for id_, new in frame[name].items())
                self._board[name] = self._board[name] | frame[name]
            else:
                assert self._board[name] != frame[name], f"{name} came twice"
                self._board[name] = frame[name]
        for name in self.BY_PANE:
            entries = self._board[name]
            self._board[name] = {id_: entries[id_] for id_ in self.order if id_ in entries}
