"""The diff service on a real repo, with no daemon, and what plain git says there."""

import os
import shutil
import subprocess

from crook.actors.adapters.git.reader import GitReader
from crook.actors.adapters.git.runner import GitRunner
from crook.actors.services.diffs import commits, reading
from tests.support.repos import commit, git, make_repo

PNG = b"\x89PNG\r\n\x1a\n\0"


def numbered(count, word="line"):
    return "".join(f"{word} {number}\n" for number in range(1, count + 1))


def add_submodule(repo, path="lib"):
    """Commit a submodule that has app.txt and logo.png, and return its directory."""
    source = make_repo(repo.with_name(f"{repo.name}-source"))
    (source / "logo.png").write_bytes(PNG)
    commit(source, {})
    git(repo, "-c", "protocol.file.allow=always", "submodule", "--quiet", "add", source, path)
    commit(repo, {})
    shutil.rmtree(source)
    return repo / path


async def opened(path):
    """A reader, and the repo as it opens it."""
    reader = GitReader(GitRunner())
    return reader, await reader.open(await reader.locate(str(path)))


async def changes(path, *, base=False, commit=""):
    reader, repo = await opened(path)
    if commit:
        logged = await commits.read_commit(repo.git, commit)
        return await reading.one_commit(repo, logged.commit.id, logged.parent)
    view = reading.whole_branch if base else reading.uncommitted
    return await view(await reader.read(repo), await reader.read_status(repo))


async def files(path, **view):
    return {file.path: file for file in (await changes(path, **view)).files}


def plain_git(repo, *arguments, **environment):
    """The fields of what git prints with -z."""
    done = subprocess.run(
        ["git", "--literal-pathspecs", *arguments],
        cwd=repo,
        capture_output=True,
        env=os.environ | environment,
    )
    assert done.returncode == 0, done.stderr
    return os.fsdecode(done.stdout).split("\0")[:-1]


def numstat(repo, *arguments, **environment):
    """Plain git's counts, by new path."""
    counts = {}
    fields = iter(plain_git(repo, "diff", "--numstat", "-z", *arguments, **environment))
    for field in fields:
        added, deleted, path = field.split("\t", 2)
        if not path:
            _, path = next(fields), next(fields)
        counts[path] = (0, 0) if added == "-" else (int(added), int(deleted))
    return counts


def untracked_numstat(repo):
    """The counts of the untracked files after `git add -N`, done in a copy of the index."""
    names = plain_git(repo, "ls-files", "-z", "--others", "--exclude-standard")
    if not names:
        return {}
    index = shutil.copy(repo / ".git/index", repo.parent / "index")
    plain_git(repo, "add", "--intent-to-add", "--", *names, GIT_INDEX_FILE=str(index))
    return numstat(repo, "--no-renames", "--", *names, GIT_INDEX_FILE=str(index))


def fingerprint(directory):
    """Changes if anything under the directory is written, even if it is then removed."""
    return {path: path.lstat().st_mtime_ns for path in [directory, *directory.rglob("*")]}
