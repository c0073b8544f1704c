"""GitReader, on real repos."""

from collections import Counter

import pytest

from crook.actors.adapters.git import index
from crook.actors.adapters.git.reader import GitReader
from crook.actors.adapters.git.runner import GitError, GitRunner
from tests.support.repos import add_submodule, commit, diverge, git, make_repo, read_repo

LINES = "".join(f"{number}\n" for number in range(30))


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
    fact = await read_repo(repo)
    assert (fact.ahead, fact.already_merged) == (1, merged)


async def test_unborn_and_detached_heads(home, repo):
    git(home, "init", "--quiet", "--initial-branch=first", "new")
    assert (await read_repo(home / "new")).branch == "first"
    git(repo, "switch", "--quiet", "--detach")
    assert (await read_repo(repo)).branch == ""


async def test_a_failure_is_told_in_gits_own_words(repo):
    (repo / ".git/config").write_text("[broken")
    with pytest.raises(GitError, match=r"^git failed: bad config line \d in file .git/config\.$"):
        await read_repo(repo)


def stop_a_series(command):
    """Stop at the first of two commits, and then commit that one by hand."""

    def steps(repo):
        commit(repo, {"second.txt": "x"})
        if command == "revert":
            commit(repo, {"app.txt": "later\n"})
        else:
            git(repo, "switch", "--quiet", "main")
        git(
            repo,
            command,
            *(["feature~2", "feature~"] if command == "revert" else ["main..feature"]),
            check=False,
        )
        commit(repo, {"app.txt": "resolved\n"})

    return steps


def stop_am(repo):
    git(repo, "am", git(repo, "format-patch", "-1", "main", "-o", repo.parent), check=False)


def stop_merge_in_bisect(repo):
    git(repo, "bisect", "start")
    git(repo, "merge", "main", check=False)


def stop_detached_rebase(repo):
    git(repo, "switch", "--quiet", "--detach")
    git(repo, "rebase", "main", check=False)


@pytest.mark.parametrize(
    ("stop", "git_says", "operation", "branch"),
    [
        (stop_a_series("cherry-pick"), "Cherry-pick currently in progress", "cherry-pick", ""),
        (stop_a_series("revert"), "Revert currently in progress", "revert", ""),
        (stop_am, "am session", "am", ""),
        ("rebase main", "rebasing branch 'feature'", "rebase", "feature"),
        ("rebase --apply main", "rebasing branch 'feature'", "rebase", "feature"),
        ("rebase --exec false HEAD~", "editing a commit while rebasing", "rebase", "feature"),
        (stop_detached_rebase, "You are currently rebasing", "rebase", ""),
        ("merge --no-commit -X ours main", "you are still merging", "merge", ""),
        ("bisect start feature main", "bisecting, started from branch", "bisect", "feature"),
        (stop_merge_in_bisect, "You have unmerged paths", "merge", "feature"),
    ],
)
async def test_what_is_in_progress_has_gits_name_for_it(repo, stop, git_says, operation, branch):
    diverge(repo)
    git(repo, *stop.split(), check=False) if isinstance(stop, str) else stop(repo)
    assert git_says in git(repo, "status")
    fact = await read_repo(repo)
    assert (fact.operation, fact.paused_branch) == (operation, branch)


async def test_work_trees_are_named_after_their_repo(home, repo):
    git(repo, "worktree", "add", "--quiet", home / "linked")
    git(home / "shop-origin.git", "worktree", "add", "--quiet", home / "of-bare")
    names = [(await read_repo(home / folder)).name for folder in ("shop", "linked", "of-bare")]
    assert names == ["shop", "shop", "shop-origin"]


async def test_a_work_tree_that_is_apart_from_its_repo_is_read_as_git_reads_it(home):
    dotfiles, elsewhere = make_repo(home / "dotfiles"), make_repo(home / "other") / "files"
    elsewhere.mkdir()
    git(dotfiles, "config", "core.worktree", elsewhere)
    fact = await read_repo(dotfiles)
    assert (fact.root, fact.changed) == (str(elsewhere), 1)


async def test_a_large_index_is_not_listed_and_its_submodules_still_count(home, repo, monkeypatch):
    library = add_submodule(repo, "lib", make_repo(home / "library"))
    (library / "new.txt").touch()
    monkeypatch.setattr(index, "LARGE_INDEX", 0)
    parse, listings = index.parse_index, []
    monkeypatch.setattr(
        index, "parse_index", lambda text, **k: listings.append(text) or parse(text, **k)
    )
    assert (await read_repo(repo)).changed == 1
    assert [listing.count(b"\0") for listing in listings] == [1]


@pytest.mark.parametrize("form", ["--index-version=2", "--index-version=4", "--split-index"])
async def test_a_submodule_is_found_in_any_form_of_index(home, repo, form):
    library = add_submodule(repo, "lib", make_repo(home / "library"))
    git(repo, "update-index", form)
    (library / "new.txt").touch()
    assert (await read_repo(repo)).changed == 1


async def test_the_branch_is_gits_where_head_names_a_link_to_it(repo):
    git(repo, "symbolic-ref", "refs/heads/alias", "refs/heads/main")
    git(repo, "symbolic-ref", "HEAD", "refs/heads/alias")
    assert (await read_repo(repo)).branch == "main"


async def test_the_config_is_listed_again_only_after_a_change_to_what_decides_it(home, repo):
    counts = Counter()
    reader = GitReader(GitRunner(counts))
    location = await reader.locate(str(repo))

    async def value():
        found = [(await reader.open(location)).config.get("x.y") for _ in range(2)]
        counts.clear()
        assert ([(await reader.open(location)).config.get("x.y")] * 2, counts) == (found, {})
        return found[0]

    assert await value() == ""
    git(repo, "config", "--global", "x.y", "global")
    assert await value() == "global"
    git(repo, "config", "include.path", "../later")
    git(repo, "config", "includeIf.onbranch:topic.path", "~/topic")
    (home / "topic").write_text("[x]\ny = topic")
    assert await value() == "global"
    for text in ("one", "two"):
        (repo / "later").write_text(f"[x]\ny = {text}")
        assert await value() == text
    git(repo, "switch", "--quiet", "--create", "topic")
    assert await value() == "topic"
    git(repo, "config", "extensions.worktreeConfig", "true")
    assert await value() == "topic"
    git(repo, "config", "--worktree", "x.y", "own")
    assert await value() == "own"
