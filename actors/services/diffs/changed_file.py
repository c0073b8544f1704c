"""A listed file as clients get it. No I/O."""

import hashlib
from typing import Literal

from crook.actors.services.diffs import patches
from crook.actors.services.diffs.records import ABSENT, GITLINK, REGULAR
from crook.actors.services.diffs.rows import Row, totals
from crook.actors.support.shapes import OMITTED, Omittable, omit_empty, shape

FileStatus = Literal["untracked", "renamed", "added", "deleted", "modified"]
STATUS_WORDS: dict[str, FileStatus] = {
    "?": "untracked",
    "R": "renamed",
    "C": "added",
    "A": "added",
    "D": "deleted",
}
CONFLICT_KINDS = {
    "DD": "both deleted",
    "AU": "added by us",
    "UD": "deleted by them",
    "UA": "added by them",
    "DU": "deleted by us",
    "AA": "both added",
    "UU": "both modified",
}


@shape
class ChangedFile:
    """A file and its part of the diff. Paths are from the repo's root.

    `version` changes when the file's change does. `inside` has the edits in a submodule.
    A file may have no lines because its change is `staged_only`, because they are under the name
    that it was `renamed_to`, or because it is untracked in a private tree and so is `withheld`.
    `not_utf8` has the lines of `diff`, counted from 0, in which an escape stands for a raw byte.
    """

    path: str
    status: FileStatus
    additions: int
    deletions: int
    diff: str
    version: str
    old_path: Omittable[str] = OMITTED
    conflict: Omittable[bool] = OMITTED
    conflict_kind: Omittable[str] = OMITTED
    truncated: Omittable[bool] = OMITTED
    binary: Omittable[bool] = OMITTED
    not_utf8: Omittable[list[int]] = OMITTED
    old_mode: Omittable[str] = OMITTED
    new_mode: Omittable[str] = OMITTED
    staged_only: Omittable[bool] = OMITTED
    renamed_to: Omittable[str] = OMITTED
    withheld: Omittable[bool] = OMITTED
    inside: Omittable[list["ChangedFile"]] = OMITTED


def changed_file(row: Row, limit: int, prefix: str, inside: list[ChangedFile]) -> ChangedFile:
    """Describe a row, with up to `limit` bytes of its patch and `prefix` before its paths."""

    def shown(path: str) -> str:
        return path and patches.shown_path(prefix + path)

    paired = next((record for record in row.records if record.old_path), None)
    code = paired.letter if paired and not row.conflict else row.change.code
    binary = any(record.binary for record in row.records) or patches.is_binary(row.patch)
    patch = row.patch
    if row.untracked and patch:
        patch = patches.as_untracked(prefix + row.change.path, patch)
    text, truncated = patches.trimmed(patch, limit, cut=row.cut)
    old_mode, new_mode = (GITLINK, GITLINK) if inside and not row.records else _modes(row)
    explained = row.untracked or row.conflict or row.renamed_to or inside
    additions, deletions = totals([row])
    return ChangedFile(
        path=shown(row.change.path),
        status=next((word for key, word in STATUS_WORDS.items() if key in code), "modified"),
        additions=additions,
        deletions=deletions,
        diff=text,
        version=_version(row, inside),
        old_path=omit_empty(shown((paired or row.change).old_path)),
        conflict=omit_empty(row.conflict),
        conflict_kind=omit_empty(CONFLICT_KINDS.get(row.change.code)),
        truncated=omit_empty(truncated),
        binary=omit_empty(binary),
        not_utf8=omit_empty(patches.lines_not_utf8(patch, text)),
        old_mode=omit_empty(old_mode),
        new_mode=omit_empty(new_mode),
        staged_only=omit_empty(not row.records and not explained and row.change.code[0] != " "),
        renamed_to=omit_empty(shown(row.renamed_to)),
        withheld=omit_empty(row.withheld),
        inside=omit_empty(inside),
    )


def _modes(row: Row) -> tuple[str, str]:
    """The mode of each side that exists, or of neither if they are just those of a plain file."""
    old = next((record.old_mode for record in row.records if record.old_mode != ABSENT), "")
    new = next((record.new_mode for record in row.records if record.new_mode != ABSENT), "")
    return ("", "") if {old, new} <= {"", REGULAR} else (old, new)


def _version(row: Row, inside: list[ChangedFile]) -> str:
    """A digest of both sides' ids and modes, so it survives a touch, staging and a commit."""
    parts = (
        [tuple(record) for record in row.records],
        CONFLICT_KINDS.get(row.change.code),
        row.renamed_to,
        row.stamp,
        [(file.path, file.version) for file in inside],
    )
    return hashlib.blake2b(ascii(parts).encode(), digest_size=8).hexdigest()
