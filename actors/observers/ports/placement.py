"""Keeping one listener with its pane, as the panes come, go and move."""

from collections.abc import Callable

import attrs
import trio

from crook.actors.adapters.system.processes import ProcessTable
from crook.actors.observers.ports.attribution import Claim, OwningPane, PaneIndex
from crook.actors.observers.ports.owners import Owner

SHUTDOWN_TIME = 3.0  # A server that is closing with its pane must not flash up on another.


@attrs.define
class Placement:
    """Where a listener belongs."""

    owning: OwningPane | None = None
    tree: str = ""  # Once known, it stays.
    _claim: Claim | None = None  # The latest, even while its pane is not listed.
    _reserved_until: float | None = None

    @property
    def is_reserved(self) -> bool:
        """Whether it waits for a pane that is not listed. Nothing announces the end of that."""
        return self._reserved_until is not None

    def update(
        self,
        owner: Owner,
        index: PaneIndex,
        is_complete: Callable[[], bool],
        processes: ProcessTable,
    ) -> bool:
        """Find the pane and the tree. Returns False if the index is not yet complete enough."""
        is_sure = True
        if claim := index.by_ancestors(owner):
            self._claim, self._reserved_until = claim, None
        elif not self._reserve(index, processes) and (is_sure := is_complete()):
            self._claim = index.by_other_signs(owner, self._claim)
        self.owning = index.by_shell.get(self._claim.shell) if self._claim else None
        if self.owning and not self.tree:
            self.tree = index.tree_of(owner, self.owning)
        return is_sure

    def _reserve(self, index: PaneIndex, processes: ProcessTable) -> bool:
        """Keep it for a pane that has left the list: one that moves is back under another id."""
        if self._claim is None or self._claim.shell in index.by_shell:
            self._reserved_until = None
            return False
        shell, now = self._claim.shell, trio.current_time()
        if self._reserved_until is None or processes.is_running(shell.pid, shell.started):
            self._reserved_until = now + SHUTDOWN_TIME
        elif now > self._reserved_until:
            self._claim = self._reserved_until = None
        return self.is_reserved
