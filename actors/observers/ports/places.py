"""Which work tree and repo a directory is in."""

import contextlib
import itertools
import os
import re

import attrs

from crook.actors.adapters.git.location import find_repo_root, git_dir_at
from crook.actors.support.paths import relative

# Folders that people keep many projects in.
COLLECTIONS = frozenset(
    {"code", "desktop", "dev", "developer", "development", "documents", "downloads", "git"}
    | {"github", "projects", "repos", "source", "src", "tmp", "work", "workspace", "workspaces"}
)
MAX_ENTRIES = 200
# What follows a repo's own git directory in that of a linked work tree or a submodule.
_INSIDE_GIT_DIR = re.compile(r"(?<=\.git)/modules/.*|/worktrees/[^/]+(?:/modules/.*)?$")


@attrs.frozen(kw_only=True)
class Place:
    """A directory that exists."""

    directory: str
    root: str = ""  # Of its work tree. Empty outside git.
    repo: str = ""  # The same for a repo's linked work trees and submodules.
    superprojects: tuple[str, ...] = ()  # The roots of the work trees that it is a submodule of.
    is_shared: bool = False  # It is outside git, and is no one project's, as the home is not.

    def holds(self, other: "Place") -> bool:
        """Whether the other is in this work tree, submodules included, or this project's folder."""
        if self.root or other.root:
            return self.root in (other.root, *other.superprojects)
        return not self.is_shared and relative(other.directory, self.directory) is not None

    def is_in_another_repo(self, other: "Place") -> bool:
        return bool(self.repo and other.repo) and self.repo != other.repo


def read_place(directory: str) -> Place | None:
    """Look a directory up on the disk. None if it is gone, or is "/", where daemons go."""
    with contextlib.suppress(OSError, ValueError):
        directory = os.path.realpath(directory, strict=True)
        if directory == "/":
            return None
        root = find_repo_root(directory)
        if root and not _holds_the_home(root):  # A repo of dotfiles is no project.
            repo = _INSIDE_GIT_DIR.sub("", git_dir_at(root) or root)
            return Place(
                directory=directory, root=root, repo=repo, superprojects=_superprojects(root)
            )
        return Place(directory=directory, is_shared=_is_shared(directory))
    return None


def _superprojects(root: str) -> tuple[str, ...]:
    """The work trees around this one that keep its git directory among their submodules'."""
    outer = find_repo_root(os.path.dirname(root))
    if outer and not _holds_the_home(outer):
        modules = f"{git_dir_at(outer)}/modules/"
        if (git_dir_at(root) or "").startswith(modules):
            return outer, *_superprojects(outer)
    return ()


def _holds_the_home(directory: str) -> bool:
    return relative(os.path.realpath(os.path.expanduser("~")), directory) is not None


def _is_shared(directory: str) -> bool:
    """Whether a directory outside git holds, or is likely to hold, unrelated things."""
    parent, name = os.path.split(directory)
    if parent == "/" or name.lower() in COLLECTIONS or _holds_the_home(directory):
        return True
    with contextlib.suppress(OSError), os.scandir(directory) as entries:
        return any(
            entry.is_dir(follow_symlinks=False) and os.path.lexists(f"{entry.path}/.git")
            for entry in itertools.islice(entries, MAX_ENTRIES)
        )
    return True
