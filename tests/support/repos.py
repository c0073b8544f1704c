"""Real git repos."""

import subprocess
from pathlib import Path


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
