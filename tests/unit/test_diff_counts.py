"""The counts and the listed paths are git's, however much is shown."""

import os
import random
import subprocess

import pytest

from crook.actors.services.diffs import comparison, reading, untracked
from crook.actors.services.diffs.patches import TRUNCATED, shown_path
from tests.support import needs
from tests.support.diffs import (
    changes,
    files,
    fingerprint,
    numbered,
    numstat,
    opened,
    plain_git,
    untracked_numstat,
)
from tests.support.repos import commit, git, make_repo


def counts(one):
    return one.additions, one.deletions


async def test_a_new_file_of_30000_lines_is_cut_but_counted_whole(repo):
    (repo / "new").write_text(numbered(30_000))
    found = await changes(repo)
    assert counts(found) == counts(found.files[0]) == (30_000, 0)
    assert found.files[0].truncated


@pytest.mark.parametrize("number", [600, 3000])
async def test_moving_many_files_adds_only_the_lines_that_were_edited(repo, number):
    commit(repo, {f"old/{n}": numbered(20, f"file {n}") for n in range(number)})
    git(repo, "push", "--quiet")
    git(repo, "mv", "old", "new")
    (repo / "new/99").write_text(numbered(21, "file 99"))
    for found in (await changes(repo), await changes(repo, base=True)):
        assert counts(found) == (1, 0)
        assert len(found.files) + found.omitted == number
        assert {(file.status, bool(file.truncated)) for file in found.files} == {("renamed", False)}


async def test_omitted_files_are_in_the_totals_and_untracked_ones_go_first(repo, monkeypatch):
    monkeypatch.setattr(reading, "MAX_FILES", 3)
    for name in "abcd":
        (repo / f"a-{name}").write_text(numbered(10))
    (repo / "app.txt").write_text("two\n")
    found = await changes(repo)
    assert [file.path for file in found.files] == ["a-a", "a-b", "app.txt"]
    assert (*counts(found), found.omitted, found.uncounted) == (41, 1, 2, 0)


async def test_untracked_files_past_the_limits_on_work_are_said_to_be_uncounted(repo, monkeypatch):
    monkeypatch.setattr(untracked, "MAX_COUNTED_BYTES", 100)
    (repo / "large").write_text(numbered(100))
    (repo / "small").write_text(numbered(2))
    found = await changes(repo)
    large, small = found.files
    assert (found.additions, found.uncounted, large.diff) == (2, 1, TRUNCATED)
    assert small.diff.endswith("+line 2")
    (repo / "large").write_text(numbered(101))
    assert (await files(repo))["large"].version != large.version


async def test_huge_files_hide_none_of_the_many_after_them(repo, monkeypatch):
    monkeypatch.setattr(comparison, "MAX_PATCH", 400_000)
    huge, small = ["a", "m"], [f"{letter}{n}" for letter in "bz" for n in range(60)]
    commit(repo, dict.fromkeys(huge + small, ""))
    for name in huge + small:
        (repo / name).write_text(numbered(50_000) if name in huge else "seen\n")
    found = await files(repo)
    assert [name for name, file in found.items() if file.truncated] == huge
    assert all(found[name].diff.endswith("\n+seen") for name in small)


async def test_a_file_with_no_room_left_keeps_its_counts_and_says_that_it_is_cut(repo, monkeypatch):
    monkeypatch.setattr(reading, "MAX_TOTAL", 2000)
    commit(repo, dict.fromkeys("ab", ""))
    for name in ("a", "b", "new"):
        (repo / name).write_text(numbered(1000))
    found = (await changes(repo)).files
    assert [(file.additions, file.truncated) for file in found] == [(1000, True)] * 3
    assert sum(len(file.diff) for file in found) < 2100


async def test_changes_that_the_index_and_the_work_tree_tell_differently(repo):
    names = ("uncached", "reverted", "moved", "rewritten")
    commit(repo, {name: numbered(10, name) for name in names})
    git(repo, "rm", "--quiet", "--cached", "uncached")
    (repo / "reverted").write_text("staged\n")
    (repo / "moved").rename(repo / "arrived")
    git(repo, "add", "reverted", "arrived")
    (repo / "reverted").write_text(numbered(10, "reverted"))
    git(repo, "mv", "rewritten", "other")
    (repo / "other").write_text("nothing alike\n")
    found = (await changes(repo)).files
    assert [(file.path, file.status, *counts(file)) for file in found] == [
        ("arrived", "renamed", 0, 0),
        ("moved", "deleted", 0, 0),
        ("other", "renamed", 1, 10),
        ("reverted", "modified", 0, 0),
        ("uncached", "deleted", 0, 10),
        ("uncached", "untracked", 10, 0),
    ]
    assert [file.path for file in found if file.staged_only] == ["reverted"]
    assert found[1].renamed_to == "arrived"


@pytest.mark.parametrize("setting", ["core.splitIndex", "index.sparse", "core.untrackedCache"])
async def test_counting_untracked_files_writes_nothing_in_the_repo(repo, setting):
    commit(repo, {"kept/a": "a\n", "left/b": "b\n"})
    git(repo, "sparse-checkout", "init", "--cone")
    git(repo, "sparse-checkout", "set", "kept")
    git(repo, "config", setting, "true")
    git(repo, "status")
    (repo / "outside").mkdir()
    (repo / "outside/new").write_text(numbered(3))
    reader, found = await opened(repo)
    state, status = await reader.read(found), await reader.read_status(found)
    before = fingerprint(repo / ".git")
    assert (await reading.uncommitted(state, status)).additions == 3
    assert fingerprint(repo / ".git") == before


