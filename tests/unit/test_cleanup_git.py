"""Whether a work tree is finished, and can be removed, on real repos."""

import os
import subprocess
import time
from pathlib import Path

import psutil
import pytest

from crook.actors.adapters.git.cleanup import ignored, removal
from crook.actors.adapters.git.cleanup.folder import Obstacle
from crook.actors.adapters.git.cleanup.inspection import inspect
from crook.actors.adapters.git.cleanup.verdict import Standing, judge
from crook.actors.adapters.git.reader import GitReader
from crook.actors.adapters.git.runner import GitError, GitRunner
from crook.bus.facts.cleanups import Merged
from crook.bus.facts.pulls import Pull
from tests.support import needs
from tests.support.repos import add_submodule, commit, fingerprint, git, make_repo
from tests.support.work_trees import add_tree, merged_tree, write

# Each story is a shell script. It starts in the repo, whose main has a file `long` of 30 lines.
PRELUDE = """set -e
edit() { awk -v n="$1" -v w="$2" 'NR==n{$0=w}1' long > ../edited; cat ../edited > long; save; }
add() { echo "$1" > "$1"; save; }
save() { git add -A; git commit -qm "Change $((n=n+1))"; }
new() { git worktree add -q -b fix ../tree "$@"; tree; }
tree() { cd "$HOME/tree"; }
main() { cd "$HOME/shop"; }
work() { new; edit 5 ours; add extra; main; }
squash() { main; git merge -q --squash fix; save; }
seq 30 > long; save
"""
REMOTE = "git init -q --bare ../o; git remote add origin ../o; git push -qu origin main;"
NO_LOGS = "; main; rm -r .git/logs .git/worktrees/tree/logs"
MERGED = {
    "fast-forward": "work; git merge fix",
    "merge commit": "work; add other; git merge --no-edit fix",
    "rebase-merge": "work; add other; git cherry-pick main..fix",
    "squash": "work; squash",
    "squash between two edits": "work; edit 20 a; squash; edit 5 b",
    "squash, then a rename": "work; squash; git mv extra moved; save",
    "squash, then reset to it": "work; squash; tree; git reset --hard main",
    "squash, then merged back": "work; squash; add other; tree; git merge --no-edit main",
    "rebase-merge, then rebased": "work; add b; git cherry-pick ..fix; tree; git rebase main",
    "merged, then pulled": "work; git merge fix; add other; tree; git merge main",
    "a false start": "new; edit 9 a; add b; edit 9 9; git rm b; edit 5 c; main; edit 20 d; squash",
    "only in the local main": f"{REMOTE} work; squash",
    "only in the remote's": f"{REMOTE} work; git push origin fix:main",
    "an existing branch": "git switch -c fix; add a; git switch main; "
    "git worktree add ../tree fix; git merge fix",
    "someone else's branch": f"{REMOTE} git switch -c fix; add a; git push origin fix; "
    "git switch main; git branch -D fix; git worktree add ../tree fix; squash",
    "a squash with no reflogs": f"work; squash {NO_LOGS}",
    "a merge commit with no reflogs": f"work; git merge --no-ff --no-edit fix {NO_LOGS}",
}
NO_WORK = {
    "new": "new",
    "left behind": "new; main; add a",
    "fast-forwarded": "new; main; add a; tree; git merge main",
    "pulled": "new; main; add a; tree; git pull . main",
    "pulled with rebase": "new; main; add a; tree; git pull --rebase . main",
    "rebased": "new; main; add a; tree; git rebase main",
    "reset": "new; main; add a; tree; git reset --hard main",
    "commits reset away": "new; add a; git reset --hard main; main; add b",
    "pushed empty": f"{REMOTE} new; git push -u origin fix; main; add a; git push",
    "made from a main that is not pushed": f"{REMOTE} add a; new",
    "made from a branch that was then merged": "git switch -c a; add a; git switch main; new a; "
    "main; git merge --no-ff --no-edit a",
    "a new branch in an old tree": "work; git merge fix; add a; tree; git switch -c next main",
    "new with no reflogs": f"new; main; add a {NO_LOGS}",
    "a fast-forward with no reflogs": f"work; git merge fix {NO_LOGS}",
}
UNMERGED = {
    "not merged": "work; edit 20 a",
    "a commit since": "work; squash; tree; edit 25 more",
    "a file removed since": "work; squash; tree; git rm extra; save",
    "a line put back since": "new; edit 5 a; edit 25 b; squash; tree; edit 25 25",
    "back to a merged version": "new; edit 5 a; edit 5 b; main; add c; git cherry-pick ..fix; "
    "tree; edit 5 a",
    "a mode changed since": "work; squash; tree; chmod +x extra; save",
    "all undone since": "work; squash; tree; git revert --no-edit HEAD HEAD~",
    "reverted in the base": "work; squash; git revert --no-edit HEAD",
    "half of it picked": "work; git cherry-pick fix~",
    "an empty commit": "new; git commit --allow-empty -m Empty",
}


