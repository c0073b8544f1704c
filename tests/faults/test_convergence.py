"""After any mix of changes, lost hints and crashes, rows equal those computed from scratch."""

import contextlib
import os
import random
import shutil

import pytest
import trio

from crook.actors.observers.cleanup import candidate
from crook.actors.observers.git import pacing
from crook.bus.facts.rows import ALL_ACTIONS
from crook.ops.daemon.settings import Settings
from tests.support.branches import FILES, NAMES, Branch
from tests.support.core import rows_become, running_core, settles
from tests.support.repos import commit, git, make_repo
from tests.support.waiting import eventually_sync

PATHS = ("a.txt", "b.log", "src/c.txt", "src/deep/d.txt", "lib/e f.txt", "build/out.txt", "app.txt")
FOLDERS = ("src", "lib", "build", "src/deep")
SEEDS = range(int(os.environ.get("TEST_SEEDS", "4")))
OWNERS = (
    *(
        f"{name}Observer"
        for name in ("Git", "Forge", "BaseConflict", "Overlap", "Cleanup", "Agent")
    ),
    "JobTracker",
    "PaneMapper",
    "SuggestionProjector",
)


@pytest.fixture(autouse=True)
def _short_rests(monkeypatch):
    """Rests grow with how long git takes, and a change may wait out three in a row.

    On a busy machine that would outlast the wait for a row, and look like a lost change.
    """
    monkeypatch.setattr(pacing, "LONGEST_REST", 0.25)
    monkeypatch.setattr(candidate, "MAX_REST", 0.25)


def change_files(chance, repo):
    """Many of these make no sense in the repo's present state, and then do nothing."""
    path, other = (repo / chance.choice(PATHS) for _ in range(2))
    folder, elsewhere = (repo / chance.choice(FOLDERS) for _ in range(2))

    def write():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(chance.choice(["one\n", "two\n", str(chance.random())]))

    def run(*arguments):
        return lambda: git(repo, *arguments, check=False)

    rules = "\n".join(chance.sample(["*.log", "build/", "deep", "!b.log", "/lib"], 2))
    with contextlib.suppress(OSError):
        chance.choice(
            [
                *[write] * 5,
                path.unlink,
                lambda: path.rename(other),
                lambda: folder.rename(elsewhere),
                lambda: folder.unlink() if folder.is_symlink() else shutil.rmtree(folder),
                lambda: folder.symlink_to(repo.parent / "bin2"),
                lambda: chance.choice([repo, folder]).joinpath(".gitignore").write_text(rules),
                run("add", "--all"),
                run("commit", "--message", "x"),
                run("mv", path, other),
                run("rm", "--cached", path),
                run("reset", "--hard"),
                run("clean", "-fd"),
                run("switch", chance.choice(["main", "feature"])),
                run("merge", "--no-commit", "--no-ff", "rival"),
                run("merge", "--abort"),
            ]
        )()


def change_panes(chance, herdr, panes, busy, repos):
    """Which panes are busy is kept, not asked, so that a seed always makes the same choices."""
    pane = chance.choice(list(panes))
    if chance.random() < 0.2:
        pane.call("pane.close")
        del panes[pane]
        panes[herdr.open(chance.choice(repos))] = None
    elif pane in busy:
        pane.reach_prompt()
        busy.remove(pane)
        panes[pane] = None
    elif chance.random() < 0.5:
        pane.run(f"cd {chance.choice([*repos, repos[0].parent])}")
    else:
        if chance.random() < 0.5:
            panes[pane] = pane.serve()
        else:
            pane.start_agent()
        busy.add(pane)
        eventually_sync(lambda: not pane.at_prompt())


@pytest.mark.parametrize("seed", SEEDS)
async def test_settled_rows_equal_rows_computed_from_scratch(chaos, home, seed):
    chance = random.Random(seed)
    chaos.replay, chaos.reorder, chaos.loss = seed % 2, True, 0.5
    (home / "bin2").mkdir()
    repos = [make_repo(home / name, remote=True) for name in ("one", "two")]
    for repo in repos:
        git(repo, "switch", "--quiet", "--create", "rival")
        commit(repo, {"app.txt": "rival\n"})
        git(repo, "switch", "--quiet", "--create", "feature", "main")
    herdr = chaos.herdr
    steady = {herdr.open(repo).start_agent(): None for repo in repos}
    panes, busy = {herdr.open(repo): None for repo in repos}, set()

    async with running_core(home) as (services, actors):
        for _ in range(25):
            for _ in range(chance.randint(1, 6)):
                roll = chance.random()
                if roll < 0.8:
                    await trio.to_thread.run_sync(change_files, chance, chance.choice(repos))
                elif roll < 0.92:
                    await trio.to_thread.run_sync(change_panes, chance, herdr, panes, busy, repos)
                elif roll < 0.98:
                    actors[chance.choice(sorted(actors))].crash()
                else:
                    chaos.inject(b"")
            await settles(services, steady | panes)


def kinds(row):
    return [one.kind for one in row.shown(ALL_ACTIONS)]


def change_branch(chance, branch):
    chance.choice(
        [
            *[lambda: branch.edit_shared(chance.randrange(2))] * 2,
            *[lambda: branch.check(chance.choice(["FAILURE", "QUEUED", "SUCCESS"]))] * 4,
            *[branch.push, branch.merge] * 3,
            branch.edit_own,
            branch.undo,
            branch.commit,
            branch.review,
            branch.resolve,
            branch.move_base,
            branch.fetch,
            branch.update,
        ]
    )()


@pytest.mark.parametrize("seed", [8 + seed for seed in SEEDS[::2]])  # 8 crashes both job observers.
async def test_so_do_the_rows_of_branches_on_their_way_to_a_merge(chaos, github, home, seed):
    chance, shop = random.Random(seed), github.create_repo(files=FILES)
    chaos.reorder, chaos.loss = True, 0.5
    github.quota = github.remaining = 10**7  # The budget is a share of it, and the waits are short.
    clone = shop.clone(home / "shop")
    branches = [Branch(shop, clone, name) for name in NAMES]
    agents = {chaos.herdr.open(branch.tree).start_agent().id: branch for branch in branches}
    shell, shells_kind = chaos.herdr.open(clone), "shell_idle"

    def expect():
        rows = {pane: branch.expected_kinds(branches) for pane, branch in agents.items()}
        return rows | {shell.id: [shells_kind]}

    async with running_core(home, Settings(forge_interval=0.1)) as (services, actors):
        await trio.to_thread.run_sync(branches[0].push)
        branches[0].check("QUEUED")
        await rows_become(services, expect, kinds)
        for turn in range(16):
            for _ in range(chance.randint(2, 5)):
                await trio.to_thread.run_sync(change_branch, chance, chance.choice(branches))
            if turn % 3 == 1:
                is_serving = shells_kind == "dev_server_local"
                await trio.to_thread.run_sync(shell.interrupt if is_serving else shell.serve)
                shells_kind = "run_again" if is_serving else "dev_server_local"
            elif chance.random() < 0.5:
                owner = chance.choice(OWNERS)
                # Only the tracker's memory tells of an ended job. Without it a server's last
                # moments may go unseen, and no row shows when the tracker is back.
                if (owner, shells_kind) != ("JobTracker", "dev_server_local"):
                    actors[owner].crash()
                if (owner, shells_kind) == ("JobTracker", "run_again"):
                    shells_kind = "shell_idle"
            await rows_become(services, expect, kinds)
