"""A conflict says what `git status` says and has lines to show, in both views."""

import re

import pytest

from crook.actors.services.diffs import comparison, reading
from tests.support.diffs import files, numbered
from tests.support.repos import commit, diverge, git

LINES = numbered(20)


def edit(word):
    return lambda repo: (repo / "file").write_text(f"{LINES}{word}\n")


def write(name, content):
    return lambda repo: (repo / name).write_text(content)


def delete(name):
    return lambda repo: (repo / name).unlink()


def rename(name):
    return lambda repo: (repo / "file").rename(repo / name)


# What we did, what they did, and a piece of each conflicted file's diff.
CASES = {
    "edits": (edit("ours"), edit("theirs"), {"file": "\n+<<<<<<<"}),
    "adds": (write("new", "a\n"), write("new", "b\n"), {"new": "\n+<<<<<<<"}),
    "they-delete": (edit("ours"), delete("file"), {"file": "\n line 20\n+ours"}),
    "we-delete": (delete("file"), edit("theirs"), {"file": "\n line 20\n+theirs"}),
    "renames": (rename("a"), rename("b"), {"file": "-line 20", "a": "+line 20", "b": "+line 20"}),
    "we-rename": (rename("a"), delete("file"), {"a": "line 20"}),
    "they-rename": (delete("file"), rename("b"), {"b": "+line 20"}),
    "binaries": (write("bin", "\0a"), write("bin", "\0b"), {"bin": "Binary files"}),
    "new-binaries": (write("new", "\0a"), write("new", "\0b"), {"new": "Binary files"}),
    "binary-deleted": (write("bin", "\0a"), delete("bin"), {"bin": "Binary files"}),
}


def kinds_in_status(repo):
    unmerged = git(repo, "status").partition("Unmerged paths:")[2].partition("\n\n")[0]
    return {path: kind for kind, path in re.findall(r"\t(.+): +(.+)", unmerged)}


@pytest.mark.parametrize("operation", ["merge", "rebase"])
@pytest.mark.parametrize("case", CASES)
async def test_each_kind_of_conflict(repo, monkeypatch, case, operation):
    monkeypatch.setenv("LC_ALL", "C")
    ours, theirs, pieces = CASES[case]
    commit(repo, {"file": LINES, "bin": "\0"})
    git(repo, "branch", "feature")
    on_main, on_feature = (theirs, ours) if operation == "merge" else (ours, theirs)
    on_main(repo)
    commit(repo, {})
    git(repo, "push", "--quiet")
    git(repo, "switch", "--quiet", "feature")
    on_feature(repo)
    commit(repo, {})
    git(repo, operation, "main", check=False)

    for found in (await files(repo), await files(repo, base=True)):
        kinds = {path: file.conflict_kind for path, file in found.items() if file.conflict}
        assert kinds == kinds_in_status(repo)
        assert kinds.keys() == pieces.keys()
        for path, piece in pieces.items():
            file = found[path]
            assert piece in file.diff
            assert bool(file.binary) == ("Binary" in piece)
            signs = [line[0] for line in file.diff.partition("\n@@")[2].splitlines()[1:]]
            assert (file.additions, file.deletions) == (signs.count("+"), signs.count("-"))


async def test_a_stopped_merge_does_not_make_the_bases_work_the_branchs(repo):
    diverge(repo)
    git(repo, "switch", "--quiet", "main")
    commit(repo, {"from-main": "x\n"})
    git(repo, "push", "--quiet")
    git(repo, "switch", "--quiet", "feature")
    git(repo, "merge", "main", check=False)
    assert list(await files(repo)) == ["app.txt", "from-main"]
    assert list(await files(repo, base=True)) == ["app.txt"]


async def test_nor_does_a_merge_of_several_branches(repo):
    for branch in ("other", "feature"):
        git(repo, "switch", "--quiet", "--create", branch, "main")
        commit(repo, {f"from-{branch}": "x\n"})
    git(repo, "switch", "--quiet", "main")
    commit(repo, {"from-main": "x\n"})
    git(repo, "push", "--quiet")
    git(repo, "switch", "--quiet", "feature")
    git(repo, "merge", "--no-commit", "other", "main")
    assert list(await files(repo, base=True)) == ["from-feature", "from-other"]


async def test_a_conflict_has_its_lines_however_much_else_has_changed(repo, monkeypatch):
    monkeypatch.setattr(comparison, "MAX_PATCH", 300_000)
    monkeypatch.setattr(reading, "MAX_TOTAL", 100_000)
    commit(repo, {"a-huge": ""})
    diverge(repo)
    git(repo, "merge", "main", check=False)
    (repo / "a-huge").write_text(numbered(50_000))
    assert "\n+<<<<<<<" in (await files(repo))["app.txt"].diff
