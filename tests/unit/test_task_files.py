"""Copying what .worktreeinclude names, between two real work trees."""

import os

import pytest

from crook.actors.adapters.git.reader import GitReader
from crook.actors.adapters.git.runner import GitRunner
from crook.actors.services.tasks import copying
from crook.actors.services.tasks.files_step import copy_included
from crook.actors.services.tasks.task import StepFailed
from tests.support.repos import commit, git


@pytest.fixture
def tree(repo, home):
    commit(repo, {".gitignore": ".env*\nlocal/\n*.key\n"})
    git(repo, "worktree", "add", "--quiet", "--detach", home / "tree")
    return home / "tree"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


def untracked(tree):
    return set(git(tree, "ls-files", "--others", "-z").split("\0")[:-1])


async def copy(repo, tree):
    return await copy_included(GitReader(GitRunner()), [str(repo)], str(tree))


async def test_only_files_that_are_named_and_ignored_are_copied_with_their_modes(repo, tree):
    assert await copy(repo, tree) is None
    wanted = {".env": "A=1", "web/.env": "B=2", "local/bin/é x\n*": "run"}
    write(repo, wanted | {".env.prod": "", "a.key": "", "notes.txt": "", "app.txt": "edited"})
    write(repo, {".env.test": "theirs", ".worktreeinclude": ".env*\n!.env.prod\nlocal/\n*.txt"})
    write(tree, {".env.test": "ours"})
    modes = {".env": 0o600, "local": 0o700, "local/bin/é x\n*": 0o755}
    for name, mode in modes.items():
        (repo / name).chmod(mode)

    result = await copy(repo, tree)
    assert result.text == "Copied .env, local/bin/é x\n*, web/.env. The tree had 1 file already."
    assert {name: (tree / name).read_text() for name in untracked(tree)} == wanted | {
        ".env.test": "ours"
    }
    assert {name: (tree / name).stat().st_mode & 0o777 for name in modes} == modes
    assert (tree / "app.txt").read_text() == "one\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (".env\r\nlocal/é\r\n", "utf-8-sig"),
        (".env\r\nlocal/é\r\n", "utf-16"),
        (".env\rlocal/é", "utf-8"),
        ("# Secrets\n\n  ./.env  \n\t./local/é\t\n", "utf-8"),
    ],
)
async def test_the_list_is_read_as_people_save_it(repo, tree, text, encoding):
    write(repo, {".env": "", "local/é": "", "local/other": ""})
    (repo / ".worktreeinclude").write_bytes(text.encode(encoding))
    await copy(repo, tree)
    assert untracked(tree) == {".env", "local/é"}


async def test_no_link_leads_the_copy_out_of_either_tree(repo, tree, home):
    outside = home / "outside"
    write(outside, {"secret": "outside"})
    write(repo, {".env": "A=1", ".env.dangling": "x", "config/a.key": "k", ".worktreeinclude": "*"})
    links = {
        ".env.same": ".env",
        ".env.out": "../outside/secret",
        ".env.main": repo / ".env",
        ".env.folder": outside,
        ".env.through": "config/secret",
    }
    for name, target in links.items():
        (repo / name).symlink_to(target)
    (tree / "config").symlink_to(outside)
    (tree / ".env.dangling").symlink_to(outside / "planted")
    os.mkfifo(repo / ".env.pipe")
    git(repo, "worktree", "add", "--quiet", "--detach", "local/nested")

    result = await copy(repo, tree)
    assert untracked(tree) == {".env", ".env.same", ".env.dangling", "config"}
    assert (os.readlink(tree / ".env.same"), os.listdir(outside)) == (".env", ["secret"])
    assert result.is_partial
    assert "Left out .env.folder (a link that leads out of the tree)" in result.text


async def test_a_file_that_the_new_branch_would_commit_is_left_out(repo, tree):
    write(repo, {".gitignore": "token\n.env\n", "token": "secret", ".env": ""})
    commit(tree, {".worktreeinclude": "token\n.env\n"})  # The main tree has no list.
    result = await copy(repo, tree)
    assert result.text == "Copied .env. Left out token (not ignored on the new branch)."
    assert untracked(tree) == {".env"}


@pytest.mark.parametrize("limit", ["MAX_FILES", "MAX_BYTES"])
async def test_too_much_copies_nothing(repo, tree, monkeypatch, limit):
    write(repo, {".env": "1", ".env.2": "2", ".worktreeinclude": ".env*"})
    monkeypatch.setattr(copying, limit, 1)
    with pytest.raises(StepFailed, match="so nothing was copied"):
        await copy(repo, tree)
    assert not untracked(tree)


async def test_a_failed_copy_leaves_no_half_file_and_can_be_done_again(repo, tree, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    write(repo, {".env": "1", ".worktreeinclude": ".env"})
    with monkeypatch.context() as patch:
        patch.setattr(os, "fchmod", fail)
        with pytest.raises(StepFailed, match=r"Could not copy .env \(No space left on device\)"):
            await copy(repo, tree)
    assert not untracked(tree)
    assert (await copy(repo, tree)).text == "Copied .env."
