"""Real git repos."""

import os
import subprocess
from pathlib import Path

from crook.actors.adapters.git.reader import GitReader
from crook.actors.adapters.git.runner import GitRunner


def git(cwd, *arguments, check=True):
    done = subprocess.run(["git", *arguments], cwd=cwd, capture_output=True, text=True, timeout=60)
    assert not check or done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit(repo, files, message="Change"):
    for name, content in files.items():
        path = Path(repo, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    git(repo, "add", "--all")
    git(repo, "commit", "--quiet", "--message", message)


def make_repo(path, *, remote=False):
    """A repo with one commit on main, pushed to a bare `origin` beside it if asked."""
    path.mkdir(parents=True, exist_ok=True)
    git(path, "init", "--quiet", "--initial-branch=main")
    commit(path, {"app.txt": "one\n"}, "Start")
    if remote:
        origin = path.with_name(f"{path.name}-origin.git")
        git(path.parent, "init", "--quiet", "--bare", "--initial-branch=main", origin)
        git(path, "remote", "add", "origin", origin)
        git(path, "push", "--quiet", "--set-upstream", "origin", "main")
        git(path, "remote", "set-head", "origin", "main")
    return path


def diverge(repo, branch="feature"):
    """Leave `branch` checked out, so that merging or rebasing onto main conflicts in app.txt."""
    git(repo, "branch", branch)
    commit(repo, {"app.txt": "main's line\n"})
    git(repo, "switch", "--quiet", branch)
    commit(repo, {"app.txt": "the branch's line\n"})


def add_submodule(repo, path, source):
    git(repo, "-c", "protocol.file.allow=always", "submodule", "add", "--quiet", source, path)
    commit(repo, {})
    return repo / path


def fingerprint(folder):
    """Each path under a folder with its time, which any write would change."""
    paths = (
        os.path.join(top, name) for top, dirs, files in os.walk(folder) for name in dirs + files
    )
    return {path: os.lstat(path).st_mtime_ns for path in (folder, *paths)}


async def read_repo(directory, base=""):
    """The fact that crook would publish, with `base` as its entry in [base_branches]."""
    reader = GitReader(GitRunner(), {str(directory): base})
    repo = await reader.open(await reader.locate(str(directory)))
    return (await reader.read(repo)).fact(await reader.read_status(repo))
