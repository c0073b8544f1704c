"""GitObserver, on real repos and real git, with a virtual clock.

Most tests use the system's file watcher, so that a missing watch fails them. Those about lost
signals use one that hears only what it is told.
"""

import shutil

import pytest
import trio

from crook.actors.adapters.system.choice import choose_system
from crook.actors.adapters.system.files import WatchLimit
from crook.actors.observers.git import pacing, pauses, roots, tree_watches, watch_limit, work_tree
from crook.bus import Status, Subscription
from crook.bus.facts.demand import Demand, Interest
from crook.bus.facts.git import NotARepo, Repo, Unreadable
from tests.support.fake_system import FakeWatcher
from tests.support.git_world import World
from tests.support.repos import commit, diverge, git, make_repo


@pytest.fixture
async def world(rig):
    return World(rig, choose_system(portable=False).open_file_watcher)


@pytest.fixture
async def deaf(rig):
    files = FakeWatcher()
    world = World(rig, lambda: files)
    world.files = files
    return world


@pytest.fixture
def repo(home):
    return make_repo(home / "shop")


async def test_a_repo_may_appear_and_vanish_above_a_pane(world, home):
    (deep := home / "new/deep").mkdir(parents=True)
    world.put_pane(deep)
    assert (await world.fact(deep), world.runner.calls) == (NotARepo(), [])
    git(home / "new", "init", "--quiet")
    assert (await world.fact(deep)).root == str(home / "new")
    assert world.chips() == {"shell_idle": "idle shell in new"}
    git(deep, "init", "--quiet")
    assert (await world.fact(deep)).root == str(deep)
    shutil.rmtree(deep / ".git")
    assert (await world.fact(deep)).root == str(home / "new")
    shutil.rmtree(home / "new")
    assert await world.fact(deep) == NotARepo()


async def test_files_are_read_only_for_an_agent_or_a_diff_on_screen(rig, world, repo):
    (repo / "app.txt").write_text("two\n")
    world.put_pane(repo)
    assert (await world.fact(repo)).changed is None
    rig.writers.demand.put(Interest("p", None, diff=True), Demand(watched=True))
    assert (await world.fact(repo)).changed == 1
    rig.writers.demand.retain(())
    assert (await world.fact(repo)).changed is None


async def test_the_count_follows_edits_ignore_rules_and_renames(rig, world, repo):
    commit(repo, {".gitignore": "node_modules/\n*.log\n"})
    world.put_pane(repo, agent=True)
    assert (await world.fact(repo)).changed == 0
    (repo / "app.txt").write_text("two\n")
    (repo / "node_modules/x").mkdir(parents=True)
    (repo / "node_modules/x/index.js").touch()
    (repo / "src/a/b").mkdir(parents=True)
    for name in ("src/a/b/new ünï.txt", "src/a/debug.log", "src/[x]*.txt"):
        (repo / name).touch()
    assert (await world.fact(repo)).changed == 3
    (repo / ".git/info/exclude").write_text("src/a/\n")
    assert (await world.fact(repo)).changed == 2

    edit_number = rig.bus.edits.get(str(repo))
    (repo / "app.txt").write_text("three\n")
    assert (await world.fact(repo)).changed == 2
    assert rig.bus.edits.get(str(repo)) != edit_number
    commit(repo, {})
    assert (await world.fact(repo)).changed == 0
    git(repo, "mv", "app.txt", "renamed.txt")
    assert (await world.fact(repo)).changed == 1


async def test_a_directory_that_was_moved_is_still_watched(world, repo):
    commit(repo, {"old/deep/a.txt": "a"})
    world.put_pane(repo, agent=True)
    await world.fact(repo)
    (repo / "old").rename(repo / "new")
    assert (await world.fact(repo)).changed == 2
    for count, name in enumerate(("new/b.txt", "new/deep/c.txt"), 3):
        (repo / name).touch()
        assert (await world.fact(repo)).changed == count


