"""GitReader, on real repos."""

import pytest

from crook.actors.adapters.git.reader import GitReader
from crook.actors.adapters.git.runner import GitError, GitRunner
from tests.support.repos import commit, git, make_repo

LINES = "".join(f"{number}\n" for number in range(30))


async def read(repo, **base_branches):
    reader = GitReader(GitRunner(), {str(repo): base for base in base_branches.values()})
    return (await reader.read(await reader.open(await reader.locate(str(repo))))).fact(None)


@pytest.mark.parametrize(
    ("before", "squash", "after", "merged"),
    [
        (None, True, None, True),
        (f"top\n{LINES}", True, None, True),
        (None, True, "all rewritten since\n", True),
        (None, True, LINES, False),  # Reverted.
        (f"top\n{LINES}", False, None, False),
    ],
    ids=["squashed", "onto-an-edit", "rewritten-since", "reverted", "not-merged"],
)
async def test_a_squash_merge_is_recognised(home, before, squash, after, merged):
    repo = make_repo(home / "r")
    commit(repo, {"long.txt": LINES})
    git(repo, "switch", "--quiet", "--create", "feature")
    commit(repo, {"long.txt": f"{LINES}bottom\n"})
    git(repo, "switch", "--quiet", "main")
    if before:
        commit(repo, {"long.txt": before})
    if squash:
        git(repo, "merge", "--squash", "feature")
        commit(repo, {}, "Squashed")
    if after:
        commit(repo, {"long.txt": after})
    git(repo, "switch", "--quiet", "feature")
    fact = await read(repo)
    assert (fact.ahead, fact.already_merged) == (1, merged)


async def test_the_default_branch_is_the_remotes_or_a_usual_one_or_the_one_configured(repo):
    git(repo, "branch", "develop")
    assert (await read(repo)).default_ref == "refs/remotes/origin/main"
    assert (await read(repo, base="develop")).default_ref == "refs/heads/develop"
    git(repo, "remote", "remove", "origin")
    assert (await read(repo)).default_ref == "refs/heads/main"
    git(repo, "branch", "--move", "odd")
    git(repo, "branch", "--delete", "develop")
    assert (await read(repo)).default_branch == ""


async def test_unborn_and_detached_heads(home, repo):
    git(home, "init", "--quiet", "--initial-branch=first", "new")
    assert (await read(home / "new")).branch == "first"
    git(repo, "switch", "--quiet", "--detach")
    assert (await read(repo)).branch == ""


async def test_a_failure_is_told_in_gits_own_words(repo):
    (repo / ".git/config").write_text("[broken")
    with pytest.raises(GitError, match=r"^git failed: bad config line \d in file .git/config\.$"):
        await read(repo)
