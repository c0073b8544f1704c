"""When the observers of conflicts run git, what they publish meanwhile, and how they recover."""

import tempfile

import pytest

from crook.actors.adapters.git import pair_merge, scratch, uncommitted
from crook.actors.observers.git.clashes import kept_merger, referee
from crook.bus.facts.clashes import NOT_YET
from crook.bus.facts.pulls import PullKey
from tests.support.clashes import ClashWorld, add_tree, commit_all, text
from tests.support.pull_facts import pull as make_pull
from tests.support.repos import commit, git, make_repo, read_repo


@pytest.fixture
async def world(rig):
    return ClashWorld(rig)


@pytest.fixture
def repo(home):
    repo = make_repo(home / "shop")
    commit(repo, {name: text(name) for name in ("a.txt", "b.txt")})
    return repo


def edit(tree, name="a.txt", **lines):
    (tree / name).write_text(text(name, **(lines or {"line3": tree.name})))


def clashing_trees(repo):
    trees = add_tree(repo, "ours"), add_tree(repo, "theirs")
    for tree in trees:
        edit(tree)
    return trees


async def test_only_trees_with_agents_are_compared_and_one_alone_costs_nothing(world, repo, home):
    ours, theirs = clashing_trees(repo)
    (ours / "sub").mkdir()
    edit(elsewhere := make_repo(home / "elsewhere"))
    world.put_pane(theirs, "theirs")
    await world.start_agents(ours, ours / "sub", elsewhere)
    assert world.verdict(ours, "tree_overlap").endswith(
        "no other work tree of this repo has an agent."
    )
    assert world.commands() == []

    await world.start_agents(theirs)
    assert world.verdict(ours / "sub", "tree_overlap").label == "Clashes with theirs"
    world.put_pane(theirs, "theirs")
    await world.rig.settle()
    assert world.clashes(ours) == {}


async def test_the_cost_follows_what_changed(world, repo):
    ours, theirs = clashing_trees(repo)
    others = [add_tree(repo, f"other{number}") for number in range(3)]
    for tree in others:
        edit(tree, f"{tree.name}.txt")
    await world.start_agents(ours, theirs, *others)
    assert world.merges() == 1

    edit(ours, "b.txt")
    edit(others[0], "other0.txt", line5="again")
    edit(ours)  # Saved unchanged.
    await world.rig.advance(60)
    assert world.commands() == []
    commit_all(ours)
    await world.settle()
    assert (world.merges(), world.clashes(ours)) == (0, {"theirs": {"a.txt"}})

    edit(theirs, line20="elsewhere")
    await world.settle()
    assert (world.merges(), world.clashes(ours)) == (1, {})
    edit(theirs)
    await world.settle()
    assert (world.commands(), world.clashes(ours)) == ([], {"theirs": {"a.txt"}})
    git(theirs, "restore", "a.txt")
    await world.settle()
    assert (world.commands(), world.clashes(ours)) == ([], {})


@pytest.mark.parametrize("is_old", [False, True], ids=["together", "git 2.38"])
async def test_pairs_share_a_merge_only_where_their_rules_agree(world, repo, monkeypatch, is_old):
    if is_old:
        run = world.own_runner.run

        def without_stdin(directory, words, *rest):
            if "merge-tree" in words:
                words = [word.replace("--stdin", "--unknown") for word in words]
            return run(directory, words, *rest)

        monkeypatch.setattr(world.own_runner, "run", without_stdin)
    trees = [add_tree(repo, name) for name in ("a-union", "b", "c", "d-apart", "e")]
    (trees[0] / ".gitattributes").write_text("a.txt merge=union\n")
    for tree in trees:
        edit(tree, **{"line20" if tree.name == "d-apart" else "line3": tree.name})
    await world.start_agents(*trees)
    found = {tree.name: "".join(sorted(world.clashes(tree))) for tree in trees}
    assert found == {"a-union": "", "b": "ce", "c": "be", "d-apart": "", "e": "bc"}
    assert world.merges() == (2 + 10 if is_old else 2)


