"""Both warnings agree with real `git merge`, on histories that are made at random."""

import os
import random
import shutil
import subprocess

import pytest

from tests.support import needs
from tests.support.clashes import ClashWorld, add_tree, commit_all, listing, real_conflicts, text
from tests.support.repos import commit, git, make_repo

SEEDS = range(int(os.environ.get("TEST_SEEDS", "6")))
FILES = ["a.txt", "b c.txt", "lib/d.txt", "lib/deep/e.txt", "one/f.txt", "log.union", "g.lock"]
NEW_NAMES = ["new.txt", "lib/new.txt", "one/new.txt", "moved/new.txt", "x", "x/y", "lib/deep/z"]
ODD_NAMES = ['q"[*\\.union', "new\nline", "-ü", needs.latin1_name("ÿ.lock")]


def files_in(tree):
    found = (path for path in tree.rglob("*") if path.is_symlink() or path.is_file())
    return sorted(path for path in found if "/.git" not in str(path))


def make_room(tree, name):
    """The path, with nothing at it and nothing but folders above it."""
    path = tree / name
    for parent in path.parents:
        if parent.is_symlink() or parent.is_file():
            parent.unlink()
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def change(tree, rng):
    """One change, from so few that two trees often make the same or a near one."""
    kind = rng.choices(
        ["edit", "add", "delete", "rename", "folder", "mode", "link", "binary", "stage"],
        [12, 3, 2, 3, 2, 1, 1, 1, 2],
    )[0]
    path, name = rng.choice(files_in(tree)), rng.choice(NEW_NAMES)
    if kind == "edit" and not path.is_symlink():
        lines = path.read_bytes().splitlines(keepends=True)
        lines[rng.choice([0, 1, 15, 29]) % len(lines)] = rng.choice([b"this\n", b"that\n"])
        path.write_bytes(b"".join(lines))
    elif kind == "add":
        make_room(tree, name).write_text(text(name, line0=rng.choice("ab")))
    elif kind == "delete" and len(files_in(tree)) > 3:
        path.unlink()
    elif kind == "rename" and not path.is_symlink():
        content = path.read_bytes()
        path.unlink()
        make_room(tree, name).write_bytes(content)
    elif kind == "folder" and path.parent != tree and not (tree / "moved").exists():
        path.parent.rename(tree / "moved")
    elif kind == "mode" and not path.is_symlink():
        path.chmod(0o755)
    elif kind == "link":
        make_room(tree, rng.choice([name, path])).symlink_to(rng.choice(["nowhere", "elsewhere"]))
    elif kind == "binary":
        make_room(tree, path).write_bytes(b"\0" + rng.choice([b"1", b"2"]))
    elif kind == "stage":
        git(tree, "add", "--all")


def work(tree, rng, *, commits=True):
    for _ in range(rng.randint(1, 4)):
        change(tree, rng)
    if commits:
        commit_all(tree)


def merge_somehow(tree, other):
    """Merge, and commit whatever that leaves."""
    subprocess.run(["git", "merge", "--no-commit", "--no-ff", other], cwd=tree, capture_output=True)
    commit_all(tree)


def make_history(shape, rng, repo, first, second):
    work(first, rng)
    if shape == "stacked":
        git(second, "merge", "--quiet", "first")
    elif shape == "later":
        work(repo, rng)
        git(second, "merge", "--quiet", "main")
    elif shape != "apart":
        other = second if shape == "criss-cross" else repo
        for _ in range(rng.randint(1, 2)):
            work(other, rng)
            tips = [git(tree, "rev-parse", "HEAD") for tree in (first, other)]
            merge_somehow(first, tips[1])
            merge_somehow(other, tips[0])
            work(first, rng)


def assert_agrees(found, real):
    stops, files = real
    assert bool(found) == stops
    assert files <= found
    # git also stops for what leaves no file unmerged, such as a folder that was split in two.
    assert all(name in ("lib", "lib/deep", "one", "x") for name in found - files)


@pytest.mark.parametrize("seed", SEEDS)
async def test_the_warnings_agree_with_git_merge(rig, home, monkeypatch, seed):
    for role in ("AUTHOR", "COMMITTER"):  # The order of several merge bases goes by their dates.
        monkeypatch.setenv(f"GIT_{role}_DATE", "2026-01-01T00:00:00Z")
    rng, repo = random.Random(seed), make_repo(home / "shop")
    names = [*rng.sample(FILES, 5), rng.choice(ODD_NAMES)]
    rules = {".gitattributes": "*.union merge=union\n*.lock -merge\n"}
    commit(repo, {name: text(name) for name in names} | rules)
    first, second = add_tree(repo, "first"), add_tree(repo, "second")
    shape = ["apart", "stacked", "criss-cross", "later", "criss-cross with main", "apart"][seed % 6]
    make_history(shape, rng, repo, first, second)
    later_fork = git(repo, "merge-base", "main", "second")
    for tree in (repo, first, second):
        work(tree, rng)
    for tree in (first, second):
        work(tree, rng, commits=False)

    before, world = listing(repo, first, second), ClashWorld(rig)
    await world.start_agents(first, second)
    assert listing(repo, first, second) == before
    merged = [tree for tree in (first, second) if rig.bus.repos.get(str(tree)).already_merged]
    for tree in (first, second):
        if tree not in merged:
            assert_agrees(world.base_conflicts(tree), real_conflicts(repo, tree.name, "main"))
    found = world.clashes(first).get("second", set())
    assert world.clashes(second).get("first", set()) == found

    for tree in (first, second):
        commit_all(tree)
    real = real_conflicts(repo, "first", "second")
    if shape in ("later", "criss-cross with main"):
        # What one of them would meet in the base anyway is not the other's doing.
        with_base = real_conflicts(repo, "first", later_fork)[1]
        for fork in git(repo, "merge-base", "--all", "main", "first").split():
            with_base |= real_conflicts(repo, "second", fork)[1]
        # Where folders were moved, the two merges may have the file in different ones.
        assert set(map(os.path.basename, real[1] - found)) <= set(map(os.path.basename, with_base))
        assert real[0] or not found
    elif not merged:
        assert_agrees(found, real)
    await world.settle()
    assert world.clashes(first).get("second", set()) == found