async def test_panes_share_a_repos_reads_and_a_cd_within_it_starts_no_git(rig, world, repo):
    (repo / "sub").mkdir()
    world.put_pane(repo, agent=True)
    fact = await world.fact(repo)
    world.runner.calls.clear()
    world.put_pane(repo / "sub", agent=True)
    assert (await world.fact(repo / "sub"), list(rig.bus.repos)) == (fact, [str(repo / "sub")])
    world.put_pane(repo, "second")
    assert (await world.fact(repo), world.runner.calls) == (fact, [])


@pytest.mark.parametrize("operation", ["rebase", "merge", "cherry-pick", "revert"])
async def test_a_stopped_operation_is_seen_with_no_agent(world, repo, operation):
    diverge(repo)
    world.put_pane(repo)
    await world.fact(repo)
    git(repo, operation, "main", check=False)
    assert (await world.fact(repo)).operation == operation
    assert world.chips()["git_conflict"] == f"{operation} in progress"
    git(repo, operation, "--abort")
    assert (await world.fact(repo)).operation == ""


async def test_a_stash_conflict_has_no_marker_and_is_still_seen(world, repo):
    (repo / "app.txt").write_text("stashed\n")
    git(repo, "stash")
    commit(repo, {"app.txt": "committed\n"})
    world.put_pane(repo, agent=True)
    await world.fact(repo)
    git(repo, "stash", "pop", check=False)
    fact = await world.fact(repo)
    assert (fact.operation, fact.unmerged) == ("", 1)
    assert world.chips() == {"git_conflict": "1 file in conflict"}
    git(repo, "add", "app.txt")
    fact = await world.fact(repo)
    assert (fact.unmerged, fact.changed) == (0, 1)
    assert world.chips() == {"git_dirty": "1 file changed"}


async def test_a_marker_means_nothing_while_its_git_runs(rig, world, repo):
    world.put_pane(repo)
    await world.fact(repo)
    world.processes.spawn(7, name="git", arguments=("git", "-C", ".", "rebase"), cwd=str(repo))
    world.processes.spawn(8, name="git", arguments=("git", "log"), cwd=str(repo))
    with Subscription(rig.bus.repos) as changes:
        (repo / ".git/rebase-merge").mkdir()
        await rig.advance(pauses.HEALTHY_OPERATION * 3)
        assert not changes.take()
    world.processes.exit(7)
    assert (await world.fact(repo, after=2)).operation == "rebase"


async def test_a_conflict_is_shown_as_its_git_leaves_it(rig, world, repo):
    diverge(repo)
    world.put_pane(repo, agent=True)
    await world.fact(repo)
    world.processes.spawn(7, name="git", arguments=("git", "merge"), cwd=str(repo))
    git(repo, "merge", "main", check=False)
    merge_head = (repo / ".git/MERGE_HEAD").rename(repo.parent / "later")
    assert (await world.fact(repo)).unmerged == 0
    merge_head.rename(repo / ".git/MERGE_HEAD")
    with Subscription(history_of=[rig.bus.repos]) as changes:
        changes.take()
        world.processes.exit(7)
        await world.fact(repo)
        facts = [version.fact for version in changes.take().history(rig.bus.repos)]
    assert [(fact.operation, fact.unmerged) for fact in facts] == [("merge", 1)]


async def test_linked_work_trees_keep_their_own_state(world, repo):
    linked = repo.with_name("linked")
    diverge(repo)
    git(repo, "switch", "--quiet", "main")
    git(repo, "worktree", "add", "--quiet", linked, "feature")
    world.put_pane(repo)
    world.put_pane(linked, "second")
    await world.fact(linked)
    git(linked, "rebase", "main", check=False)
    first, second = await world.fact(repo), await world.fact(linked)
    assert (first.root, first.operation) == (str(repo), "")
    assert (second.root, second.operation) == (str(linked), "rebase")
    assert world.chips("second")["shell_idle"] == "idle shell in linked"


