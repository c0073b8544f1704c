"""What comments need to read from a work tree."""

import enum
import re
from typing import Self

import attrs
import trio

from crook.actors.adapters.git.reader import GitReader
from crook.actors.adapters.git.repo import OpenRepo
from crook.actors.services.comments.anchors import Text
from crook.actors.services.diffs.commits import NoCommit
from crook.actors.services.diffs.comparison import PLAIN
from crook.actors.services.diffs.contents import CannotShow, file_lines
from crook.actors.services.diffs.patches import shown_path
from crook.actors.services.diffs.reach import NoFile, is_private
from crook.actors.support.errors import Invalid

MAX_ANCESTORS = 1000  # A walk to the root of a large repo takes seconds.
RENAMED = re.compile(r"^Branch: renamed refs/heads/(\S+) to ", re.MULTILINE | re.IGNORECASE)


class NoText(enum.Enum):
    """Why a file has no lines to compare."""

    MISSING = enum.auto()
    UNREADABLE = enum.auto()  # It is binary, too large, or out of reach.


@attrs.frozen(kw_only=True)
class Tree:
    """A work tree, for the length of one request. Every method raises GitError or DiskTimeout."""

    reader: GitReader
    repo: OpenRepo
    root: str  # As clients spell it.
    branch: str  # During a rebase, the one that is being rebased.
    head: str
    base: str  # The commit of the branch's base, if it has one.

    @classmethod
    async def open(cls, reader: GitReader, directory: str) -> Self | None:
        """The work tree that a directory is in, if any."""
        if (location := await reader.locate(directory)) is None:
            return None
        reading = await reader.read(repo := await reader.open(location))
        fact = reading.fact(None)
        return cls(
            reader=reader,
            repo=repo,
            root=fact.root,
            branch=fact.branch or fact.paused_branch,
            head=reading.branch.head,
            base=reading.branch.base,
        )

    async def text(self, path: str, revision: str = "") -> Text | NoText:
        """A file as it is in a commit, or with none in the work tree."""
        try:
            lines = await file_lines(self.reader, self.repo, path, revision)
        except (Invalid, CannotShow):
            return NoText.UNREADABLE
        except (NoFile, NoCommit):
            return NoText.MISSING
        return await trio.to_thread.run_sync(Text, lines)

    async def has_commit(self, commit: str) -> bool:
        if commit == self.head:
            return True
        return bool(await self.repo.git.line("rev-parse", "-q", "--verify", f"{commit}^{{commit}}"))

    async def distant_ancestor(self, commit: str) -> str:
        """A commit's root, or the oldest ancestor within reach. It outlasts an amend or a rebase.

        In a shallow clone it is the oldest that was fetched, which stays when more are.
        """
        if not commit or not await self.has_commit(commit):
            return ""
        options = ("--first-parent", f"--max-count={MAX_ANCESTORS}")
        return (await self.repo.git.read("rev-list", *options, commit, "--")).split()[-1]

    async def began_at(self) -> int:
        """When HEAD's `distant_ancestor` was committed, in Unix time."""
        options = ("--max-count=1", "--timestamp", await self.distant_ancestor(self.head))
        return int((await self.repo.git.read("rev-list", *options, "--")).split()[0])

    async def has_branch(self, name: str) -> bool:
        output = await self.repo.git.attempt("show-ref", "-q", "--verify", f"refs/heads/{name}")
        return output.status == 0

    async def former_branch_names(self) -> list[str]:
        """What the present branch was called before, as far as its reflog tells."""
        options = ("--walk-reflogs", "--no-show-signature", "--format=%gs", "--grep-reflog=renamed")
        output = await self.repo.git.attempt("log", *options, f"refs/heads/{self.branch}", "--")
        return RENAMED.findall(output.stdout.decode(errors="replace"))

    async def fork_point(self) -> str:
        """Where the branch left its base. Empty if it has none."""
        if not (self.base and self.head):
            return ""
        return await self.repo.git.line("merge-base", self.base, self.head)

    async def renames_since(self, commit: str) -> dict[str, str]:
        """The present name of each file that git sees as renamed, by its name in a commit."""
        if not commit or not await self.has_commit(commit):
            return {}
        options = ("--name-status", "-z", "-M", "--diff-filter=R")
        fields = shown_path(await self.repo.git.read(*PLAIN, *options, commit, "--")).split("\0")
        return dict(zip(fields[1::3], fields[2::3], strict=True))

    async def new_files_since(self, commit: str) -> list[str]:
        """The files that a commit lacks, untracked ones among them."""
        git, listing = self.repo.git, ""
        if not await is_private(self.repo):
            listing = await git.read("ls-files", "-z", "--others", "--exclude-standard")
        if commit and not await self.has_commit(commit):  # It was rewritten, and then pruned.
            commit = await self.fork_point() or self.head
        if commit:
            options = ("--name-only", "-z", "--no-renames", "--diff-filter=A")
            listing = await git.read(*PLAIN, *options, commit, "--") + listing
        return shown_path(listing).split("\0")[:-1]