async def test_unpushed_commits_of_the_base_are_no_trees_own_work(world, home):
    repo = make_repo(home / "shop", remote=True)
    git(repo, "mv", "app.txt", "unpushed.txt")
    commit_all(repo)
    trees = [add_tree(repo, f"tree{number}") for number in range(3)]
    for tree in trees:
        edit(tree, f"{tree.name}.txt")
    await world.start_agents(repo, *trees)
    assert (world.merges(), world.clashes(repo)) == (0, {})

    new = add_tree(repo, "new")
    commit(repo, {"later.txt": ""})
    await world.start_agents(new)
    assert world.chips("new") == {}
    assert world.verdict(new, "git_review").endswith("no commits that main lacks.")
    commit(new, {"own.txt": ""})
    await world.settle()
    assert world.verdict(new, "git_review").label == "Review branch"
    assert "create_pr" in world.chips("new")


async def test_a_branch_whose_commits_the_local_base_also_has_may_still_offer_them(world, home):
    repo = make_repo(home / "shop", remote=True)
    merged, forgotten = add_tree(repo, "merged"), add_tree(repo, "forgotten")
    for tree in (merged, forgotten):
        commit(tree, {f"{tree.name}.txt": ""})
        git(repo, "merge", "--quiet", "--no-edit", tree.name)
    git(repo, "reflog", "expire", "--expire=now", "--all")
    commit(merged, {"more.txt": ""})
    git(repo, "merge", "--quiet", "--no-edit", "merged")
    git(repo, "switch", "--quiet", "--detach")
    git(repo, "worktree", "add", "--quiet", mistaken := home / "mistaken", "main")
    commit(mistaken, {"mistake.txt": ""})
    git(mistaken, "switch", "--quiet", "--create", "mistaken")
    pushed, rescued = add_tree(repo, "pushed"), add_tree(repo, "rescued")
    trees = [merged, forgotten, mistaken, pushed, rescued]

    async def offering():
        await world.settle()
        return [tree for tree in trees if "create_pr" in world.chips(tree.name)]

    await world.start_agents(*trees)
    git(pushed, "push", "--quiet", "origin", "pushed")
    assert await offering() == trees[:-1]
    git(repo, "branch", "--force", "main", "origin/main")
    assert await offering() == trees


async def test_a_busy_agent_is_merged_seldom_and_the_quiet_tree_is_not_read_again(world, repo):
    ours, theirs = clashing_trees(repo)
    await world.start_agents(ours, theirs)
    world.commands()
    for number in range(int(referee.BUSY_GAP / 0.5)):
        edit(ours, line3=str(number))
        await world.rig.advance(0.5)
        assert world.verdict(theirs, "tree_overlap").detail == "a.txt"
    assert str(theirs) not in dict(world.own_runner.calls)
    assert world.merges() == 1
    edit(ours, line20="elsewhere")
    await world.settle()
    assert world.clashes(ours) == {}


async def test_a_verdict_is_not_kept_for_a_file_that_changed_under_it(world, repo, monkeypatch):
    ours, theirs = clashing_trees(repo)

    async def stage_after_an_edit(*arguments):
        monkeypatch.setattr(pair_merge, "stage", uncommitted.stage)
        edit(ours, line20="elsewhere")
        return await uncommitted.stage(*arguments)

    monkeypatch.setattr(pair_merge, "stage", stage_after_an_edit)
    await world.start_agents(ours, theirs)
    assert world.clashes(ours) == {}
    edit(ours)
    await world.settle()
    assert world.clashes(ours) == {"theirs": {"a.txt"}}


