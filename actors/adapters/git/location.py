"""Finding the repo that a directory is in."""

import os

import attrs

from crook.actors.adapters.git.runner import Git, GitError, failure
from crook.actors.support.paths import lineage

NOT_HERE = ("not a git repository", "must be run in a work tree", "cannot change to")


@attrs.frozen(kw_only=True)
class Location:
    """Where a work tree and its git directories are."""

    root: str
    git_dir: str  # This work tree's own: HEAD, the index, the marks of a stopped operation.
    common_dir: str  # Shared with linked work trees: refs, config, objects.

    @property
    def home(self) -> str:
        """The folder that the repo is known by: its main work tree, or else the bare repo."""
        return self.root if self.git_dir == self.common_dir else home_of(self.common_dir)


def home_of(git_dir: str) -> str:
    """The folder that holds a hidden git directory, such as `.git` or `.bare`, or else itself."""
    parent, name = os.path.split(git_dir)
    return parent if name.startswith(".") else git_dir


def git_dir_at(directory: str) -> str | None:
    """Where the `.git` in a directory leads, if it has one. Reads the disk."""
    path = os.path.join(directory, ".git")
    try:
        if os.path.isfile(path):
            with open(path, "rb") as link:
                target = os.fsdecode(link.readline(4096)).strip().removeprefix("gitdir: ")
            path = os.path.join(directory, target)
        return os.path.realpath(path, strict=True)
    except (OSError, ValueError):
        return None


def find_repo_root(directory: str) -> str | None:
    """The nearest directory with a `.git`, found as git would but with no process. Reads the disk.

    It only decides which panes share a read. `locate` has the last word.
    """
    try:
        device = os.stat(directory).st_dev
        for candidate in lineage(directory):
            if os.path.basename(candidate) == ".git" or os.stat(candidate).st_dev != device:
                break
            if os.path.lexists(os.path.join(candidate, ".git")):
                return candidate
    except (OSError, ValueError):  # The latter is for a NUL, as an agent may report any path.
        pass
    return None


def tree_of(directory: str) -> str:
    """The root of a directory's work tree, or outside git the directory itself. Reads the disk."""
    return os.path.realpath(find_repo_root(directory) or directory)


async def locate_bare(git: Git) -> Location | None:
    """The bare repo that git finds from its directory, as its own root. None if there is none."""
    output = await git.attempt("rev-parse", "--is-bare-repository", "--absolute-git-dir")
    is_bare, _, git_dir = os.fsdecode(output.stdout).removesuffix("\n").partition("\n")
    if output.status or is_bare != "true":
        return None
    return Location(root=git_dir, git_dir=git_dir, common_dir=git_dir)


async def locate(git: Git) -> Location | None:
    """Ask git which work tree its directory is in. Returns None outside one."""
    options = ("--show-toplevel", "--absolute-git-dir", "--git-common-dir")
    output = await git.attempt("rev-parse", *options)
    if output.status:
        if any(reason in output.error_line for reason in NOT_HERE):
            return None
        raise failure(output)
    paths = os.fsdecode(output.stdout).split("\n")[:-1]
    if len(paths) > len(options):  # A path has a newline in it.
        paths = [await git.line("rev-parse", option) for option in options]
    if len(paths) != len(options):
        raise GitError("git gave an answer that crook cannot read.")
    root, git_dir, common_dir = paths
    common_dir = os.path.normpath(os.path.join(git.directory, common_dir))
    return Location(root=root, git_dir=git_dir, common_dir=common_dir)
