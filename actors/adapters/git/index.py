"""What crook needs from the index: the submodules, and at times the tracked paths."""

import os
import re
from functools import partial
from typing import Literal, NamedTuple

import trio

from crook.actors.adapters.git.config import Config, read_config
from crook.actors.adapters.git.repo import OpenRepo
from crook.actors.adapters.git.runner import GitError, failure
from crook.actors.adapters.git.status import Tracked
from crook.actors.support.threads import in_thread

LARGE_INDEX = 4 * 1024 * 1024  # Bytes. That is about 50,000 files.
MAX_TRACKED_FILES = 50_000
LONG_LISTING = 128 * 1024  # Parsing it would hold up the event loop.
# In these versions of the index, each entry has its mode as four plain bytes.
KNOWN_HEADERS = tuple(b"DIRC" + version.to_bytes(4) for version in (2, 3, 4))
GITLINK_MODE = (0o160000).to_bytes(4)
_GITLINK = re.compile(rb"(?:^|\x00)160000 \w+ 0\t([^\x00]+)(?=\x00)")


class Index(NamedTuple):
    """The submodules that are not in conflict, and the tracked paths if they were asked for."""

    gitlinks: frozenset[str] = frozenset()
    tracked: Tracked | None = None


async def read_index(repo: OpenRepo, *, with_tracked: bool) -> Index:
    """List the index. In a large repo only the submodules that .gitmodules names are looked for."""
    paths: list[str] = []
    if not with_tracked:
        look = await in_thread(partial(_look_at_index, repo), key=repo.location.root)
        if look == "large":
            paths = list(submodule_names(await read_gitmodules(repo)))
        if look != "may have submodules" and not paths:
            return Index()
    output = await repo.git.attempt("ls-files", "--stage", "-z", "--", *paths)
    if output.status:
        raise failure(output)
    parse = partial(parse_index, output.stdout, with_tracked=with_tracked, is_cut=output.cut)
    if len(output.stdout) < LONG_LISTING:
        return parse()
    return await trio.to_thread.run_sync(parse, abandon_on_cancel=True)


def _look_at_index(repo: OpenRepo) -> Literal["large", "may have submodules", "has none"]:
    """What the file shows without being parsed. Reads the disk."""
    git_dir = repo.location.git_dir
    try:
        with open(os.open(f"{git_dir}/index", os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            # A sparse index is small, but git would expand it for a listing.
            if os.fstat(file.fileno()).st_size > LARGE_INDEX or repo.config.is_on("index.sparse"):
                return "large"
            content = file.read(LARGE_INDEX) or b""
        is_split = any(name.startswith("sharedindex.") for name in os.listdir(git_dir))
    except OSError:
        return "may have submodules"
    is_plain = content.startswith(KNOWN_HEADERS) and not is_split
    return "has none" if is_plain and GITLINK_MODE not in content else "may have submodules"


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
