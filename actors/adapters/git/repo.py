"""Opening a repo, so that git can be run in it safely."""

import os
from functools import partial

import attrs

from crook.actors.adapters.git.config import Config, list_config, parse_config
from crook.actors.adapters.git.file_versions import read_versions
from crook.actors.adapters.git.location import Location
from crook.actors.adapters.git.programs import overrides
from crook.actors.adapters.git.runner import Git, GitError, GitRunner
from crook.actors.support.threads import DiskTimeout, in_thread

OWN_MARKS = ("%(prefix)", ":(optional)")  # Only git knows where a path with one of these leads.


@attrs.frozen(kw_only=True)
class OpenRepo:
    """A repo whose configuration has been read."""

    git: Git  # At the root, with the repo's own programs turned off.
    location: Location
    config: Config


async def open_repo(runner: GitRunner, location: Location, *, afresh: bool = False) -> OpenRepo:
    """Read a repo's configuration. Do so for each use: an included file may have changed unseen.

    Unless `afresh`, git is asked only if a file behind its last answer has changed.
    """
    # With core.worktree, the root may have no .git, or that of another repo.
    place = (f"--git-dir={location.git_dir}", f"--work-tree={location.root}")
    config = await _current_config(Git(runner, location.root, place), location, afresh=afresh)
    git = Git(runner, location.root, (*place, *overrides(config)))
    return OpenRepo(git=git, location=location, config=config)


async def _current_config(git: Git, location: Location, *, afresh: bool) -> Config:
    """The files are looked at before git reads them, so a write in between shows next time."""
    listing, before = git.runner.configs.get(location) or ("", {})
    config = parse_config(listing)
    read = partial(read_versions, _deciding_files(config, location))
    try:
        versions = await in_thread(read, key=location.root)
    except DiskTimeout as error:
        raise GitError(str(error)) from None
    is_known = not any(mark in path for path in versions for mark in OWN_MARKS)
    if versions == before and is_known and not afresh:
        return config
    listing = await list_config(git)
    git.runner.configs.put(location, (listing, versions))
    return parse_config(listing)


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
