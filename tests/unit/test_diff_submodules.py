"""A submodule is one change, with its own edits inside."""

import pytest

from crook.actors.services.diffs import reading
from tests.support.diffs import add_submodule, changes, files
from tests.support.repos import commit, git


@pytest.fixture
def lib(repo):
    directory = add_submodule(repo)
    git(repo, "push", "--quiet")
    return directory


@pytest.mark.parametrize("base", [False, True])
async def test_its_edits_are_listed_inside_it_with_paths_from_the_outer_root(repo, lib, base):
    assert await files(repo, base=base) == {}
    (lib / "app.txt").write_text("two\n")
    (lib / "new").write_text("x\n")
    (outer,) = (await changes(repo, base=base)).files
    assert (outer.path, outer.status, outer.new_mode) == ("lib", "modified", "160000")
    edited, new = outer.inside
    assert (edited.path, edited.additions, edited.deletions) == ("lib/app.txt", 1, 1)
    assert (new.path, new.diff) == ("lib/new", "--- /dev/null\n+++ b/lib/new\n+x")
    (lib / "new").write_text("y\n")
    assert (await files(repo, base=base))["lib"].version != outer.version


async def test_one_at_another_commit_shows_that_and_the_edits_since(repo, lib):
    commit(lib, {"app.txt": "committed\n"})
    first = (await files(repo))["lib"]
    assert first.diff.endswith(f"+Subproject commit {git(lib, 'rev-parse', 'HEAD')}")
    commit(lib, {"app.txt": "again\n"})
    assert (await files(repo))["lib"].version != first.version
    (lib / "app.txt").write_text("edited\n")
    assert (await files(repo))["lib"].inside[0].diff.endswith("\n-again\n+edited")


async def test_nested_ones_share_the_limit_on_files(repo, lib, monkeypatch):
    monkeypatch.setattr(reading, "MAX_FILES", 3)
    deep = add_submodule(lib, "deep")
    for name in "abc":
        (deep / name).touch()
    found = await changes(repo)
    (nested,) = (file for file in found.files[0].inside if file.inside)
    assert (nested.path, [file.path for file in nested.inside]) == ("lib/deep", ["lib/deep/a"])
    assert found.omitted == 2


async def test_the_programs_that_it_names_are_not_run(repo, lib, home):
    trap = home / "trap"
    trap.write_text(f"#!/bin/sh\ntouch {home}/sprung\ncat\n")
    trap.chmod(0o755)
    commit(lib, {".gitattributes": "* filter=x diff=x\n"})
    for key in ("filter.x.clean", "diff.x.textconv", "diff.external"):
        git(lib, "config", key, trap)
    git(repo, "config", "diff.submodule", "diff")
    for name in ("app.txt", "new"):
        (lib / name).write_text("uno\n")
    for base in (False, True):
        assert [file.additions for file in (await files(repo, base=base))["lib"].inside] == [1, 1]
    assert not (home / "sprung").exists()
    git(repo, "diff")
    assert (home / "sprung").exists()
