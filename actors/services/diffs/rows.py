"""Which files a view lists, and which of git's records belong to each. No I/O."""

from collections.abc import Iterable, Sequence

import attrs

from crook.actors.adapters.git.status import UNMERGED, UNTRACKED, Change
from crook.actors.services.diffs.records import Record


@attrs.define
class Row:
    """One listed file, and all that has been read about it."""

    change: Change
    # Empty if the change is only in the index. Two for a file that was renamed and then rewritten.
    records: list[Record] = attrs.Factory(list)
    renamed_to: str = ""  # The file that has this one's record, because the diff paired them.
    patch: bytes = b""
    cut: bool = False  # `patch` is not all that there is.
    counts: tuple[int, int] | None = None  # Of `patch`, if it is not the records' own.
    withheld: bool = False
    stamp: object = None  # Tells apart versions of a change that its records do not.

    @property
    def conflict(self) -> bool:
        return self.change.code in UNMERGED

    @property
    def untracked(self) -> bool:
        return self.change.code == UNTRACKED


def rows_of_status(changes: Iterable[Change], records: Iterable[Record]) -> list[Row]:
    """A row for each line of `git status`, so that there are as many as the chip counts.

    The status finds renames in the index and the diff in the work tree, so they may pair files
    differently. Each record goes to one row all the same, which keeps the totals git's.
    """
    rows = [Row(change) for change in changes]
    tracked = [row for row in rows if not row.untracked]
    by_name = {row.change.old_path: row for row in tracked if row.change.old_path}
    by_name |= {row.change.path: row for row in tracked}
    for record in records:
        if row := by_name.get(record.path):
            row.records.append(record)
            source = by_name.get(record.old_path, row)
            if record.letter == "R" and source.change.path == record.old_path:
                source.renamed_to = record.path
    return rows


def rows_of_records(records: Iterable[Record], always: Sequence[Change] = ()) -> list[Row]:
    """A row for each record, and for each of `always` whether it has a record or not."""
    rows = {r.path: Row(Change(r.letter, r.path, r.old_path), [r]) for r in records}
    for change in always:
        if change.code != UNTRACKED:
            row = rows.setdefault(change.path, Row(change))
            if change.code in UNMERGED:
                row.change = change
    return [*rows.values(), *(Row(change) for change in always if change.code == UNTRACKED)]


def by_importance(rows: Iterable[Row]) -> list[Row]:
    """Conflicts, then tracked files, then the rest, of which a build may have left too many."""
    return sorted(rows, key=lambda row: (not row.conflict, row.untracked, row.change.path))


def totals(rows: Iterable[Row]) -> tuple[int, int]:
    """The lines that are added and deleted in all."""
    counts = []
    for row in rows:
        recorded = [(record.additions, record.deletions) for record in row.records]
        counts += [row.counts] if row.counts else recorded
    return sum(added for added, _ in counts), sum(deleted for _, deleted in counts)
