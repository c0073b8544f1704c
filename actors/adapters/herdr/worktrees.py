"""Herdr's list of a repo's work trees, and where it puts new ones."""

import os
import tomllib
from typing import NamedTuple

from crook.actors.adapters.herdr.client import HerdrClient, Unsupported, part
from crook.actors.adapters.herdr.snapshot import records, text

DEFAULT_DIRECTORY = "~/.herdr/worktrees"
LIST_DEADLINE = 20.0


class Tree(NamedTuple):
    """A work tree, or a bare repo itself."""

    path: str
    branch: str
    is_bare: bool
    is_missing: bool  # git has it on record, but its folder is gone.
    is_linked: bool
    open_in: str  # The local id of the workspace that has it open, if one does.


class Listing(NamedTuple):
    """A repo as Herdr sees it."""

    git_dir: str
    repo_name: str
    root: str
    trees: list[Tree]

    def folders_to_copy_from(self, default_branch: str) -> list[str]:
        """The main work tree. A bare repo has none, so its trees, the default branch's first."""
        if not any(tree.is_bare for tree in self.trees):
            return [self.root]
        present = [tree for tree in self.trees if not (tree.is_bare or tree.is_missing)]
        return [tree.path for tree in sorted(present, key=lambda t: t.branch != default_branch)]


async def list_trees(client: HerdrClient, cwd: str) -> Listing:
    """Ask for the work trees of the repo at `cwd`. Raises HerdrError."""
    return await _list(client, {"cwd": cwd})


async def list_trees_of_workspace(client: HerdrClient, workspace_id: str) -> Listing:
    """Ask for the work trees of a workspace's repo. Raises HerdrError."""
    return await _list(client, {"workspace_id": workspace_id})


async def _list(client: HerdrClient, source_params: dict[str, str]) -> Listing:
    try:
        reply = await client.call("worktree.list", source_params, within=LIST_DEADLINE)
    except Unsupported:
        raise Unsupported("This Herdr cannot make work trees. Upgrade it.") from None
    source = part(reply, "source")
    trees = [
        Tree(
            path=text(t, "path"),
            branch=text(t, "branch"),
            is_bare=bool(t.get("is_bare")),
            is_missing=bool(t.get("is_prunable")),
            is_linked=bool(t.get("is_linked_worktree")),
            open_in=text(t, "open_workspace_id"),
        )
        for t in records(reply, "worktrees")
    ]
    git_dir, name, root = (text(source, key) for key in ("repo_key", "repo_name", "repo_root"))
    return Listing(git_dir, name, root, trees)


def trees_directory() -> str:
    """The folder of all repos' work trees, by `worktrees.directory` in Herdr's settings.

    Reads the disk. Like Herdr, it takes the default if the settings cannot be read.
    """
    config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    path = os.environ.get("HERDR_CONFIG_PATH") or os.path.join(config, "herdr", "config.toml")
    try:
        with open(path, encoding="utf-8-sig") as file:
            directory = os.path.expanduser(tomllib.loads(file.read())["worktrees"]["directory"])
    except (OSError, ValueError, KeyError, TypeError):
        directory = os.path.expanduser(DEFAULT_DIRECTORY)
    return os.path.normpath(os.path.join(os.path.expanduser("~"), directory))
