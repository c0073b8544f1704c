"""What deleting a branch refuses, on real repos."""

import subprocess

import pytest

from crook.actors.adapters.git.cleanup import removal
from crook.actors.adapters.git.cleanup.local_branch import NoBranch
from crook.actors.adapters.git.reader import GitReader
from crook.actors.adapters.git.runner import GitRunner
from crook.actors.services.cleanup.branches import delete_branch
from crook.actors.support.errors import Conflict, Invalid
from tests.support.repos import git, make_repo

# Each story is a shell script. It starts on main, with a branch `fix` that is one commit ahead.
PRELUDE = """set -e
add() { echo "$1" > "$1"; git add -A; git commit -qm "$1"; }
remote() { git init -q --bare ../o; git remote add origin ../o; git push -qu origin main; }
git switch -qc fix; add fixed; git switch -q main
"""


@pytest.fixture
def repo(home):
    """With no remote."""
    return make_repo(home / "shop")


def tell(repo, story):
    subprocess.run(["sh", "-c", PRELUDE + story], cwd=repo, check=True, capture_output=True)


async def delete(repo, name="fix", *, force=False, base=""):
    reader = GitReader(GitRunner(), {str(repo): base})
    return await delete_branch(reader, str(repo), name, force=force)


def refs(repo):
    return git(repo, "for-each-ref")


@pytest.mark.parametrize(
    ("story", "into"),
    [
        ("git merge fix", "main"),
        ("remote; git merge fix", "main"),
        ("remote; git push origin fix:main", "origin/main"),
        ("git merge fix; git switch --detach", "main"),
        ("git merge fix; git tag fix HEAD~; git pack-refs --all", "main"),
    ],
)
async def test_a_merged_branch_goes_and_nothing_else_does(repo, story, into):
    tell(repo, story)
    others = [line for line in refs(repo).split("\n") if not line.endswith("refs/heads/fix")]
    assert (await delete(repo)).merged_into == into
    assert refs(repo).split("\n") == others


@pytest.mark.parametrize(
    "story",
    [
        "",
        "git merge --squash fix; git commit -m Squashed",
        "git tag main fix",
        "git tag fix main",
        "git switch -c other fix",
        "remote; git push -u origin fix",
        "git branch other fix; git config branch.fix.gh-merge-base other",
    ],
)
async def test_commits_that_the_default_branch_lacks_go_only_by_force(repo, story):
    tell(repo, story)
    head = git(repo, "rev-parse", "refs/heads/fix")
    with pytest.raises(Conflict, match="fix has 1 commit that main lacks"):
        await delete(repo)
    assert (await delete(repo, force=True)).commit == head
    assert "refs/heads/fix" not in refs(repo)


@pytest.mark.parametrize(
    ("story", "name", "reason"),
    [
        ("git switch fix", "main", "is the default"),
        ("remote; git push origin fix; git remote set-head origin fix", "fix", "is the default"),
        ("git branch master", "master", "may be a default"),
        ("git branch -m main other", "fix", "not known"),
        ("git symbolic-ref refs/heads/main refs/heads/fix; git switch --detach", "fix", "may be"),
        ("remote; git symbolic-ref refs/remotes/origin/main refs/heads/fix", "fix", "may be"),
        ("git symbolic-ref refs/heads/alias refs/heads/fix", "alias", "another name"),
        ("git switch fix", "fix", "checked out in .*/shop"),
        ("git worktree add ../tree fix", "fix", "checked out in .*/tree"),
        ("git worktree add ../tree fix; rm -r ../tree", "fix", "checked out"),
        ("git worktree add ../tree fix; ! git -C ../tree rebase -x false main", "fix", "/tree"),
        ("git switch fix; git bisect start; git switch --detach", "fix", "checked out"),
        ("git switch -c top fix; add a; ! git rebase --update-refs -x false main", "fix", "out"),
    ],
)
async def test_force_overrides_nothing_else(repo, story, name, reason):
    tell(repo, story)
    before = refs(repo)
    with pytest.raises(Conflict, match=reason):
        await delete(repo, name, force=True)
    assert refs(repo) == before


async def test_the_base_in_the_settings_is_the_default(repo):
    tell(repo, "git branch release fix")
    with pytest.raises(Conflict, match="is the default"):
        await delete(repo, "release", force=True, base="release")
    assert (await delete(repo, base="release")).merged_into == "release"


async def test_only_a_local_branchs_own_name_will_do(repo):
    tell(repo, "git update-ref refs/heads/-D fix; git branch deep/er fix; git tag v1")
    before = refs(repo)
    for name in ("-D", "--all", "fi*", "fix^", "@{-1}", "../tags/v1", "fix\n", "a\0", "x" * 10**6):
        with pytest.raises(Invalid):
            await delete(repo, name, force=True)
    for name in ("HEAD", "Fix", "deep", "v1", "refs/heads/fix", git(repo, "rev-parse", "fix")):
        with pytest.raises(NoBranch):
            await delete(repo, name, force=True)
    assert refs(repo) == before


@pytest.mark.parametrize("meanwhile", [("branch", "--force", "fix", "newer"), ("switch", "fix")])
async def test_a_branch_that_moves_or_is_checked_out_after_the_checks_stays(
    repo, monkeypatch, meanwhile
):
    tell(repo, "git merge fix; git switch -c newer; add more; git switch main")
    really_delete = removal.delete_branch

    async def late(*arguments):
        git(repo, *meanwhile)
        await really_delete(*arguments)

    monkeypatch.setattr(removal, "delete_branch", late)
    with pytest.raises(Conflict, match="was not deleted"):
        await delete(repo, force=True)
    assert "refs/heads/fix" in refs(repo)


async def test_a_bare_repo_will_do_and_a_plain_folder_will_not(repo, home):
    tell(repo, "git merge fix; git clone --bare . ../bare.git")
    with pytest.raises(Conflict, match="is the default"):
        await delete(home / "bare.git", "main", force=True)
    assert (await delete(home / "bare.git")).merged_into == "main"
    with pytest.raises(Invalid, match="not a git repo"):
        await delete(home)