def play(home, story):
    repo = make_repo(home / "shop")
    done = subprocess.run(["sh", "-c", PRELUDE + story], cwd=repo, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return home / "tree"


async def open_tree(tree):
    reader = GitReader(GitRunner())
    return await reader.open(await reader.locate(str(tree)))


async def verdict(tree, pull=None):
    """The word "merged", or the reason why not."""
    repo = await open_tree(tree)
    fact = (await GitReader(repo.git.runner).read(repo)).fact(None)
    found = await judge(repo, Standing.of(fact, pull))
    return "merged" if isinstance(found, Merged) else found.reason


@pytest.mark.parametrize("story", MERGED.values(), ids=MERGED)
async def test_work_that_is_merged(home, story):
    assert await verdict(play(home, story)) == "merged"


@pytest.mark.parametrize("story", NO_WORK.values(), ids=NO_WORK)
async def test_a_tree_that_has_had_no_work(home, story):
    assert "has had no work" in await verdict(play(home, story))


@pytest.mark.parametrize("story", UNMERGED.values(), ids=UNMERGED)
async def test_work_that_is_not_merged(home, story):
    assert await verdict(play(home, story)) == "fix has commits that main lacks."


async def test_a_new_tree_on_a_branch_that_was_merged_before(home):
    tree = play(
        home, "git switch -c fix; add a; git switch main; squash; git worktree add ../tree fix"
    )
    later = time.time() + 5
    os.utime(home / "shop/.git/worktrees/tree/commondir", (later, later))
    assert "has had no work" in await verdict(tree)


@needs.any_bytes_in_names
async def test_a_tree_whose_name_is_not_utf8_is_never_finished(home):
    tree = play(home, "work; git merge fix")
    git(tree, "worktree", "add", "-q", "-b", "odd", odd := home / os.fsdecode(b"\xff"))
    assert "UTF-8" in await verdict(odd)


async def test_trees_that_are_never_finished(home):
    tree = play(home, "work; git merge fix")
    assert "main work tree" in await verdict(home / "shop")
    git(tree, "bisect", "start")
    assert "bisect in progress" in await verdict(tree)
    git(tree, "bisect", "reset")
    git(tree, "switch", "--detach")
    assert "not on a branch" in await verdict(tree)
    git(tree, "switch", "--create", "master")
    assert "default branch" in await verdict(tree)


async def test_the_forges_word_counts_only_for_what_it_can_have_had(home):
    tree = play(home, f"{REMOTE} work; tree; git push origin fix; add later")
    later, pushed, start = (git(tree, "rev-parse", name) for name in ("HEAD", "HEAD~", "main"))

    def pull(head, state="merged", **local):
        place = {"host": "h", "repo": "o/r", "number": 1, "url": "", "base": "main"}
        return Pull(state=state, head=head, **place, **local)

    assert await verdict(tree, pull(later)) == "merged"
    assert "lacks" in await verdict(tree, pull(later, "closed"))
    assert "lacks" in await verdict(tree, pull(pushed))
    assert "lacks" in await verdict(tree, pull("1" * 40, has_local_head=True, local_head=pushed))
    assert await verdict(tree, pull("1" * 40, has_local_head=True, local_head=later)) == "merged"
    git(tree, "reset", "--hard", pushed)
    assert await verdict(tree, pull(later)) == "merged"
    assert "lacks" in await verdict(tree, pull("1" * 40, local="behind", local_head=pushed))
    git(tree, "reset", "--hard", start)
    assert "no work" in await verdict(tree, pull(later))


async def obstacle(tree):
    try:
        await inspect(await open_tree(tree))
    except Obstacle as found:
        return str(found)
    return ""


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("git worktree lock .", "locked"),
        ("git config status.showUntrackedFiles no; touch new", "1 uncommitted change"),
        ("git init -q node_modules/a/b", "node_modules/a/b is a repo"),
        ("git init -q --bare scratch/b", "scratch/b is a repo"),
        ("git worktree add -q scratch/inner", "scratch/inner is a repo"),
        ("git worktree add -q inner", "inner is a repo"),
        ("mkdir a; touch a/b; git add a; git commit -qm a; git init -q a", "a is a repo"),
        ("git update-index --skip-worktree app.txt; echo x > app.txt", "app.txt has edits"),
        ("git update-index --assume-unchanged app.txt; echo x > app.txt", "app.txt has edits"),
        ("mv $PWD $PWD-2; ln -s $PWD-2 $PWD; echo /no/.git > ../shop/.git/*/*/gitdir", "repair"),
        ("git update-index --skip-worktree app.txt fix.txt; rm fix.txt", ""),
        ("mkdir scratch; touch scratch/.git; ln -s ../../shop scratch/link", ""),
    ],
)
async def test_what_git_would_refuse_or_lose_is_an_obstacle(repo, script, words):
    tree = merged_tree(repo)
    subprocess.run(["bash", "-ec", script], cwd=tree, check=True)
    found = await obstacle(tree)
    assert words in found if words else not found
    if not words:
        await removal.remove_work_tree(await open_tree(tree))
        assert not tree.exists()
        assert (repo / "app.txt").exists()


