"""A temporary index outside the repo, by which git compares files that the real one lacks."""

import contextlib
from collections.abc import AsyncIterator, Iterable, Sequence

import attrs
import trio

from crook.actors.adapters.git.runner import Git
from crook.actors.adapters.git.scratch import scratch_files
from crook.actors.adapters.git.scratch_index import PLAIN_INDEX, Entry, index_of
from crook.actors.services.diffs.comparison import Comparison, empty_tree
from crook.actors.services.diffs.records import REGULAR


@contextlib.asynccontextmanager
async def with_index(git: Git, entries: Iterable[Entry], *sides: str) -> AsyncIterator[Comparison]:
    """A comparison that has these entries for its index, and lasts for the block."""
    index = await trio.to_thread.run_sync(index_of, entries)
    plain = attrs.evolve(git, overrides=(*git.overrides, *PLAIN_INDEX))
    async with scratch_files([index]) as (file,):
        yield Comparison(plain, sides, {"GIT_INDEX_FILE": file})


@contextlib.asynccontextmanager
async def as_new_files(git: Git, paths: Sequence[str]) -> AsyncIterator[Comparison]:
    """A comparison of these files of the work tree with nothing, as after `git add -N`."""
    nothing = await empty_tree(git)
    entries = (Entry(path, REGULAR, nothing) for path in paths)  # Any id will do.
    async with with_index(git, entries, nothing) as comparison:
        yield comparison
