"""The git side of the work tree methods: finding, listing, adding and removing checkouts."""

import contextlib
import os
import re
import signal
import subprocess
from collections.abc import Mapping

import attrs
import trio

from crook.actors.adapters.git.location import git_dir_at
from crook.actors.adapters.herdr.client import Refused
from crook.actors.support.json_objects import Json
from crook.actors.support.paths import lineage

LIST_DEADLINE = 20.0
CHANGE_DEADLINE = 3600.0  # A checkout runs the repo's hooks and filters, which may download.
MAX_MESSAGE = 4000


@attrs.frozen(kw_only=True)
class Checkout:
    """One work tree of a repo, or a bare repo itself."""

    repo_key: str  # The git directory that all the repo's checkouts share.
    repo_name: str
    path: str
    is_linked: bool


@attrs.frozen(kw_only=True)
class Entry:
    """A line of `git worktree list`."""

    path: str
    branch: str | None = None
    is_bare: bool = False
    is_detached: bool = False
    is_prunable: bool = False

    def record(self, main: Checkout, open_in: str | None) -> Json:
        record = attrs.asdict(self) | {
            "is_linked_worktree": self.path != main.path,
            "open_workspace_id": open_in,
            "label": main.repo_name,
        }
        return {key: value for key, value in record.items() if value is not None}


def find_checkout(directory: str) -> Checkout | None:
    """The checkout that a directory is in. Reads the disk, and starts no process."""
    for path in lineage(os.path.realpath(directory)):
        git_dir = git_dir_at(path) or (path if _is_bare_repo(path) else None)
        if git_dir and os.path.isfile(os.path.join(git_dir, "HEAD")):
            key = os.path.realpath(os.path.join(git_dir, _text(git_dir, "commondir").strip()))
            parent, name = os.path.split(key)
            if name == ".git" or (name == ".bare" and git_dir_at(parent) == key):
                name = os.path.basename(parent)
            return Checkout(repo_key=key, repo_name=name, path=path, is_linked=git_dir != key)
    return None


def _is_bare_repo(path: str) -> bool:
    has_objects = os.path.isdir(os.path.join(path, "objects"))
    return has_objects and bool(re.search(r"(?im)^\s*bare\s*=\s*true", _text(path, "config")))


def _text(directory: str, name: str) -> str:
    try:
        with open(os.path.join(directory, name), "rb") as file:
            return os.fsdecode(file.read(1024 * 1024))
    except OSError:
        return ""


def folder_name(branch: str) -> str:
    """The name that Herdr gives a branch's folder. All but ASCII letters and digits is lost."""
    return re.sub("[^A-Za-z0-9]+", "-", branch).strip("-").lower() or "worktree"


async def list_entries(directory: str) -> list[Entry]:
    """A repo's checkouts, the main one first."""
    listing = await _git(
        directory, "worktree_list_failed", LIST_DEADLINE, "worktree", "list", "--porcelain"
    )
    entries = []
    for block in listing.strip("\n").split("\n\n"):
        fields = dict(line.partition(" ")[::2] for line in block.split("\n"))
        if "worktree" in fields:
            entry = Entry(
                path=fields["worktree"],
                branch=fields.get("branch", "").removeprefix("refs/heads/") or None,
                is_bare="bare" in fields,
                is_detached="detached" in fields,
                is_prunable="prunable" in fields,
            )
            entries.append(entry)
    return entries


async def add(main: Checkout, path: str, branch: str, base: str) -> None:
    """Check out `branch` at `path`. If there is no such local branch, it is made at `base`."""
    code, ref = "worktree_create_failed", f"refs/heads/{branch}"
    found = await _git(main.path, code, LIST_DEADLINE, "for-each-ref", "--format=%(refname)", ref)
    what = ("--", path, branch) if ref in found.split("\n") else ("-b", branch, "--", path, base)
    await _git(main.path, code, CHANGE_DEADLINE, "worktree", "add", *what)


async def remove(main: Checkout, path: str, *, force: bool) -> None:
    """Delete a linked checkout's folder. Its branch stays."""
    arguments = ("worktree", "remove", *(["--force"] if force else []), path)
    try:
        await _git(
            main.path, "worktree_remove_failed", CHANGE_DEADLINE, *arguments, extra={"LC_ALL": "C"}
        )
    except Refused as error:
        if not force and "contains modified or untracked files" in str(error):
            raise Refused("dirty_worktree_requires_force", str(error)) from None
        is_forgotten = "is not a working tree" in str(error)
        if not (force and is_forgotten and not await trio.Path(path).exists()):
            raise


async def _git(
    directory: str, code: str, seconds: float, *arguments: str, extra: Mapping[str, str] = {}
) -> str:
    """Run git as the user would, with hooks. Raises Refused with `code` and git's own words."""

    async def end_with_hooks(process: trio.Process) -> None:
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGTERM)  # git then takes back a half-made checkout.
            await trio.sleep(2)
            os.killpg(process.pid, signal.SIGKILL)

    try:
        with trio.fail_after(seconds):
            done = await trio.run_process(
                ["git", "-C", directory, *arguments],
                stdin=subprocess.DEVNULL,
                capture_stdout=True,
                capture_stderr=True,
                check=False,
                env={**os.environ, **extra},
                start_new_session=True,
                deliver_cancel=end_with_hooks,
            )
    except trio.TooSlowError:
        raise Refused(code, f"git did not finish within {seconds:g} s") from None
    except (OSError, ValueError) as error:
        raise Refused(code, f"cannot run git: {error}") from None
    if done.returncode:
        said = (done.stderr or done.stdout).decode(errors="replace").strip()[-MAX_MESSAGE:]
        raise Refused(code, said or f"git failed with status {done.returncode}")
    return os.fsdecode(done.stdout)