async def test_a_repo_where_git_fails_or_hangs_holds_up_no_other(world, repo, home):
    failing, hanging = make_repo(home / "failing"), make_repo(home / "hanging")
    world.runner.failing, world.runner.hanging = {str(failing)}, {str(hanging)}
    for directory in (repo, failing, hanging):
        world.put_pane(directory, directory.name)
    assert isinstance(await world.fact(repo), Repo)
    assert await world.fact(failing) == Unreadable("git failed: bad object.")
    assert world.chips("failing") == {}
    assert await world.fact(hanging) is None
    world.runner.failing.clear()
    assert isinstance(await world.fact(failing, after=2), Repo)


async def test_a_status_that_was_read_at_a_passing_commit_is_read_again(deaf, repo):
    deaf.put_pane(repo, agent=True)
    (repo / "app.txt").write_text("two\n")
    assert (await deaf.fact(repo, after=5)).changed == 1
    git(repo, "commit", "--quiet", "--all", "--message", "wip")
    deaf.files.report(repo / ".git/index")
    assert (await deaf.fact(repo, after=0.05)).changed == 0
    git(repo, "reset", "--soft", "HEAD~")
    deaf.files.report(repo / ".git/refs/heads/main")
    assert (await deaf.fact(repo)).changed == 1


@pytest.mark.parametrize("rest_takes", [0.1, 5 * work_tree.SIGNAL_LAG])
async def test_so_is_one_of_a_reading_that_goes_on_for_long(world, repo, rest_takes):
    git(repo, "switch", "--quiet", "--create", "feature")
    world.put_pane(repo, agent=True)
    (repo / "app.txt").write_text("two\n")
    assert (await world.fact(repo, after=5)).changed == 1

    async def undo_after_the_status():
        await trio.sleep(0.1)
        git(repo, "reset", "--soft", "HEAD~")
        await trio.sleep(rest_takes)

    world.runner.before_next["for-each-ref"] = undo_after_the_status
    git(repo, "commit", "--quiet", "--all", "--message", "wip")
    fact = await world.fact(repo, after=3 * pacing.LONGEST_REST)
    assert (fact.changed, world.runner.before_next) == (1, {})


@pytest.mark.parametrize("is_ignored", [True, False])
async def test_a_folder_is_watched_whichever_reading_finds_it_tracked(world, repo, is_ignored):
    if not is_ignored:
        git(repo, "config", "status.showUntrackedFiles", "no")
    commit(repo, {".gitignore": "dist/\n" if is_ignored else ""})
    commit(repo, {"other.txt": ""})
    (repo / "dist").mkdir()
    (repo / "dist/built.js").write_text("one")
    world.put_pane(repo, agent=True)
    await world.fact(repo, after=5)

    async def add():
        git(repo, "add", "--force", "dist")

    world.runner.before_next["status"] = add
    git(repo, "reset", "--soft", "HEAD~")
    assert (await world.fact(repo, after=5)).changed == 2
    git(repo, "commit", "--quiet", "--message", "again")
    assert (await world.fact(repo, after=5)).changed == 0
    (repo / "dist/built.js").write_text("two")
    assert (await world.fact(repo)).changed == 1


async def test_many_trees_are_each_audited_less_often(deaf, repo, home, monkeypatch):
    monkeypatch.setattr(work_tree, "TREES_PER_AUDIT", 1)
    deaf.put_pane(make_repo(home / "other"), "other")
    deaf.put_pane(repo)
    assert (await deaf.fact(repo)).branch == "main"
    git(repo, "switch", "--quiet", "--create", "unheard")
    assert (await deaf.fact(repo, after=1.5 * work_tree.AUDIT_EVERY)).branch == "main"
    assert (await deaf.fact(repo, after=0.6 * work_tree.AUDIT_EVERY)).branch == "unheard"


