"""Which pairs of work trees have changed the same paths, found through one index. No I/O."""

import itertools
import os
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Set

import attrs

from crook.actors.adapters.git.objects import folders_of
from crook.actors.adapters.git.own_work import Committed
from crook.bus.facts.clashes import Edit

Pair = tuple[str, str]  # Two roots, in order.
Touch = tuple[str, str]  # A root, and a path in it.


@attrs.frozen(kw_only=True)
class Work:
    """The paths that one work tree has changed since it left its base."""

    committed: Committed
    uncommitted: Mapping[str, Edit]
    emptied: Set[str] = frozenset()  # Folders, by uncommitted deletions.
    renamed_in_base: Mapping[str, str] = attrs.Factory(dict)  # A later tree has the new names.

    def versions(self) -> dict[str, Hashable]:
        """Each changed file, with a value that another tree has only if it made the same change."""
        committed = self.committed
        return {**committed.deleted, **committed.files, **dict.fromkeys(self.uncommitted, object())}

    def has_deleted(self, path: str) -> bool:
        if path in self.uncommitted:
            return self.uncommitted[path] == "deleted"
        return path in self.committed.deleted

    def relevant_to(self, contested: Set[str], other: "Work") -> frozenset[str]:
        """The changed files that can decide whether these paths conflict with the other's work."""
        committed, emptied = self.committed, self.committed.emptied | self.emptied
        versions = self.versions()
        paths = versions.keys() & contested
        paths.update(path for path in versions if os.path.basename(path) == ".gitattributes")
        if any(path in emptied or self.has_deleted(path) for path in contested):
            # It may have been renamed, to any file that is new since their merge base.
            if not committed.bases_with(other.committed):
                return frozenset(versions)
            paths.update(committed.added, committed.deleted)
            paths.update(path for path, edit in self.uncommitted.items() if edit != "modified")
        return frozenset(paths)


def contests(works: Mapping[str, Work]) -> dict[Pair, dict[str, frozenset[str]]]:
    """Each pair of trees that may conflict, with the files of each that would decide it."""
    contested: dict[Pair, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for (one, its_path), (other, other_path) in itertools.chain(_shared(works), _nested(works)):
        if one != other:
            paths = contested[min(one, other), max(one, other)]
            paths[one].add(its_path)
            paths[other].add(other_path)
    return {
        pair: {
            one: works[one].relevant_to(paths[one], works[other])
            for one, other in (pair, pair[::-1])
        }
        for pair, paths in contested.items()
    }


def _shared(works: Mapping[str, Work]) -> Iterator[tuple[Touch, Touch]]:
    """Each two changes to one file that may differ."""
    index: dict[str, dict[Hashable, list[Touch]]] = defaultdict(lambda: defaultdict(list))
    for root, work in works.items():
        for path, version in work.versions().items():
            for name in {path, work.renamed_in_base.get(path, path)}:
                index[name][version].append((root, path))
    for versions in index.values():
        for some, others in itertools.combinations(versions.values(), 2):
            yield from itertools.product(some, others)


def _nested(works: Mapping[str, Work]) -> Iterator[tuple[Touch, Touch]]:
    """Each file, with each change to one of its folders' paths.

    That is a file in the folder's way, or a move of the folder, which would take the file along.
    """
    index: dict[str, list[str]] = defaultdict(list)
    for root, work in works.items():
        for path in {*work.versions(), *work.committed.emptied, *work.emptied}:
            index[path].append(root)
    for root, work in works.items():
        for path in itertools.filterfalse(work.has_deleted, work.versions()):
            for folder in folders_of(path):
                for other in index.get(folder, ()):
                    yield (root, path), (other, folder)
