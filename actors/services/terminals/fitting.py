"""Which client sets a pane's size, when several look at it."""

import contextlib
from collections.abc import AsyncIterator
from typing import Protocol

import trio

from crook.actors.services.terminals.stream import Size
from crook.bus.facts.herdr import Pane


class Viewer(Protocol):
    """A client that looks at a pane, and may ask to size it."""

    def lose_size(self) -> None:
        """Stop sizing the pane, because another client has taken over."""

    def check_size(self) -> None:
        """Look at the pane's size, which may have changed."""


class PaneSize:
    """Shared by the viewers of one pane. The one that asked last has the size."""

    def __init__(self) -> None:
        self.viewers: set[Viewer] = set()
        self.holder: Viewer | None = None
        self._holder_name = ""
        self._desk_size: Size | None = None  # Known while the pane may have another.
        self._control = trio.StrictFIFOLock()  # Herdr takes one controller at a time.

    def is_free_for(self, name: str) -> bool:
        """Whether nobody has the size, but for that same client on an earlier socket."""
        return self.holder is None or self._holder_name == name

    def take(self, viewer: Viewer, name: str) -> None:
        previous, self.holder, self._holder_name = self.holder, viewer, name
        if previous is not None and previous is not viewer:
            previous.lose_size()

    def release(self, viewer: Viewer) -> None:
        if self.holder is viewer:
            self.holder = None
            self._forget_desk_size()

    @contextlib.asynccontextmanager
    async def control(self, size_now: Size | None) -> AsyncIterator[Size | None]:
        """Wait until the last controller has left, and give the size to restore afterwards.

        That is the size from before the first of them, since `size_now` may be another phone's.
        It is None if it is not known, and the pane must then be left as it is.
        """
        desk_size = self._desk_size = self._desk_size or size_now
        try:
            async with self._control:
                yield desk_size
        finally:
            self._forget_desk_size()
            self.announce()

    def announce(self) -> None:
        """Tell every viewer that the size may have changed. Herdr has no event for it."""
        for viewer in self.viewers:
            viewer.check_size()

    def _forget_desk_size(self) -> None:
        if self.holder is None and not self._control.locked():
            self._desk_size = None


class PaneSizes:
    """The PaneSize of each pane that has a viewer."""

    def __init__(self) -> None:
        self._panes: dict[tuple[str, str], PaneSize] = {}

    def join(self, pane: Pane, viewer: Viewer) -> PaneSize:
        shared = self._panes.setdefault((pane.session, pane.terminal_id), PaneSize())
        shared.viewers.add(viewer)
        return shared

    def leave(self, pane: Pane, viewer: Viewer) -> None:
        shared = self._panes[key := (pane.session, pane.terminal_id)]
        shared.release(viewer)
        shared.viewers.remove(viewer)
        if not shared.viewers:
            del self._panes[key]