async def test_a_directory_that_hangs_is_unknown_and_delays_no_other(deaf, repo, home):
    far = make_repo(home / "far")
    deaf.files.hung.add(str(far))
    deaf.put_pane(far, "far")
    deaf.put_pane(repo)
    assert isinstance(await deaf.fact(repo, after=0), Repo)
    assert await deaf.fact(far, after=roots.LOOKUP_DEADLINE + 0.1) == roots.NO_ANSWER
    deaf.files.hung.clear()
    assert isinstance(await deaf.fact(far, after=roots.LOOKUP_DEADLINE + 1), Repo)


async def test_lost_signals_are_made_up_for(rig, deaf, repo):
    deaf.put_pane(repo, agent=True)
    await deaf.fact(repo)
    (repo / "first").touch()
    deaf.files.report(overflowed=True)
    assert (await deaf.fact(repo)).changed == 1
    assert rig.metrics.counts["git_drift"] == 0
    (repo / "second").touch()
    assert (await deaf.fact(repo, after=work_tree.AUDIT_EVERY)).changed == 2
    assert rig.metrics.counts["git_drift"] == 1


async def test_past_the_watch_limit_a_tree_is_read_slowly_and_crook_says_so(deaf, repo, capsys):
    deaf.files.full = True
    deaf.put_pane(repo, agent=True)
    await deaf.fact(repo)
    (repo / "new.txt").touch()
    assert (await deaf.fact(repo, after=watch_limit.UNWATCHED_EVERY)).changed == 1
    await deaf.fact(repo, after=3 * watch_limit.LAST_RETRY)
    assert capsys.readouterr().out.count("cannot watch this repo") == 1


async def test_other_trees_commits_do_not_put_off_an_unwatched_trees_reads(deaf, repo, monkeypatch):
    async def no_room(*_):
        raise WatchLimit(0, "no room")

    monkeypatch.setattr(tree_watches, "watch_tree", no_room)
    deaf.put_pane(repo, agent=True)
    await deaf.fact(repo)
    (repo / "new.txt").touch()
    for _ in range(3):
        deaf.files.report(repo / ".git/refs/heads/other")
        fact = await deaf.fact(repo, after=watch_limit.UNWATCHED_EVERY / 2)
    assert fact.changed == 1


async def test_a_tree_is_watched_again_once_it_fits(deaf, repo):
    commit(repo, {"src/a.txt": "a"})
    deaf.files.full = True
    deaf.put_pane(repo, agent=True)
    await deaf.fact(repo, after=10)
    deaf.files.full = False
    await deaf.fact(repo, after=watch_limit.LAST_RETRY)
    deaf.runner.calls.clear()
    assert ((await deaf.fact(repo, after=60)).changed, deaf.runner.calls) == (0, [])
    (repo / "src/b.txt").touch()
    deaf.files.report(repo / "src/b.txt")
    assert (await deaf.fact(repo)).changed == 1


async def test_a_repo_that_its_last_pane_leaves_is_forgotten(rig, deaf, repo):
    deaf.put_pane(repo, agent=True)
    await deaf.fact(repo)
    rig.show_panes()
    await rig.settle()
    assert (len(rig.bus.repos), len(rig.bus.edits), deaf.files.watched) == (0, 0, set())


async def test_after_crashes_it_publishes_all_anew(rig, world, repo, home):
    world.put_pane(repo, agent=True)
    world.put_pane(home, "mover")
    await world.fact(repo)
    for _ in range(3):
        await rig.crash(world.observer)
        await rig.restart(world.observer)
    await rig.crash(world.observer)
    assert rig.bus.repos.status_of(str(repo)) is Status.UNAVAILABLE

    (repo / "first").touch()
    world.put_pane("/", "mover")
    await rig.restart(world.observer)
    assert (await world.fact(repo)).changed == 1
    assert set(rig.bus.repos) == set(rig.bus.edits) == {str(repo), "/"}
    (repo / "second").touch()
    assert (await world.fact(repo)).changed == 2