@needs.linux_only("bind mounts")
async def test_a_folder_of_the_same_disk_that_is_mounted_inside_is_an_obstacle(home, repo, cleanup):
    needs.namespaces()
    tree = merged_tree(repo)
    write(home, "photos/a.jpg")
    (inside := tree / "scratch/my photos").mkdir(parents=True)
    subprocess.run([needs.program("mount"), "--bind", home / "photos", inside], check=True)
    cleanup.callback(subprocess.run, ["umount", inside])
    assert await obstacle(tree) == "scratch/my photos is a mount."


async def test_submodules_are_an_obstacle_only_once_they_hold_something(home, repo):
    add_submodule(repo, "lib", make_repo(home / "lib"))
    tree = add_tree(repo)
    assert await obstacle(tree) == ""
    write(tree, "lib/stray")
    assert "submodule" in await obstacle(tree)
    (tree / "lib/stray").unlink()
    git(tree, "-c", "protocol.file.allow=always", "submodule", "update", "--init")
    assert "submodule" in await obstacle(tree)


async def test_noise_hides_no_precious_file_and_looking_writes_nothing(home, repo):
    tree = merged_tree(repo)
    write(tree, *(f"node_modules/p{n}/test.pem" for n in range(100)), "z/z/.env")
    write(tree, *(f"a{n}.pyc" for n in range(100)), *(f"a{n}.log" for n in range(100)))
    write(tree, "scratch/notes.md", "scratch/deep/dev.sqlite", "node_modules/.env")
    before = fingerprint(home)
    contents = (await inspect(await open_tree(tree))).contents
    assert await verdict(tree) == "merged"
    assert fingerprint(home) == before
    assert contents.lines == [
        ("node_modules/.env", "precious", 1),
        ("scratch/deep/dev.sqlite", "precious", 1),
        ("z/z/.env", "precious", 1),
        ("**/*.log", "other", 100),
        ("scratch/", "other", 1),
        ("**/*.pyc", "generated", 100),
        ("node_modules/", "generated", 100),
    ]


