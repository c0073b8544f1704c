"""What crook needs from the index: the submodules, and at times the tracked paths."""

import os
import re
from functools import partial
from typing import NamedTuple

import trio

from crook.actors.adapters.git.config import Config, read_config
from crook.actors.adapters.git.repo import OpenRepo
from crook.actors.adapters.git.runner import GitError, failure
from crook.actors.adapters.git.status import Tracked
from crook.actors.support.threads import in_thread

LARGE_INDEX = 4 * 1024 * 1024  # Bytes. That is about 50,000 files.
MAX_TRACKED_FILES = 50_000
LONG_LISTING = 128 * 1024  # Parsing it would hold up the event loop.
_GITLINK = re.compile(rb"(?:^|\x00)160000 \w+ 0\t([^\x00]+)(?=\x00)")


class Index(NamedTuple):
    """The submodules that are not in conflict, and the tracked paths if they were asked for."""

    gitlinks: frozenset[str] = frozenset()
    tracked: Tracked | None = None


async def read_index(repo: OpenRepo, *, with_tracked: bool) -> Index:
    """List the index. In a large repo only the submodules that .gitmodules names are looked for."""
    paths: list[str] = []
    if not with_tracked and await in_thread(partial(_is_large, repo), key=repo.location.root):
        paths = list(submodule_names(await read_gitmodules(repo)))
        if not paths:
            return Index()
    output = await repo.git.attempt("ls-files", "--stage", "-z", "--", *paths)
    if output.status:
        raise failure(output)
    parse = partial(parse_index, output.stdout, with_tracked=with_tracked, is_cut=output.cut)
    if len(output.stdout) < LONG_LISTING:
        return parse()
    return await trio.to_thread.run_sync(parse, abandon_on_cancel=True)


def _is_large(repo: OpenRepo) -> bool:
    """Reads the disk. A sparse index is small, but git would expand it for a listing."""
    try:
        size = os.path.getsize(os.path.join(repo.location.git_dir, "index"))
    except OSError:
        return False
    return size > LARGE_INDEX or repo.config.is_on("index.sparse")


def parse_index(listing: bytes, *, with_tracked: bool, is_cut: bool) -> Index:
    """Parse `git ls-files --stage -z`."""
    gitlinks = frozenset(map(os.fsdecode, _GITLINK.findall(listing)))
    if not with_tracked or is_cut:
        return Index(gitlinks)
    files = {os.fsdecode(entry.partition(b"\t")[2]) for entry in listing.split(b"\0")[:-1]}
    directories, parents = {""}, files
    while parents := set(map(os.path.dirname, parents)) - directories:
        directories |= parents
    few_files = files if len(files) <= MAX_TRACKED_FILES else None
    return Index(gitlinks, Tracked(directories=directories | gitlinks, files=few_files))


async def read_gitmodules(repo: OpenRepo) -> Config:
    """Read .gitmodules from where git would. It is empty if there is none."""
    for source in ("--file=.gitmodules", "--blob=:.gitmodules"):
        try:
            return await read_config(repo.git, source)
        except GitError:
            continue
    return Config(())


def submodule_names(gitmodules: Config) -> dict[str, str]:
    """Each submodule's name, by its path."""
    names = gitmodules.names("submodule", "path")
    paths = {gitmodules.get(f"submodule.{name}.path"): name for name in names}
    return {path: name for path, name in paths.items() if not {"", ".."} & set(path.split("/"))}
