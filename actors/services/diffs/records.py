"""What `git diff --raw --numstat` says of each file. No I/O."""

import re
from typing import NamedTuple

from crook.actors.services.diffs import patches

ABSENT = "000000"
REGULAR = "100644"
GITLINK = "160000"
_RAW = re.compile(r":(\d{6}) (\d{6}) ([0-9a-f]+) ([0-9a-f]+) ([A-Z])\d*")
_COUNTS = re.compile(r"(?:([0-9]{1,18})\t([0-9]{1,18})|-\t-)\t(.*)", re.DOTALL)


class Record(NamedTuple):
    """One file's change, without its lines."""

    letter: str  # Such as M or R.
    path: str
    old_path: str  # Empty unless it is a rename or a copy.
    old_mode: str
    new_mode: str
    old_id: str
    new_id: str  # All zeros for a deleted file, and for one that git has not hashed.
    additions: int = 0
    deletions: int = 0
    binary: bool = False

    @property
    def header(self) -> bytes:
        """The first line of its section of the patch."""
        return patches.header(self.old_path, self.path)

    @property
    def unhashed(self) -> bool:
        """Whether git knows only that the file on disk was written since it was staged."""
        return self.new_mode != ABSENT and not self.new_id.strip("0")

    @property
    def only_touched(self) -> bool:
        """Whether both sides turned out to be the same."""
        return self.letter == "M" and (self.old_mode, self.old_id) == (self.new_mode, self.new_id)


def parse_records(listing: str) -> list[Record]:
    """Parse `git diff --raw --numstat --no-abbrev -z`, which lists the files and then counts."""
    records: dict[str, Record] = {}
    fields = iter(listing.split("\0"))
    for field in fields:
        if raw := _RAW.fullmatch(field):
            old_mode, new_mode, old_id, new_id, letter = raw.groups()
            old_path, path = next(fields, "") if letter in "RC" else "", next(fields, "")
            records[path] = Record(letter, path, old_path, old_mode, new_mode, old_id, new_id)
        elif counts := _COUNTS.fullmatch(field):
            added, deleted, path = counts.groups()
            if not path:  # A rename: its two names follow.
                _, path = next(fields, ""), next(fields, "")
            if path in records:
                records[path] = records[path]._replace(
                    additions=int(added or 0), deletions=int(deleted or 0), binary=added is None
                )
    return list(records.values())


def with_ids(records: list[Record], patch: bytes, *, cut: bool) -> list[Record]:
    """Fill in the missing ids from a patch with full ids and no renames.

    git also lists files that were only touched, and these are dropped.
    """
    sections = patches.split_sections(patch)

    def filled(record: Record) -> Record:
        found = patches.new_id_in(sections.get(patches.header("", record.path), b""))
        return record._replace(new_id=found or (record.new_id if cut else record.old_id))

    hashed = (filled(record) if record.unhashed else record for record in records)
    return [record for record in hashed if not record.only_touched]
