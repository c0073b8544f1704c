"""The names of a task's branch and folder, and the commit that it starts from."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crook.actors.adapters.git.branching import Start, is_branch_name, locate_repo, read_branching
from crook.actors.adapters.git.repo import open_repo
from crook.actors.adapters.git.runner import Git, GitRunner
from crook.actors.services.tasks.naming import branch_for, clash, first_free, folder_for
from tests.support.repos import commit, git


@pytest.mark.parametrize(
    ("prompt", "branch"),
    [
        ("Fix the VAT rounding in the basket, then add a test", "fix-vat-rounding-in-basket"),
        ("Can you please add dark mode to the", "add-dark-mode"),
        ("Don\u2019t crash on `a..b` or x.lock\r\n", "dont-crash-on-b"),
        ("Fix https://github.com/o/shop/issues/12?x=1#top now", "fix-12-now"),
        ("--force $(rm -rf ~)", "force-rm-rf"),
        ("Gro\u0308ße ändern", "größe-ändern"),
        ("Исправь корзину", "исправь-корзину"),
        ("टोकरी ठीक करें", "टोकरी-ठीक-करें"),
        ("カートを直して。テストも", "カートを直して-テストも"),
        ("修" * 300, "修" * 40),
        ("1\ufe0f\u20e3 ship 🚀", "1-ship"),
        ("🚀 !!!", "task"),
    ],
)
def test_a_branch_is_named_after_the_prompts_first_words(prompt, branch):
    assert branch_for(prompt) == branch


@settings(max_examples=50)
@given(st.text())
def test_any_prompt_gives_a_name_that_git_and_the_disk_take(prompt):
    branch = branch_for(prompt)
    assert git("/", "check-ref-format", "--branch", branch) == branch
    assert 0 < len(folder_for(branch).encode()) < 200


def test_a_name_clashes_in_any_case_and_with_what_is_above_or_below_it():
    names = ["fix/VAT", "docs", "docs-2"]
    assert [clash(name, names) for name in ("fix", "Fix/vat", "docs/api", "fix/tax", "doc")] == [
        *("fix/VAT", "fix/VAT", "docs", "", "")
    ]
    assert first_free("docs", lambda name: clash(name, names)) == "docs-3"
    assert folder_for("../Fix/корзина") == "fix-корзина"


async def test_a_name_that_git_would_read_as_something_else_is_refused(repo):
    names = ["fix/ü", "a b", "a..b", "x.lock", "x/", "-f", "+x", "HEAD", "@{-1}", "refs/x", "a\0"]
    runner = Git(GitRunner(), str(repo))
    assert [name for name in names if await is_branch_name(runner, name)] == ["fix/ü"]


async def branching_of(folder, setting=""):
    runner = GitRunner()
    repo = await open_repo(runner, await locate_repo(runner, str(folder)))
    return await read_branching(repo, setting)


async def test_the_start_is_the_default_branchs_freshest_copy(repo):
    first = git(repo, "rev-parse", "HEAD")
    commit(repo, {"second": ""})
    second = git(repo, "rev-parse", "HEAD")
    git(repo, "switch", "--quiet", "--create", "side")
    commit(repo, {"side": ""})
    assert (await branching_of(repo)).start == Start("main", "main", second, unpushed=1)

    git(repo, "push", "--quiet", "origin", "main", "main:theirs")
    git(repo, "branch", "--force", "main", first)
    assert (await branching_of(repo)).start == Start("main", "origin/main", second)

    git(repo, "switch", "--quiet", "main")
    commit(repo, {"diverged": ""})
    git(repo, "tag", "v1")
    branching = await branching_of(repo)
    assert branching.start == Start("main", "origin/main", second)
    assert branching.names == {"main", "side", "theirs", "v1", "HEAD"}
    assert (await branching_of(repo, "theirs")).start.copy == "origin/theirs"


async def test_repos_of_other_shapes_have_a_start_unless_they_have_no_commit(repo, home):
    head = git(repo, "rev-parse", "HEAD")
    git(home, "clone", "--quiet", "--bare", repo, "hidden/.bare")
    for folder in ("shop-origin.git", "hidden"):
        assert (await branching_of(home / folder)).start == Start("main", "main", head)

    git(home, "init", "--quiet", "--initial-branch=odd", "new")
    assert (await branching_of(home / "new")).start is None
    commit(home / "new", {"src/a": ""})
    assert (await branching_of(home / "new")).start.copy == "odd"
    for folder in ("new/src", "shop-origin.git/refs", "nowhere"):
        assert await locate_repo(GitRunner(), str(home / folder)) is None