async def test_what_a_running_server_adds_is_no_change(repo):
    tree = merged_tree(repo)
    opened = await open_tree(tree)

    async def is_change(*paths):
        before = (await inspect(opened)).contents.stamp
        write(tree, *paths)
        return (await inspect(opened)).contents.stamp != before

    assert await is_change("a.log")
    assert await is_change("node_modules/a", "scratch/logs/a", "scratch/tmp/a", "lib/a.pyc")
    assert not await is_change("b.log", "node_modules/.cache/b", "scratch/logs/new/b", "lib/b.pyc")
    for unseen in ("notes.md", "tmp/notes.md", "cache/a", "logs/dev.sqlite"):
        assert await is_change(f"scratch/{unseen}"), unseen
    assert await is_change("lib/crash.log")
    (tree / ".env").write_text("another key\n")
    assert await is_change(".env")


async def test_only_the_lock_of_a_claude_that_has_ended_is_lifted(repo):
    opened = await open_tree(merged_tree(repo))
    lock_file = Path(opened.location.git_dir, "locked")
    lock_file.write_text("claude session fix (pid 999999999 start 1)\n")
    stale = (await inspect(opened)).lock
    for newer in ("On my USB disk", f"claude session fix (pid {os.getpid()})"):
        lock_file.write_text(newer)
        with pytest.raises(Obstacle, match="locked"):
            await removal.unlock(opened, stale)
        assert lock_file.exists()


@needs.linux_only("pid namespaces")
async def test_a_claude_in_a_container_holds_its_lock_under_another_pid(repo):
    opened = await open_tree(tree := merged_tree(repo))
    lock_file = Path(opened.location.git_dir, "locked")
    lock = 'echo "claude session fix (pid $$ start $(cut -d" " -f22 /proc/$$/stat))" > "$0"'
    contained = [needs.program("unshare"), "--user", "--map-root-user", "--pid", "--fork"]
    command = [*contained, "--mount-proc", "sh", "-c", f"{lock}; echo; read _", lock_file]
    with subprocess.Popen(command, cwd=tree, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as box:
        if not box.stdout.readline():
            needs.missing("no pid namespace can be made here")
        (claude,) = psutil.Process(box.pid).children()
        assert (await inspect(opened)).lock.holder == claude.pid


def test_the_list_is_bounded_and_counts_the_rest():
    lines = [ignored.Line(f"a{n}", "other", 2) for n in range(100)]
    shown, unlisted = ignored.summarise([*lines, ignored.Line("z/.env", "precious", 1)])
    assert (len(shown), shown[0].path) == (ignored.MAX_LINES, "z/.env")
    assert sum(line.files for line in shown) + unlisted == 201


async def test_nothing_is_forced(repo):
    tree = merged_tree(repo)
    git(tree, "push", "--set-upstream", "origin", "fix")
    git(repo, "config", "status.showUntrackedFiles", "no")
    opened, head = await open_tree(tree), git(tree, "rev-parse", "HEAD")
    write(tree, "new")
    with pytest.raises(GitError, match="untracked"):
        await removal.remove_work_tree(opened)
    commit(tree, {})
    await removal.remove_work_tree(opened)
    with pytest.raises(GitError):
        await removal.delete_branch(opened, "fix", head)

    head = git(repo, "rev-parse", "fix")
    git(repo, "switch", "fix")
    with pytest.raises(GitError, match="another work tree"):
        await removal.delete_branch(opened, "fix", head)
    git(repo, "rebase", "--exec", "false", "HEAD~", check=False)
    with pytest.raises(GitError, match="another work tree"):
        await removal.delete_branch(opened, "fix", head)
    git(repo, "rebase", "--abort")
    git(repo, "switch", "main")
    await removal.delete_branch(opened, "fix", head)
    assert git(repo, "branch", "--all", "--list", "*fix") == "remotes/origin/fix"
    assert "fix" not in (repo / ".git/config").read_text()
