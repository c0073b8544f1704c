"""One look at a repo's refs on behalf of all its work trees.

A change to packed-refs or a reftable does not say which refs moved, and every tree hears of it.
"""

from collections.abc import Mapping
from weakref import WeakKeyDictionary

import trio

from crook.actors.adapters.git import slots
from crook.actors.adapters.git.refs import read_refs, value_of
from crook.actors.adapters.git.runner import Git


class SharedRefs:
    """The refs that the trees of one repo depend on."""

    def __init__(self) -> None:
        self._expected = WeakKeyDictionary[object, Mapping[str, str]]()  # By tree.
        self._found: dict[str, str] = {}
        self._is_stale = True
        self._turn = trio.Lock()

    def expect(self, tree: object, refs: Mapping[str, str]) -> None:
        """Record the refs that a tree's fact came from, and their values."""
        self._expected[tree] = refs

    def invalidate(self) -> None:
        self._is_stale = True

    async def have_moved(self, tree: object, git: Git) -> bool:
        """Whether any of a tree's refs is no longer as expected. Raises GitError."""
        expected = self._expected[tree]
        with slots.waiting():
            async with self._turn:
                if self._is_stale or not expected.keys() <= self._found.keys():
                    self._is_stale, self._found = False, {}
                    names = set[str]().union(*self._expected.values())
                    refs = await read_refs(git, names)
                    self._found = {name: value_of(refs.get(name)) for name in names}
                return any(self._found[name] != value for name, value in expected.items())