async def test_a_tree_that_cannot_be_compared_is_not_called_clean(world, repo, monkeypatch):
    ours, theirs = clashing_trees(repo)
    world.own_runner.failing.add(str(ours))
    await world.start_agents(ours, theirs)
    assert world.verdict(theirs, "tree_overlap").endswith("with ours: git failed: bad object.")
    world.own_runner.failing.clear()
    await world.rig.advance(5)  # Past the next retry, however many have failed.
    assert world.clashes(theirs) == {"ours": {"a.txt"}}

    world.runner.failing.add(str(ours))
    edit(ours, "b.txt")
    await world.settle()
    assert world.verdict(theirs, "tree_overlap").endswith("compared: git failed: bad object.")
    world.runner.failing.clear()
    monkeypatch.setattr(uncommitted, "MAX_UNCOMMITTED", 1)
    await world.rig.advance(5)
    assert "ours cannot be compared: it has over" in world.verdict(theirs, "tree_overlap")

    commit_all(ours)
    commit(repo, {"a.txt": "main\n"})
    git(ours, "rebase", "main", check=False)
    await world.settle()
    assert world.verdict(theirs, "tree_overlap").endswith("it is in the middle of a rebase.")


async def test_a_merge_that_is_under_way_is_not_called_clean(world, repo):
    ours, theirs = clashing_trees(repo)
    commit(ours, {})
    edit(theirs, line20="elsewhere")
    await world.start_agents(ours, theirs)
    world.own_runner.hanging.add(str(ours))
    commit(repo, {"a.txt": "main\n"})
    edit(theirs, line21="elsewhere")
    await world.settle()
    assert world.verdict(ours, "base_conflict").endswith("still being worked out.")
    assert world.verdict(ours, "tree_overlap").endswith("still being worked out.")


async def test_a_slow_first_merge_keeps_no_row_loading(rig, world, repo):
    ours, theirs = clashing_trees(repo)
    commit_all(ours)
    commit(repo, {"a.txt": "main\n"})
    world.own_runner.hanging.add(str(ours))
    await world.start_agents(ours, theirs)
    for table in (rig.bus.base_merges, rig.bus.overlaps):
        assert table.get(str(ours)).unknown == NOT_YET


async def test_trees_with_no_base_are_compared_from_what_they_share(world, repo):
    ours, theirs = clashing_trees(repo)
    git(repo, "branch", "--move", "main", "release")
    commit_all(ours)
    git(ours, "switch", "--quiet", "--detach")
    await world.start_agents(ours, theirs)
    assert world.verdict(theirs, "tree_overlap").label == "Clashes with ours"
    assert world.verdict(theirs, "base_conflict").endswith("has no base to be compared with.")


async def test_both_survive_a_crash_and_leave_no_temporary_file(
    rig, world, repo, home, monkeypatch
):
    (temporary := home / 'odd: "tmp"').mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    ours, theirs = clashing_trees(repo)
    commit(ours, {"b.txt": "ours\n"})
    commit(repo, {"b.txt": "main\n"})
    await world.start_agents(ours, theirs)
    for actor, kind in ((world.base, "base_conflict"), (world.overlap, "tree_overlap")):
        chip = world.verdict(ours, kind)
        assert chip.detail.endswith(".txt")
        await rig.crash(actor)
        assert world.verdict(ours, kind).endswith("is restarting.")
        await rig.restart(actor)
        await world.settle()
        assert world.verdict(ours, kind) == chip
    await rig.crash(world.observer)
    await rig.restart(world.observer)
    await world.settle()
    assert (world.base_conflicts(ours), world.clashes(ours)) == ({"b.txt"}, {"theirs": {"a.txt"}})
    await rig.advance(kept_merger.LIFETIME)
    assert list(temporary.iterdir()) == []


async def test_what_a_killed_daemon_left_is_removed_but_not_what_is_in_use(rig, home, monkeypatch):
    (temporary := home / "[tmp]").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    (temporary / f"{scratch.PREFIX}left/objects").mkdir(parents=True)
    async with scratch.scratch_files([b"in use"]) as (file,):
        await ClashWorld(rig).settle()
        assert list(map(str, temporary.glob("*/*"))) == [file]


