"""Runs `git diff` between two sides, in a form that no setting can change."""

import os
from collections.abc import Mapping, Sequence
from functools import partial

import attrs
import trio

from crook.actors.adapters.git.runner import MAX_OUTPUT, Git, GitError, Output, failure
from crook.actors.adapters.git.status import SUBMODULES
from crook.actors.services.diffs import patches
from crook.actors.services.diffs.records import Record, parse_records, with_ids

MAX_PATCH = 8 * 1024 * 1024
MAX_PATCH_READS = 8
MAX_PATHSPEC_BYTES = 128 * 1024  # Half of the least that a supported system allows a command.
# Settings may name programs, or change the format that is parsed here. Those that change the
# counts, such as diff.renames and diff.algorithm, are the user's and are left alone.
PLAIN = (
    *("-c", "diff.suppressBlankEmpty=false", "diff"),
    *("--no-color", "--no-ext-diff", "--no-textconv", f"-O{os.devnull}"),
    *("--src-prefix=a/", "--dst-prefix=b/", "--submodule=short", SUBMODULES),
)
# git calls a file of over this size binary, so the patch has its ids and none of its lines. It
# also compresses such a file as it hashes it, although it stores nothing.
HEADERS_ONLY = ("-c", "core.bigFileThreshold=1", "-c", "pack.compression=0")


@attrs.frozen(kw_only=True)
class Sections:
    """Parts of a patch, by their first lines. `cut` has those that are missing or not whole."""

    found: Mapping[bytes, bytes] = attrs.Factory(dict)
    cut: frozenset[bytes] = frozenset()


@attrs.frozen
class Comparison:
    """Two sides, as `git diff` takes them. Every method raises GitError."""

    git: Git
    sides: tuple[str, ...]
    environment: Mapping[str, str] = attrs.Factory(dict)

    async def counts(self) -> list[Record]:
        """Each file that may differ, with its counts. Some may be `unhashed`."""
        output = await self._run(*PLAIN, "--raw", "--numstat", "--no-abbrev", "-z")
        if output.cut:
            raise GitError("git diff printed too much.")
        return await trio.to_thread.run_sync(lambda: parse_records(os.fsdecode(output.stdout)))

    async def records(self) -> list[Record]:
        """Each file that differs, with its counts and the ids of both its sides."""
        records = await self.counts()
        if not any(record.unhashed for record in records):
            return records
        options = ("--unified=0", "--full-index", "--no-renames", "--diff-filter=d")
        output = await self._run(*HEADERS_ONLY, *PLAIN, *options)
        return await trio.to_thread.run_sync(
            partial(with_ids, records, output.stdout, cut=output.cut)
        )

    async def patch(self, paths: Sequence[str] = ()) -> Sections:
        """One read of the patch of these paths, or of all. Only its last section can be cut."""
        output = await self._run(*PLAIN, "--unified=3", paths=paths, limit=MAX_PATCH)
        found = await trio.to_thread.run_sync(patches.split_sections, output.stdout)
        return Sections(found=found, cut=frozenset(list(found)[-1:] if output.cut else ()))

    async def sections(self, records: Sequence[Record], each: int, total: int) -> Sections:
        """The first `each` bytes of these files' sections, or enough of them to fill `total`.

        A huge file uses up a read, so the files after it are asked for again by name.
        """
        found: dict[bytes, bytes] = {}
        missing = list(records)
        for attempt in range(MAX_PATCH_READS):
            if not missing or sum(map(len, found.values())) >= total:
                break
            asked = fitting(missing) if attempt else missing
            read = await self.patch(names_of(asked) if attempt else ())
            for header in (record.header for record in asked):
                section = read.found.get(header, b"")
                if not read.cut or len(section) > (each if header in read.cut else 0):
                    found[header] = section[: each + 1]
            missing = [record for record in missing if record.header not in found]
        return Sections(found=found, cut=frozenset(record.header for record in missing))

    async def _run(
        self, *arguments: str, paths: Sequence[str] = (), limit: int = MAX_OUTPUT
    ) -> Output:
        output = await self.git.attempt(
            *arguments, *self.sides, "--", *paths, environment=self.environment, limit=limit
        )
        if output.status:
            raise failure(output)
        return output


def names_of(records: Sequence[Record]) -> list[str]:
    """The paths to ask git for. It pairs a rename only if it is given both names."""
    return [name for record in records for name in (record.old_path, record.path) if name]


def fitting(records: Sequence[Record]) -> list[Record]:
    """As many of the first records as one command can name."""
    return list(records[: count_fitting([record.old_path + record.path for record in records])])


def count_fitting(names: Sequence[str]) -> int:
    """How many of the first names one command can take."""
    size = 0
    for count, name in enumerate(names):
        size += len(os.fsencode(name)) + 16  # With its terminator and its pointer.
        if size > MAX_PATHSPEC_BYTES:
            return count
    return len(names)


async def empty_tree(git: Git) -> str:
    """The id of a tree with no files, which git knows without its being stored."""
    return await git.line("hash-object", "-t", "tree", os.devnull)
