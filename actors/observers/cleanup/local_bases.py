"""One look at a base's local branch on behalf of all the repo's candidates.

A change to packed-refs or a reftable does not say which refs moved, and each of them hears of it.
"""

import os
from functools import partial
from weakref import WeakValueDictionary

import trio

from crook.actors.adapters.git.file_versions import Versions, read_versions
from crook.actors.adapters.git.refs import read_refs
from crook.actors.adapters.git.repo import OpenRepo
from crook.actors.support.memo import Memo
from crook.actors.support.threads import in_thread

REMEMBERED = 256


def stores_of(common_dir: str, ref: str) -> list[str]:
    """The files that may hold a ref."""
    names = (ref, "packed-refs", "reftable/tables.list") if ref else ()
    return [os.path.join(common_dir, name) for name in names]


class LocalBases:
    """git is asked only when a file that may hold the ref has changed."""

    def __init__(self) -> None:
        self._found = Memo[tuple[Versions, str]](REMEMBERED)
        self._turns = WeakValueDictionary[str, trio.Lock]()  # By common directory.

    async def commit_of(self, repo: OpenRepo, ref: str) -> str:
        """Empty if there is no such ref. Raises GitError or DiskTimeout."""
        common_dir = repo.location.common_dir
        async with self._turns.setdefault(common_dir, trio.Lock()):
            read = partial(read_versions, stores_of(common_dir, ref))
            versions = await in_thread(read, key=common_dir)
            if (kept := self._found.get((common_dir, ref))) and kept[0] == versions:
                return kept[1]
            found = (await read_refs(repo.git, [ref])).get(ref)
            commit = found.commit if found else ""
            if not (found and found.target):  # What a symbolic ref leads to is in other files.
                self._found.put((common_dir, ref), (versions, commit))
            return commit
