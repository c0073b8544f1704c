"""Keeps a work tree's TreeState, from what its reads have already found."""

import itertools
import os

import attrs

from crook.actors.adapters.git.location import Location
from crook.actors.adapters.git.merge_rules import fingerprint
from crook.actors.adapters.git.repo import OpenRepo
from crook.actors.adapters.git.status import TreeStatus
from crook.actors.adapters.git.uncommitted import edits_in
from crook.actors.observers.git.signals import Pending
from crook.actors.support.threads import in_thread
from crook.bus.facts.clashes import TreeState

_fetch_numbers = itertools.count(1)


class StateKeeper:
    """It starts no process."""

    def __init__(self) -> None:
        self.fact: TreeState | None = None  # None while the files are not followed.
        self._settings = 0
        self._common_dir = ""

    def note_refs(self, pending: Pending) -> bool:
        """Note whether a remote's branch may have moved. Returns whether the fact has changed."""
        is_remote = any(ref.startswith("refs/remotes") for ref in pending.refs)
        if self.fact is None or not (is_remote or pending.ref_table or pending.state):
            return False
        self.fact = attrs.evolve(self.fact, fetch_number=next(_fetch_numbers))
        return True

    async def read_settings(self, repo: OpenRepo) -> None:
        """Call it when the repo's place, config or rules may have changed. Raises DiskTimeout."""
        self._settings, self._common_dir = await in_thread(
            lambda: (fingerprint(repo), os.path.realpath(repo.location.common_dir)),
            key=repo.location.root,
        )

    def update(self, location: Location, status: TreeStatus | None, edit_number: int) -> None:
        if status is None:
            self.fact = None
            return
        self.fact = TreeState(
            root=location.root,
            git_dir=location.git_dir,
            common_dir=self._common_dir,
            uncommitted=edits_in(status.changes),
            edit_number=edit_number,
            fetch_number=self.fact.fetch_number if self.fact else next(_fetch_numbers),
            settings=self._settings,
        )
