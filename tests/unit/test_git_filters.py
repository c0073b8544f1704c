"""Files that git stores through a filter, with the real git-lfs and git-crypt."""

import os

import pytest

from tests.support import needs
from tests.support.repos import add_submodule, commit, fingerprint, git, make_repo, read_repo

CONTENT = "x" * 300_000


def touch(*paths):
    """Give files another time, so that git must read them. Their size stays the same."""
    for path in paths:
        os.utime(path, (0, 0))


@pytest.fixture
def trap(home):
    """A filter that leaves the file `sprung` beside itself."""
    path = home / "bin/git-crypt"
    path.parent.mkdir()
    path.write_text(f"#!/bin/sh\ntouch {path.parent}/sprung\ncat\n")
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("scope", [["--local"], ["--skip-repo"]], ids=["local", "global"])
async def test_lfs_files_are_compared_as_pointers_and_nothing_is_stored(repo, trap, scope):
    needs.program("git-lfs")
    git(repo, "lfs", "install", *scope)
    git(repo, "lfs", "track", "*.bin")
    commit(repo, {"a.bin": CONTENT, "empty.bin": "", "not fetched.bin": "small"})
    (repo / "not fetched.bin").write_text(git(repo, "show", ":not fetched.bin") + "\n")
    git(repo, "add", "--all")
    git(repo, "config", "lfs.extension.x.clean", trap)
    touch(*repo.glob("*.bin"))
    before = fingerprint(repo / ".git")
    assert (await read_repo(repo)).changed == 0
    (repo / "a.bin").write_text(CONTENT.upper())
    assert (await read_repo(repo)).changed == 1
    assert fingerprint(repo / ".git") == before
    assert not trap.with_name("sprung").exists()


@pytest.mark.parametrize("key", ["", "team"])
async def test_git_crypt_is_the_users_own_wherever_the_repo_says_it_is(repo, trap, key):
    needs.program("git-crypt")
    git(repo, "crypt", "init", *(["--key-name", key] if key else []))
    name = f"git-crypt-{key}" if key else "git-crypt"
    commit(repo, {".gitattributes": f"*.key filter={name}\n", "a.key": CONTENT})
    options = git(repo, "config", f"filter.{name}.clean").partition(" ")[2]
    git(repo, "config", f"filter.{name}.clean", f'"{trap}" {options}')
    touch(repo / "a.key")
    before = fingerprint(repo / ".git")
    assert (await read_repo(repo)).changed == 0
    (repo / "a.key").write_text(CONTENT.upper())
    assert (await read_repo(repo)).changed == 1
    assert fingerprint(repo / ".git") == before
    assert not trap.with_name("sprung").exists()


async def test_a_relative_path_entry_finds_no_program_in_the_repo(repo, trap, monkeypatch):
    commit(repo, {".gitattributes": "app.txt filter=x\n"})
    git(repo, "config", "filter.x.clean", "git-crypt clean")
    monkeypatch.setenv("PATH", f"../bin:{os.environ['PATH']}")
    touch(repo / "app.txt")
    await read_repo(repo)
    assert not trap.with_name("sprung").exists()
    git(repo, "status")
    assert trap.with_name("sprung").exists()  # The trap is a real one.


async def test_a_submodules_own_programs_are_not_run_at_any_depth(repo, home, trap):
    library = make_repo(home / "library")
    commit(library, {".gitattributes": "* filter=x\n"})
    outer = add_submodule(repo, "outer", library)
    inner = add_submodule(outer, "inner", library)
    commit(repo, {})
    for submodule in (outer, inner):
        git(submodule, "config", "filter.x.clean", trap)
        git(submodule, "config", "core.fsmonitor", trap)
        touch(submodule / "app.txt")
    before = fingerprint(repo / ".git")
    assert (await read_repo(repo)).changed == 0
    (inner / "app.txt").write_text("uno\n")
    assert (await read_repo(repo)).changed == 1
    assert fingerprint(repo / ".git") == before
    assert not trap.with_name("sprung").exists()
    git(repo, "status")
    assert trap.with_name("sprung").exists()