async def test_turned_off_they_run_no_git_and_keep_no_row_waiting(rig, repo):
    ours, theirs = clashing_trees(repo)
    commit_all(ours)
    commit(repo, {"a.txt": "main\n"})
    world = ClashWorld(rig, is_on=False)
    await world.start_agents(ours, theirs)
    assert (world.base_conflicts(ours), world.clashes(ours), world.commands()) == (set(), {}, [])


async def test_a_clash_outlasts_the_others_merge_until_that_is_fetched(rig, world, repo):
    git(repo, "remote", "add", "origin", "git@github.com:acme/shop.git")
    ours, theirs = clashing_trees(repo)
    commit_all(ours)
    commit_all(theirs)
    head = git(theirs, "rev-parse", "HEAD")
    merged = make_pull(state="merged", head=head, local_head=head)
    rig.writers.pulls.put(PullKey(str(theirs), "theirs"), merged)
    await world.start_agents(ours, theirs)
    assert world.verdict(ours, "tree_overlap").label == "Clashes with theirs"
    assert world.verdict(theirs, "tree_overlap").endswith("is already merged.")
    commit(repo, {"a.txt": (theirs / "a.txt").read_text()})
    await world.settle()
    assert (world.base_conflicts(ours), world.clashes(ours)) == ({"a.txt"}, {})


async def test_a_pull_requests_own_base_is_followed_on_its_own_remote(rig, world, repo):
    for remote, owner in (("origin", "me"), ("upstream", "Acme")):
        git(repo, "remote", "add", remote, f"git@github.com:{owner}/shop.git")
        git(repo, "update-ref", f"refs/remotes/{remote}/main", "main")
    ours = add_tree(repo, "ours")
    commit(ours, {"a.txt": "ours\n"})
    commit(repo, {"a.txt": "the release's\n"})
    await world.start_agents(ours)
    assert (world.base_conflicts(ours), world.commands()) == (set(), [])

    async def open_pull(**changes):
        head = git(ours, "rev-parse", "HEAD")
        pull = make_pull(base="v2", head=head, local_head=head, **changes)
        rig.writers.pulls.put(PullKey(str(ours), "ours"), pull)
        await world.settle()
        return world.verdict(ours, "base_conflict")

    assert (await open_pull()).endswith("this repo has not fetched v2.")
    prompt = (await open_pull(merge="conflicts")).params["prompt"]
    assert "`git fetch upstream +refs/heads/v2:refs/remotes/upstream/v2`" in prompt
    prompt = (await open_pull(merge="conflicts", repo="third/shop")).params["prompt"]
    assert "`git fetch https://github.com/third/shop.git +refs/heads/v2`" in prompt
    assert "--no-edit FETCH_HEAD`" in prompt

    await open_pull()
    git(repo, "update-ref", "refs/remotes/upstream/v2", "main")
    await world.settle()
    chip = world.verdict(ours, "base_conflict")
    assert (chip.label, chip.detail) == ("Update from v2", "conflicts in a.txt")
    assert "--no-edit refs/remotes/upstream/v2`" in chip.params["prompt"]
    git(ours, "merge", "--quiet", "--strategy=ours", "upstream/v2")
    await world.settle()
    assert world.verdict(ours, "base_conflict").endswith("not conflict with v2 as last fetched.")


async def test_a_new_tree_of_a_bare_repo_has_no_work_either(home):
    bare, main, new = (home / "shop" / name for name in (".bare", "main", "new"))
    git(home, "clone", "--quiet", "--bare", make_repo(home / "origin"), bare)
    git(bare, "config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")
    git(bare, "fetch", "--quiet")
    git(bare, "worktree", "add", "--quiet", main, "main")
    commit(main, {"unpushed.txt": ""})
    git(bare, "worktree", "add", "--quiet", "-b", "new", new, "main")
    fact = await read_repo(new)
    assert (fact.ahead, fact.is_new) == (1, True)
    commit(new, {"own.txt": ""})
    assert not (await read_repo(new)).is_new
