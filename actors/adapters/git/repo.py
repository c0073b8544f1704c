"""Opening a repo, so that git can be run in it safely."""

import os
from collections.abc import Callable, Set
from functools import partial
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import attrs

from crook.actors.adapters.git.config import Config, read_config
from crook.actors.adapters.git.file_versions import Versions, read_versions
from crook.actors.adapters.git.location import Location
from crook.actors.adapters.git.programs import overrides
from crook.actors.adapters.git.runner import Git, GitError, GitRunner
from crook.actors.support.memo import Memo
from crook.actors.support.threads import DiskTimeout, in_thread

T = TypeVar("T")

REMEMBERED = 1000
OWN_MARKS = ("%(prefix)", ":(optional)")  # Only git knows where a path with one of these leads.


@attrs.frozen(kw_only=True)
class OpenRepo:
    """A repo whose configuration has been read."""

    git: Git  # At the root, with the repo's own programs turned off.
    location: Location
    config: Config


class _Listing(NamedTuple):
    """A work tree's configuration, as git last listed it."""

    config: Config
    overrides: tuple[str, ...]
    files: Set[str]  # That it depends on.
    versions: Versions | None  # Theirs just before. None unless all were looked at.


_listings = WeakKeyDictionary[GitRunner, Memo[_Listing]]()


async def open_repo(runner: GitRunner, location: Location, *, afresh: bool = False) -> OpenRepo:
    """Read a repo's configuration. Do so for each use: an included file may have changed unseen.

    Unless `afresh`, git is asked only if a file behind its last answer has changed.
    """
    # With core.worktree, the root may have no .git, or that of another repo.
    place = (f"--git-dir={location.git_dir}", f"--work-tree={location.root}")
    kept = _listings.setdefault(runner, Memo(REMEMBERED))
    last = kept.get(location)
    # The files are looked at before git reads them, so a write in between shows next time.
    deciding = last.files if last else _deciding_files(Config(()), location)
    versions = await read_disk(location, partial(read_versions, deciding))
    if afresh or last is None or versions != last.versions:
        config = await read_config(Git(runner, location.root, place))
        files = _deciding_files(config, location)
        is_known = files == versions.keys() and not any(m in f for f in files for m in OWN_MARKS)
        last = _Listing(config, overrides(config), files, versions if is_known else None)
        kept.put(location, last)
    git = Git(runner, location.root, (*place, *last.overrides))
    return OpenRepo(git=git, location=location, config=last.config)


async def read_disk(location: Location, read: Callable[[], T]) -> T:
    """Read a repo's files without git. A hung disk raises GitError, as a hung git does."""
    try:
        return await in_thread(read, key=location.root)
    except DiskTimeout as error:
        raise GitError(str(error)) from None


def _deciding_files(config: Config, location: Location) -> set[str]:
    """The files that this configuration depends on, whether or not they exist."""
    own = ["commondir", "config.worktree"]
    if config.follows_branch:
        own += ["HEAD", "reftable/tables.list"]
    return {
        os.environ.get("GIT_CONFIG_SYSTEM", "/etc/gitconfig"),
        os.path.join(location.common_dir, "config"),
        *(os.path.join(location.git_dir, name) for name in own),
        *(os.path.join(location.root, path) for path in config.sources),
    }
