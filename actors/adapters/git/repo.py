"""Opening a repo, so that git can be run in it safely."""

import attrs

from crook.actors.adapters.git.config import Config, read_config
from crook.actors.adapters.git.location import Location
from crook.actors.adapters.git.programs import overrides
from crook.actors.adapters.git.runner import Git, GitRunner


@attrs.frozen(kw_only=True)
class OpenRepo:
    """A repo whose configuration has been read."""

    git: Git  # At the root, with the repo's own programs turned off.
    location: Location
    config: Config


async def open_repo(runner: GitRunner, location: Location) -> OpenRepo:
    """Read a repo's configuration. Do so for each use: an included file may have changed unseen."""
    # With core.worktree, the root may have no .git, or that of another repo.
    place = (f"--git-dir={location.git_dir}", f"--work-tree={location.root}")
    config = await read_config(Git(runner, location.root, place))
    git = Git(runner, location.root, (*place, *overrides(config)))
    return OpenRepo(git=git, location=location, config=config)
