"""How many git processes each kind of change takes, with every observer of repos running."""

import pytest

from crook.actors.adapters.git.reader import GitReader
from crook.actors.adapters.system.choice import choose_system
from crook.actors.observers.cleanup.observer import CleanupObserver
from crook.actors.observers.git import tree_watches, work_tree
from tests.support.clashes import ClashWorld, add_tree, commit_all, text
from tests.support.repos import commit, git, make_repo

TREES = 20


class CostWorld(ClashWorld):
    def __init__(self, rig):
        super().__init__(rig, shares_runner=True)
        rig.start(
            CleanupObserver,
            rig.bus,
            rig.writers.cleanups,
            reader=GitReader(self.runner),
            open_file_watcher=choose_system(portable=False).open_file_watcher,
            enabled=True,
        )

    async def cost(self, seconds=20):
        """The names of the commands since this was last asked, once all has come to rest."""
        await self.rig.advance(seconds)
        names = (
            next(word for word in words if not word.startswith("-") and "=" not in word)
            for words in self.commands()
        )
        return sorted(names)


@pytest.fixture
async def world(rig):
    return CostWorld(rig)


@pytest.fixture
def repo(home):
    repo = make_repo(home / "shop", remote=True)
    commit(repo, {"src/a.txt": text("a")})
    git(repo, "push", "--quiet")
    return repo


async def test_an_edit_takes_one_process_in_a_tree_that_has_every_warning(world, repo):
    ours, theirs = add_tree(repo, "ours"), add_tree(repo, "theirs")
    for tree in (ours, theirs, repo):
        commit(tree, {"app.txt": tree.name})
    git(repo, "push", "--quiet")
    await world.start_agents(ours, theirs)
    await world.cost()
    assert world.clashes(ours) == {"theirs": {"app.txt"}}
    assert world.base_conflicts(ours) == {"app.txt"}
    for name in ("src/a.txt", "src/a.txt", "new.txt"):
        (ours / name).write_text("edited")
        assert await world.cost() == ["status"]
    assert (await world.fact(ours)).changed == 2


@pytest.mark.parametrize("is_new", [False, True], ids=["in place", "through a new file"])
async def test_a_save_in_several_steps_is_read_once_and_as_soon_as_it_ends(world, repo, is_new):
    step = tree_watches.LONGEST_SETTLE / 4
    await world.start_agents(repo)
    await world.cost()
    with (repo / ("app.tmp" if is_new else "app.txt")).open("wb", buffering=0) as file:
        assert await world.cost(step) == []
        file.write(b"edited")
        assert await world.cost(step) == []
    if is_new:
        assert await world.cost(step) == []
        (repo / "app.tmp").rename(repo / "app.txt")
    assert (await world.fact(repo, after=0)).changed == 1
    assert await world.cost() == ["status"]


async def test_a_file_that_stays_open_is_still_read(world, repo):
    await world.start_agents(repo)
    with (repo / "app.txt").open("ab", buffering=0) as file:
        file.write(b"more")
        assert (await world.fact(repo, after=2 * tree_watches.LONGEST_SETTLE)).changed == 1


async def test_a_start_a_commit_and_a_conflict_take_few(world, repo):
    git(repo, "switch", "--quiet", "--create", "rival")
    commit(repo, {"app.txt": "rival"})
    git(repo, "switch", "--quiet", "--create", "feature", "main")
    commit(repo, {"app.txt": "feature"})
    await world.start_agents(repo)
    first = ["config", "for-each-ref", "rev-list", "rev-parse", "status", "status"]
    assert await world.cost() == first
    assert await world.cost(work_tree.AUDIT_EVERY / 2) == []
    assert await world.cost(work_tree.AUDIT_EVERY / 2) == first[:-1]

    commit(repo, {"src/a.txt": "edited"})
    assert await world.cost() == ["for-each-ref", "rev-list", "status"]
    git(repo, "merge", "rival", check=False)
    assert await world.cost() == ["status"]
    fact = await world.fact(repo)
    assert (fact.ahead, fact.operation, fact.unmerged) == (2, "merge", 1)


async def test_packing_refs_is_looked_into_once_for_all_trees(world, repo):
    trees = [add_tree(repo, f"tree{number}") for number in range(4)]
    await world.start_agents(*trees)
    git(repo, "pack-refs", "--all")
    await world.cost()
    git(repo, "branch", "other")
    git(repo, "pack-refs", "--all")
    assert await world.cost() == ["for-each-ref"] * 2  # For the trees, and for their clean-up.


async def test_twenty_trees_that_all_clash_commit_in_under_300(world, repo):
    """Each commit is dealt with before the next, so no two share a batch."""
    trees = [add_tree(repo, f"tree{number}") for number in range(TREES)]
    await world.start_agents(*trees)
    await world.cost()
    total = 0
    for tree in trees:
        (tree / "app.txt").write_text(tree.name)
        commit_all(tree)
        total += len(await world.cost(2))
    assert [len(world.clashes(tree)) for tree in trees] == [TREES - 1] * TREES
    assert total < 300
