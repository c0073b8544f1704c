"""What a change in a repo's files calls for. No I/O."""

import os
from collections.abc import Iterable

import attrs

from crook.actors.adapters.git.location import Location
from crook.actors.adapters.git.paused import MARKERS
from crook.actors.adapters.git.status import TreeStatus
from crook.actors.support.paths import lineage, relative

# Past this many paths, one full status is cheaper than a pathspec.
MAX_PATHS = 40
MAX_REFS = 10_000
RULE_FILES = frozenset({".gitignore", ".gitattributes", ".gitmodules"})
OWN_PLACE = frozenset({"HEAD", "commondir"})  # Without these, a git directory is none.
OWN_MARKERS = frozenset(marker.partition("/")[0] for marker in MARKERS)
SHARED_STATUS = frozenset({"info", "info/exclude", "info/attributes", "info/sparse-checkout"})
REF_TABLES = frozenset({"packed-refs", "reftable"})


@attrs.define
class Pending:
    """What must be read again."""

    place: bool = False  # Whether this is a repo, and where its git directories are.
    state: bool = False  # The branch, and any paused operation.
    markers: bool = False  # Only the latter.
    history: bool = False  # The same two commits may no longer be as far apart.
    all_files: bool = False
    rules: bool = False  # What is ignored may have changed, and so which directories to watch.
    paths: set[str] = attrs.Factory(set)  # From the root.
    directories: set[str] = attrs.Factory(set)  # Those of `paths` that may need watches.
    # These are shared with the repo's other work trees, and may not concern this one.
    config: bool = False
    refs: set[str] = attrs.Factory(set)  # Refs, or folders of them.
    ref_table: bool = False  # A file that holds many refs.

    def __bool__(self) -> bool:
        return self.is_own or bool(self.refs) or self.ref_table

    @property
    def is_own(self) -> bool:
        """Whether this tree must be read, whichever refs it depends on."""
        return self.state or self.markers or self.all_files or bool(self.paths) or self.config

    def everything(self) -> None:
        self.place = self.state = self.all_files = self.rules = True

    def add_unread(self, other: "Pending") -> None:
        """Take on what a reading that was given up had to read."""
        self.place |= other.place
        self.state |= other.state or other.config
        self.history |= other.history
        self.markers = True
        self.all_files |= other.all_files or bool(other.paths)
        self.rules |= other.rules or bool(other.directories)

    def touch(self, path: str, *, is_directory: bool) -> None:
        """Note a changed path, or ask for a full status if there are too many."""
        if len(self.paths) >= MAX_PATHS and path not in self.paths:
            self.all_files = True
        else:
            self.paths.add(path)
        if is_directory and len(self.directories) >= MAX_PATHS:
            self.rules = True
        elif is_directory:
            self.directories.add(path)

    def has_folder_of(self, refs: Iterable[str]) -> bool:
        """Whether a folder on the way to one of these refs has come or gone."""
        return any(not self.refs.isdisjoint(lineage(os.path.dirname(ref))) for ref in refs)


def note_state_change(pending: Pending, location: Location, path: str) -> None:
    """Note what a change in a git directory calls for.

    Only named entries count: git's own reads touch others, and would wake us for ever.
    """
    if path.endswith(".lock"):
        return
    own, shared = relative(path, location.git_dir), relative(path, location.common_dir)
    own_top = (own or "").partition("/")[0]
    if "" in (own, shared) or own == "config.worktree" or shared in SHARED_STATUS:
        pending.everything()
    elif own == "index":
        pending.all_files = pending.markers = True
    elif own_top in OWN_PLACE:
        pending.place = pending.state = True
    elif own_top == "reftable":
        pending.state = True
    elif own_top in OWN_MARKERS:
        pending.markers = True
    elif shared:
        _note_shared_change(pending, shared)


def _note_shared_change(pending: Pending, shared: str) -> None:
    """For a path from the common directory."""
    shared_top = shared.partition("/")[0]
    if shared == "shallow":
        pending.state = pending.history = True
    elif shared == "config":
        pending.config = True
    elif shared_top in REF_TABLES:
        pending.ref_table = True
    elif shared_top == "refs" and len(pending.refs) < MAX_REFS:
        pending.refs.add(shared)
    elif shared_top == "refs":
        pending.state = True


def note_file_change(pending: Pending, path: str, is_directory: bool, status: TreeStatus) -> bool:
    """Note what a change at a path from the root calls for. Returns False if it does not count."""
    parent, name = os.path.split(path)
    if not path or (name in RULE_FILES and status.enters(parent)):
        pending.all_files = pending.rules = True
    elif name == ".git" and parent:  # The folder may have become a repo, or ceased to be one.
        pending.touch(parent, is_directory=True)
    elif ".git" not in path.split("/") and status.may_count(path, is_directory=is_directory):
        pending.touch(path, is_directory=is_directory)
    else:
        return False
    return True


def note_inner_state_change(pending: Pending, repo: str, name: str, status: TreeStatus) -> None:
    """Note a change to `name` in the git directory of a submodule or other repo inside the tree.

    The name is empty if that directory itself has gone.
    """
    # Reading a split index sets the time of its shared part.
    if not name or (repo not in status.own_trees and not name.startswith("sharedindex.")):
        pending.touch(repo, is_directory=name in ("", "index", "config", "exclude"))
