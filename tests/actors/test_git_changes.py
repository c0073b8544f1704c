"""What GitObserver counts as a change, and what it watches and reads to know."""

import os
import random
import shutil

import pytest
import trio

from crook.actors.adapters.git import changes, reader
from crook.actors.adapters.system.choice import choose_system
from tests.support.fake_system import FakeWatcher
from tests.support.git_world import World
from tests.support.repos import add_submodule, commit, diverge, git, make_repo

SEEDS = range(int(os.environ.get("TEST_SEEDS", "8")))
STEPS = 20


@pytest.fixture
async def world(rig):
    return World(rig, choose_system(portable=False).open_file_watcher)


def write(path, text="x"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


class Untidy:
    """A repo with a submodule in a submodule, to which random things are done."""

    FOLDERS = ("", "src", "src/deep", "cache", "lib", "lib/src", "lib/inner", "clone", "trees/a")
    NAMES = ("app.txt", "new ü.txt", "debug.log")

    def __init__(self, home, chance):
        self.chance, self.root, self.attic = chance, make_repo(home / "shop"), home / "attic"
        library = make_repo(home / "library")
        commit(self.root, {"src/app.txt": "x", "src/deep/app.txt": "x", ".gitignore": "*.log\n"})
        add_submodule(add_submodule(self.root, "lib", library), "inner", library)
        commit(self.root, {})
        git(self.root, "worktree", "add", "--quiet", "trees/a")
        for _ in range(chance.randint(0, 2)):
            self.configure()

    def folder(self):
        return self.root / self.chance.choice(self.FOLDERS)

    def repo(self):
        return self.root / self.chance.choice(["", "", "lib", "lib/inner", "trees/a"])

    def edit(self):
        write(self.folder() / self.chance.choice(self.NAMES), str(self.chance.random()))

    def delete(self):
        (self.folder() / self.chance.choice([*self.NAMES, ".gitignore"])).unlink(missing_ok=True)

    def ignore(self):
        write(self.folder() / ".gitignore", self.chance.choice(["*", "src/", "*.txt", "!*.log"]))

    def move_away(self):
        folder = self.root / self.chance.choice(["src", "src/deep", "cache", "lib/src", "clone"])
        shutil.rmtree(self.attic, ignore_errors=True)
        if folder.exists():
            folder.rename(self.attic)

    def move_back(self):
        if self.attic.exists() and not (self.root / "cache").exists():
            self.attic.rename(self.root / "cache")

    def nest(self):
        if not (self.root / "clone/.git").exists():
            git(self.root, "init", "--quiet", "clone")
            git(self.root / "clone", "commit", "--quiet", "--allow-empty", "--message=Start")

    def use_git(self):
        commands = [
            "add --all :!trees",
            "commit --all -m x",
            "stash",
            "reset",
            "rm --cached app.txt",
        ]
        git(self.repo(), *self.chance.choice(commands).split(), check=False)

    def configure(self):
        modes = ["none", "untracked", "dirty", "all"]
        place, key, values = self.chance.choice(
            [
                ("--local", "status.showUntrackedFiles", ["no", "normal"]),
                ("--global", "status.showUntrackedFiles", ["no", "all"]),
                ("--local", "status.renames", ["false"]),
                ("--local", "diff.ignoreSubmodules", modes),
                ("--local", "submodule.lib.ignore", modes),
                ("--file=.gitmodules", "submodule.lib.ignore", modes),
            ]
        )
        git(self.root, "config", place, key, self.chance.choice(values))

    def step(self):
        rare = [self.delete, self.ignore, self.move_away, self.move_back, self.nest, self.configure]
        self.chance.choice([*[self.edit] * 5, *[self.use_git] * 3, *rare])()

    def as_git_says(self):
        """The lines of `git status`, with each file on its own and without the work tree."""
        hides = git(self.root, "config", "status.showUntrackedFiles", check=False) == "no"
        options = [] if hides else ["--untracked-files=all"]
        lines = git(self.root, "--no-optional-locks", "status", "--porcelain", *options)
        return [line for line in lines.splitlines() if line != "?? trees/a/"]


@pytest.mark.parametrize("seed", SEEDS)
async def test_the_count_is_gits_after_any_series_of_changes(world, home, seed):
    untidy = Untidy(home, random.Random(seed))
    world.put_pane(untidy.root, agent=True)
    for _ in range(STEPS):
        fact, lines = await world.fact(untidy.root, after=2), untidy.as_git_says()
        assert fact.changed == len(lines), lines
        for _ in range(untidy.chance.randint(1, 3)):
            untidy.step()


@pytest.fixture
def dotfiles(home):
    """HOME as a repo that hides its untracked files."""
    commit(make_repo(home), {".config/vim/vimrc": "x"})
    git(home, "config", "status.showUntrackedFiles", "no")
    for name in (".ssh/id_ed25519", ".config/other/secret", "work/a/b/c.txt"):
        write(home / name)
    return home


async def test_a_home_that_is_a_repo_is_watched_only_where_it_is_tracked(rig, dotfiles):
    files = FakeWatcher()
    world = World(rig, lambda: files)
    world.put_pane(dotfiles, agent=True)
    assert (await world.fact(dotfiles)).changed == 0
    inside = {os.path.relpath(path, dotfiles) for path in files.watched if f"{dotfiles}/" in path}
    assert {path for path in inside if not path.startswith(".git")} == {".config", ".config/vim"}


async def test_hidden_untracked_files_start_no_git(world, dotfiles):
    world.put_pane(dotfiles, agent=True)
    await world.fact(dotfiles)
    world.runner.calls.clear()
    for name in (".bash_history", ".config/vim/swap", "new/folder/file", "work/.gitignore"):
        write(dotfiles / name)
    assert ((await world.fact(dotfiles)).changed, world.runner.calls) == (0, [])
    write(dotfiles / ".config/vim/vimrc", "edited")
    assert (await world.fact(dotfiles)).changed == 1


async def test_an_edit_inside_a_submodule_counts_and_each_one_is_signalled(rig, world, repo, home):
    library = add_submodule(repo, "vendor/lib", make_repo(home / "library"))
    world.put_pane(repo, agent=True)
    assert (await world.fact(repo)).changed == 0
    for text in ("two", "three"):
        edit_number = rig.bus.edits.get(str(repo))
        write(library / "app.txt", text)
        assert (await world.fact(repo)).changed == 1
        assert rig.bus.edits.get(str(repo)) != edit_number
    git(library, "checkout", "--quiet", ".")
    assert (await world.fact(repo)).changed == 0


async def test_a_repos_own_work_tree_is_no_change_and_its_work_costs_nothing(world, repo):
    world.put_pane(repo, agent=True)
    await world.fact(repo)
    git(repo, "worktree", "add", "--quiet", ".claude/worktrees/a")
    assert (await world.fact(repo)).changed == 0
    world.runner.calls.clear()
    commit(repo / ".claude/worktrees/a", {"app.txt": "two", ".gitignore": "x", "src/new": "x"})
    assert ((await world.fact(repo)).changed, world.runner.calls) == (0, [])
    git(repo, "worktree", "remove", ".claude/worktrees/a")
    make_repo(repo / ".claude/worktrees/a")
    assert (await world.fact(repo)).changed == 1


async def test_a_folders_ignore_rules_go_with_it(world, repo, home):
    for name in (".gitignore", "a.txt", "deep/b.txt"):
        write(repo / "cache" / name, "*")
    world.put_pane(repo, agent=True)
    assert (await world.fact(repo)).changed == 0
    (repo / "cache").rename(home / "moved")
    await world.fact(repo)
    (repo / "cache/deep").mkdir(parents=True)
    await world.fact(repo)
    for count, name in enumerate(("a.txt", "deep/b.txt"), 1):
        write(repo / "cache" / name)
        assert (await world.fact(repo)).changed == count


async def test_an_ignored_folder_is_watched_once_a_file_in_it_is_added(world, repo):
    commit(repo, {".gitignore": "out/\n"})
    write(repo / "out/deep/kept.txt")
    world.put_pane(repo, agent=True)
    await world.fact(repo)
    git(repo, "add", "--force", "out")
    git(repo, "commit", "--message=Keep")
    assert (await world.fact(repo)).changed == 0
    write(repo / "out/deep/kept.txt", "edited")
    assert (await world.fact(repo)).changed == 1


async def test_a_head_that_moves_just_after_the_status_is_read_again(world, repo, monkeypatch):
    world.put_pane(repo, agent=True)
    await world.fact(repo)
    read_branch, read_status, has_status = reader.read_branch, changes.read_status, trio.Event()

    async def status_then_reset(opened):
        status = await read_status(opened)
        if not has_status.is_set():
            git(repo, "reset", "--soft", "HEAD~")
            has_status.set()
        return status

    async def branch_later(*arguments):
        await has_status.wait()
        return await read_branch(*arguments)

    monkeypatch.setattr(changes, "read_status", status_then_reset)
    monkeypatch.setattr(reader, "read_branch", branch_later)
    commit(repo, {"app.txt": "two"})
    assert (await world.fact(repo)).changed == 1


async def test_a_series_is_in_progress_until_it_is_continued(world, repo):
    diverge(repo)
    commit(repo, {"second.txt": "x"})
    git(repo, "switch", "--quiet", "--create", "picking", "main")
    world.put_pane(repo, agent=True)
    await world.fact(repo)
    git(repo, "cherry-pick", "main..feature", check=False)
    commit(repo, {"app.txt": "resolved"})
    await world.fact(repo)
    assert world.chips() == {"git_conflict": "cherry-pick in progress"}
    git(repo, "cherry-pick", "--quit")
    await world.fact(repo)
    assert list(world.chips()) == ["create_pr"]


async def test_a_commit_on_main_reads_no_tree_that_tracks_its_remote_copy(world, repo, home):
    git(repo, "config", "push.default", "upstream")
    git(repo, "worktree", "add", "--quiet", "-b", "feat", home / "feat", "origin/main")
    world.put_pane(home / "feat", agent=True)
    await world.fact(home / "feat", after=5)
    world.runner.calls.clear()
    commit(repo, {"main.txt": "x"})
    await world.fact(home / "feat", after=5)
    assert world.runner.calls == []


async def test_only_the_trees_that_a_ref_concerns_are_read(world, repo, home, monkeypatch):
    read, read_branch = [], reader.read_branch
    monkeypatch.setattr(
        reader, "read_branch", lambda at, *rest: read.append(at) or read_branch(at, *rest)
    )
    trees = [home / f"tree-{number}" for number in range(4)]
    for tree in trees:
        git(repo, "worktree", "add", "--quiet", "-b", f"work/{tree.name}", tree)
        world.put_pane(tree, tree.name, agent=True)

    async def read_after(directory, *command):
        await world.fact(directory, after=5)
        world.runner.calls.clear()
        read.clear()
        git(directory, *command)
        await world.fact(directory, after=5)
        return [one.location.root for one in read]

    first, empty_commit = str(trees[0]), ("commit", "--allow-empty", "--message")
    assert set(await read_after(first, *empty_commit, "Work")) == {first}
    assert {directory for directory, _ in world.runner.calls} == {first}
    assert set(await read_after(first, "push", "--set-upstream", "origin", "HEAD")) == {first}
    assert (await world.fact(first)).is_pushed
    for command in ((*empty_commit, "Other"), ("tag", "v1"), ("branch", "other/x")):
        assert (await read_after(repo, *command), world.runner.calls) == ([], [])
    assert set(await read_after(repo, "push")) == set(map(str, trees))
    assert [(await world.fact(tree)).behind for tree in trees] == [1] * 4

    await read_after(repo, "pack-refs", "--all")
    assert await read_after(repo, "branch", "--delete", "other/x") == []
    assert sum("for-each-ref" in call for _, call in world.runner.calls) == 1
    assert set(await read_after(repo, "push", "origin", ":work/tree-0")) == {first}
    assert not (await world.fact(first)).is_pushed
    for count in (2, 3):  # The first makes the folder of refs anew.
        assert set(await read_after(first, *empty_commit, "More")) == {first}
        assert (await world.fact(first)).ahead == count
    git(repo, "update-ref", "refs/remotes/origin/work/tree-1", "HEAD")
    assert (await world.fact(trees[1])).is_pushed


async def test_a_first_push_to_an_upstream_of_another_name_is_seen(world, repo):
    git(repo, "config", "push.default", "upstream")
    git(repo, "push", "--quiet", "origin", "main:me/work")
    git(repo, "switch", "--quiet", "--create", "feat", "origin/me/work")
    commit(repo, {"feat.txt": "x"})
    world.put_pane(repo, agent=True)
    assert (await world.fact(repo, after=5)).remote_branch == "feat"
    git(repo, "push", "--quiet")
    assert (await world.fact(repo, after=5)).remote_branch == "me/work"


async def test_counts_follow_a_clone_that_is_deepened(world, repo, home):
    git(home, "clone", "--quiet", "--depth=1", f"file://{repo}-origin.git", "shallow")
    for text in ("two", "three"):
        commit(repo, {"app.txt": text})
    git(repo, "push", "--quiet")
    git(shallow := home / "shallow", "fetch", "--quiet", "--depth=1")
    world.put_pane(shallow)
    assert (await world.fact(shallow)).ahead == 1
    git(shallow, "fetch", "--quiet", "--unshallow")
    assert (await world.fact(shallow)).ahead == 0


async def test_rules_count_as_soon_as_their_files_exist(world, repo, home):
    library = add_submodule(repo, "lib", make_repo(home / "library"))
    git(repo, "config", "include.path", "~/later/settings")
    for path in (repo / "a.tmp", repo / "b.txt", library / "c.txt"):
        write(path)
    world.put_pane(repo, agent=True)
    assert (await world.fact(repo)).changed == 3
    write(home / ".config/git/ignore", "*.tmp")
    assert (await world.fact(repo)).changed == 2
    write(repo / ".git/modules/lib/info/exclude", "c.txt")
    assert (await world.fact(repo)).changed == 1
    write(home / "later/settings", "[status]\nshowUntrackedFiles = no")
    assert (await world.fact(repo)).changed == 0


async def test_a_work_tree_that_its_repo_has_lost_is_files_again(world, repo):
    git(repo, "worktree", "add", "--quiet", "trees/a")
    world.put_pane(repo, agent=True)
    assert (await world.fact(repo)).changed == 0
    shutil.rmtree(repo / ".git/worktrees/a")
    assert (await world.fact(repo)).changed == 1
