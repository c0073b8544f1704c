"""From the paths that a page knows its sources by, to paths in the work tree.

A page sees a file under the dev server's base URL and relative to its root, and knows neither.
"""

import collections
import functools
import os
from collections.abc import Callable, Iterator
from typing import TypeVar

from crook.actors.reactors.reviews.review import CoveredElement, Review, Selection, SourceLocation
from crook.actors.support.paths import lineage, relative
from crook.actors.support.shapes import OMITTED, evolve
from crook.actors.support.threads import DiskTimeout, in_thread

Element = TypeVar("Element", Selection, CoveredElement)

DISK_DEADLINE = 5.0
MAX_ENTRIES = 100_000
NOT_SOURCES = ("node_modules", "__pycache__")


async def with_tree_paths(review: Review, directory: str, tree: str) -> Review:
    """The review with its source paths relative to `tree`. Its server runs in `directory`.

    A path that cannot be found stays as the page gave it, and all do if the disk hangs.
    """

    def rewrite() -> Review:
        find = functools.cache(_Finder(os.path.realpath(directory), tree).find)

        def locate(source: SourceLocation) -> SourceLocation:
            return evolve(source, file=find(source.absolute or source.file), absolute=OMITTED)

        return evolve(review, selections=[_relocated(one, locate) for one in review.selections])

    if not any(one.source or one.usedAt or one.under for one in review.selections):
        return review
    try:
        return await in_thread(rewrite, key=directory, within=DISK_DEADLINE)
    except DiskTimeout:
        return review


def _relocated(element: Element, locate: Callable[[SourceLocation], SourceLocation]) -> Element:
    changes: dict[str, object] = {}
    if element.source:
        changes["source"] = locate(element.source)
    if element.usedAt:
        changes["usedAt"] = [evolve(use, source=locate(use.source)) for use in element.usedAt]
    if isinstance(element, Selection) and element.under:
        changes["under"] = [_relocated(covered, locate) for covered in element.under]
    return evolve(element, **changes)


class _Finder:
    """Finds the file that a page means. Reads the disk."""

    def __init__(self, directory: str, tree: str) -> None:
        self._directory, self._tree = directory, tree

    def find(self, claimed: str) -> str:
        """The file's path from the tree's root, or its whole path if it lies outside the tree."""
        found = self._exact(claimed) or self._by_ending(claimed)
        if found is None:
            return claimed
        return relative(found, self._tree) or relative(os.path.realpath(found), self._tree) or found

    def _exact(self, claimed: str) -> str | None:
        """The path as it is, from the server's directory or from one above that in the tree."""
        bases = [one for one in lineage(self._directory) if relative(one, self._tree) is not None]
        paths = (os.path.normpath(os.path.join(base, claimed)) for base in bases)
        return next(filter(os.path.isfile, paths), None)

    def _by_ending(self, claimed: str) -> str | None:
        """The one file whose path ends most like this. The server's directory settles a tie."""
        parts = claimed.split("/")

        def likeness(path: str) -> tuple[int, bool]:
            pairs = zip(reversed(parts), reversed(path.split("/")), strict=False)
            shared = next((n for n, (a, b) in enumerate(pairs) if a != b), len(parts))
            return shared, relative(path, self._directory) is not None

        scores = {path: likeness(path) for path in self._files_by_name.get(parts[-1], ())}
        top = max(scores.values(), default=None)
        best = [path for path, score in scores.items() if score == top]
        if len(best) != 1:
            return None
        # A name alone, in a folder of another name, is more likely another file.
        is_at_top = os.path.dirname(best[0]) == self._directory
        return best[0] if scores[best[0]][0] >= min(2, len(parts)) or is_at_top else None

    @functools.cached_property
    def _files_by_name(self) -> dict[str, list[str]]:
        files = collections.defaultdict(list)
        for entry in _files_in(self._tree):
            files[entry.name].append(entry.path)
        return files


def _files_in(tree: str) -> Iterator[os.DirEntry[str]]:
    """A tree's files, shallowest first, without hidden folders, packages or nested work trees."""
    folders, seen = collections.deque([tree]), 0
    while folders and seen < MAX_ENTRIES:
        folder = folders.popleft()
        if folder != tree and os.path.lexists(os.path.join(folder, ".git")):
            continue
        try:
            entries = list(os.scandir(folder))
        except OSError:
            continue
        seen += len(entries)
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                yield entry
            elif not entry.name.startswith(".") and entry.name not in NOT_SOURCES:
                folders.append(entry.path)