async def test_a_repo_with_sha256_ids(home):
    git(home, "init", "--quiet", "--object-format=sha256", "long", check=False)
    if not (home / "long/.git/HEAD").exists():
        needs.missing("this git has no SHA-256")
    (home / "long/new").write_text(numbered(3))
    assert (await changes(home / "long")).additions == 3


SETTINGS = {
    "diff.renames": ["false", "true", "copies"],
    "status.renames": ["false", "true"],
    "diff.renameLimit": ["1", "1000"],
    "diff.algorithm": ["patience", "histogram", "minimal"],
    "diff.context": ["0", "9"],
    "diff.noprefix": ["true"],
    "diff.mnemonicPrefix": ["true"],
    "diff.relative": ["true"],
    "diff.orderFile": ["../order"],
    "diff.suppressBlankEmpty": ["true"],
    "color.ui": ["always"],
    "core.abbrev": ["4", "20"],
    "core.autocrlf": ["true", "input"],
    "core.fileMode": ["false"],
    "core.quotePath": ["true"],
}
STEMS = ["a", "b c", "sub/d", "sub/deep/é", 'q"\\', "n\nl", "-x", ":y", needs.latin1_name("lé")]
NAMES = [stem + suffix for stem in STEMS for suffix in (".txt", ".bin", ".forced")]


def some_content(chance):
    words = [b"{", b"}", b"", b"caf\xe9", b"%d" % chance.randrange(99), b"@@ x", b"diff --git a b"]
    words += [b"\0"] * (chance.random() < 0.15)
    lines = [chance.choice(words) * chance.randint(1, 3) for _ in range(chance.choice([0, 5, 40]))]
    return chance.choice([b"\n", b"\n", b"\r\n"]).join(lines) + chance.choice([b"", b"\n"])


def some_change(repo, chance):
    """Do one thing that a person might. git refuses some of them, which is no matter."""
    present = [name for name in NAMES if os.path.lexists(repo / name)] or NAMES
    name, other = chance.choice(present), chance.choice(NAMES)
    path = repo / name
    content = path.read_bytes() if path.is_file() else b""

    def write(target, data):
        (repo / target).unlink(missing_ok=True)
        (repo / target).write_bytes(data)

    def run(*arguments):
        subprocess.run(["git", "--literal-pathspecs", *arguments], cwd=repo, capture_output=True)

    actions = [
        lambda: write(other, some_content(chance)),
        lambda: write(name, content + b"more\n"),
        lambda: write(name, content),
        lambda: write(other, content),
        lambda: (path.unlink(missing_ok=True), write(other, content + b"moved\n")),
        lambda: path.unlink(missing_ok=True),
        lambda: (path.unlink(missing_ok=True), path.symlink_to("nowhere")),
        lambda: path.is_file() and path.chmod(0o755),
        lambda: run("mv", "--", name, other),
        lambda: run("add", "--", name),
        lambda: run("add", "--intent-to-add", "--", name),
        lambda: run("rm", "--quiet", "--cached", "--", name),
        lambda: (write(name, b"staged\n"), run("add", "--", name), write(name, content)),
    ]
    for target in (name, other):
        (repo / target).parent.mkdir(parents=True, exist_ok=True)
    chance.choice(actions)()


def total(*listings):
    pairs = [pair for listing in listings for pair in listing.values()]
    return sum(added for added, _ in pairs), sum(deleted for _, deleted in pairs)


def status_paths(repo):
    fields = iter(plain_git(repo, "status", "--porcelain", "-z", "--untracked-files=all"))
    for field in fields:
        yield field[3:]
        if {"R", "C"} & set(field[:2]):
            next(fields)


def lines_shown(file):
    """The lines that a file's text adds and deletes."""
    sections = f"\n{file.diff}".split("\ndiff --git ")
    bodies = [section.partition("\n+++ ")[2] for section in sections]
    return tuple(sum(body.count(f"\n{sign}") for body in bodies) for sign in "+-")


@pytest.mark.parametrize("seed", range(int(os.environ.get("TEST_SEEDS", "15"))))
async def test_every_view_agrees_with_plain_git(home, seed):
    chance, repo = random.Random(seed), make_repo(home / "r")
    (home / "order").write_text("*.bin\nsub/*\n")
    for name in chance.sample(NAMES, 14):
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_bytes(some_content(chance))
    commit(repo, {".gitattributes": "*.bin binary\n*.forced diff\n"})
    git(repo, "switch", "--quiet", "--create", "feature")
    for key in chance.sample(sorted(SETTINGS), 6):
        git(repo, "config", key, chance.choice(SETTINGS[key]))
    for _ in range(8):
        some_change(repo, chance)
    (repo / "app.txt").write_text("two\n")
    plain_git(repo, "add", "--all")
    plain_git(repo, "commit", "--quiet", "--message=Work")
    for _ in range(20):
        some_change(repo, chance)

    now, branch = await changes(repo), await changes(repo, base=True)
    last = await changes(repo, commit=git(repo, "rev-parse", "HEAD"))
    # Plain git refreshes the index, so it comes second, or crook would have less to get right.
    listed, new = list(status_paths(repo)), untracked_numstat(repo)
    assert [file.path for file in now.files] == sorted(map(shown_path, listed))
    assert counts(now) == total(numstat(repo, "HEAD"), new)
    for found, listings in (
        (branch, [numstat(repo, "main"), new]),
        (last, [numstat(repo, "HEAD^", "HEAD")]),
    ):
        expected = [(shown_path(path), pair) for one in listings for path, pair in one.items()]
        assert sorted((file.path, counts(file)) for file in found.files) == sorted(expected)
        assert counts(found) == total(*listings)
    for file in [*now.files, *branch.files, *last.files]:
        retyped = "120000" in (file.old_mode, file.new_mode) and file.old_mode != file.new_mode
        assert retyped or lines_shown(file) == counts(file), file
